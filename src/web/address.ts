// A screen's address is in the fragment, so it needs no route on the server and works under any prefix.

import { signal } from "@preact/signals";

export interface Address {
  path: string[];
  query: Partial<Record<string, string>>;
}

export type AddressQuery = Record<string, string | number | undefined>;

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function queryText(query: AddressQuery): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return given.length > 0 ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

export const hrefTo = (path: string[], query: AddressQuery = {}): string =>
  `#/${path.map(encodeURIComponent).join("/")}${queryText(query)}`;

/** The token in a sign-in link, or in any part of one. */
export function tokenIn(link: string): string | undefined {
  const [, token] = /#token=(.*)$/.exec(link) ?? [];
  return token === undefined ? undefined : decoded(token);
}

/** What a sign-in link brought, until it has been tried. */
export const linkedToken = signal<string | undefined>(undefined);

function readAddress(): Address {
  const token = tokenIn(location.hash);
  if (token !== undefined) {
    history.replaceState(null, "", hrefTo(["sign-in"]));
    linkedToken.value = token;
  }
  const [, path = "", query = ""] = /^#\/?([^?]*)(.*)$/.exec(location.hash) ?? [];
  return { path: path.split("/").filter(Boolean).map(decoded), query: Object.fromEntries(new URLSearchParams(query)) };
}

export const address = signal(readAddress());

addEventListener("hashchange", ({ oldURL }) => {
  leavePlace(oldURL);
  address.value = readAddress();
});

export const goTo = (href: string): void => location.assign(href);

/** A whole number in an address. Anything else counts as absent. */
export const numberIn = (text = ""): number | undefined => (/^[1-9]\d*$/.test(text) ? Number(text) : undefined);

// What a browser does by itself between pages: a new one starts at its top, and Back returns to the old place.
// Its own restoring comes before the screen is drawn, and so too early.

interface Place {
  top: number;
  /** The link that had the focus. */
  href: string | null | undefined;
}

const VISITED = "visited";
const places = new Map<string, Place>();
let wantsReturn = false;
/** Where the reader was on this screen, if they have come back to it. */
let earlierPlace: Place | undefined;

history.scrollRestoration = "manual";
history.replaceState(VISITED, "");

/** Before the next screen is drawn. */
function leavePlace(url: string): void {
  places.set(url, { top: scrollY, href: document.activeElement?.getAttribute("href") });
  earlierPlace = wantsReturn || history.state === VISITED ? places.get(location.href) : undefined;
  wantsReturn = false;
  history.replaceState(VISITED, "");
}

/** For the click on a link that should do as Back does. */
export function returning(): void {
  wantsReturn = true;
}

export const hasReturned = (): boolean => earlierPlace !== undefined;

/** A screen grows as its answers come. So this goes on until it is tall enough, the reader moves, or it is stopped. */
export function returnToPlace(): (() => void) | undefined {
  if (!earlierPlace) return undefined;
  const { top, href } = earlierPlace;
  const done = new AbortController();
  const growth = new ResizeObserver(() => {
    const link = href && document.querySelector<HTMLElement>(`main a[href="${CSS.escape(href)}"]`);
    if (link) link.focus({ preventScroll: true });
    scrollTo(0, top);
    if (Math.abs(scrollY - top) < 1) done.abort();
  });
  growth.observe(document.body);
  done.signal.onabort = () => growth.disconnect();
  for (const move of ["wheel", "pointerdown", "keydown"]) addEventListener(move, () => done.abort(), done);
  return () => done.abort();
}
