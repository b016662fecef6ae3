import { byId } from "./editor.js";

/** Its own style sheet is left behind: this page has the same one, and its policy forbids inline styles. */
export function showReport(page: string): void {
  const main = new DOMParser().parseFromString(page.slice(page.indexOf("<main")), "text/html").querySelector("main");
  byId("report").replaceChildren(...(main?.childNodes ?? []));
}
