import { effect, type Signal, signal, untracked } from "@preact/signals";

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

function readToken(): void {
  token.value = load<string>(acrossTabs, "token");
}

addEventListener("storage", readToken);
// A page that Back brings out of the browser's cache has missed those events.
addEventListener("pageshow", ({ persisted }) => persisted && readToken());

// All that a tab keeps is one person's. It goes when they sign out, in any tab, or when someone else signs in. A token
// that stops working takes nothing away, since its owner may come back with another.

const resets: (() => void)[] = [];
/** For a browser that has no storage. */
let lastOwner: string | undefined;

function emptyTab(): void {
  const own = Object.keys(sessionStorage).filter((key) => key.startsWith(keyFor("")));
  for (const key of own) sessionStorage.removeItem(key);
}

/** Work that was begun before anyone signed in becomes theirs. */
export function handTabTo(name: string | undefined): void {
  const stored = load<string>(inThisTab, "owner");
  const owner = stored ?? lastOwner;
  if (owner !== undefined && owner !== name) {
    if (stored !== undefined) emptyTab();
    for (const reset of resets) reset();
  }
  lastOwner = name;
  store(inThisTab, "owner", JSON.stringify(name));
}

effect(() => {
  if (token.value === undefined) untracked(() => handTabTo(undefined));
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
  resets.push(() => {
    kept.value = initial;
  });
  return { kept, isAtRisk };
}
