import { effect, type Signal, signal } from "@preact/signals";

/** Where the service is. Every route is relative to it. */
export const BASE = new URL(".", import.meta.url);

/** Two services may share an origin under different prefixes. */
const keyFor = (name: string) => `patchgate ${BASE.pathname} ${name}`;

/** False if the browser refuses: its storage is full, or turned off. What was there is gone then. */
function store(storage: () => Storage, name: string, text: string | undefined): boolean {
  try {
    storage().removeItem(keyFor(name));
    if (text !== undefined) storage().setItem(keyFor(name), text);
    return true;
  } catch {
    return false;
  }
}

function load<T>(storage: () => Storage, name: string): T | undefined {
  try {
    return JSON.parse(storage().getItem(keyFor(name)) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

const acrossTabs = () => localStorage;
const inThisTab = () => sessionStorage;

/**
 * It is never a cookie, so the browser adds it to no request that another site makes. Every tab shares it, so that a
 * link to a proposal opens signed in.
 */
export const token = signal(load<string>(acrossTabs, "token"));

export function keepToken(text: string | undefined): void {
  store(acrossTabs, "token", JSON.stringify(text));
  token.value = text;
}

addEventListener("storage", () => {
  token.value = load<string>(acrossTabs, "token");
});

interface KeptValue<T> {
  kept: Signal<T>;
  /** The browser has no room for it, so a reload would lose it. */
  isAtRisk: Signal<boolean>;
}

/** Typed work can be megabytes, so it is not written at every key. */
const PAUSE_MS = 400;

/** A value that survives a reload of this tab. */
export function keptInTab<T>(name: string, initial: T): KeptValue<T> {
  const kept = signal(load<T>(inThisTab, name) ?? initial);
  const isAtRisk = signal(false);
  const save = () => {
    isAtRisk.value = !store(inThisTab, name, JSON.stringify(kept.peek()));
  };
  effect(() => {
    void kept.value;
    const timer = setTimeout(save, PAUSE_MS);
    return () => clearTimeout(timer);
  });
  addEventListener("pagehide", save);
  return { kept, isAtRisk };
}
