// What a browser does by itself between pages: a new one starts at its top, and Back returns to the old place.
// Its own restoring comes before the screen is drawn, and so too early.

const VISITED = "visited";
const places = new Map<string, number>();
let isReturn = false;

history.scrollRestoration = "manual";
history.replaceState(VISITED, "");

/** Before the next screen is drawn. */
export function leavePlace(url: string): void {
  places.set(url, scrollY);
  isReturn = history.state === VISITED;
  history.replaceState(VISITED, "");
}

export function scrollToPlace(): void {
  scrollTo(0, (isReturn && places.get(location.href)) || 0);
}
