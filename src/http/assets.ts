import { readdirSync, readFileSync } from "node:fs";
import { packageFile } from "../files/package.js";
import { REPORT_STYLE } from "../render/html/style.js";
import { lazy } from "../support/collections.js";
import { PAGE_STYLE, pageHtml } from "./page.js";

export interface Asset {
  type: string;
  text: (url: string) => string;
  /** It is served without a token, because the page must load before it can ask for one. */
  isOpen?: boolean;
  csp?: string;
}

const PAGE_CSP =
  "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const file = (...path: string[]) => lazy(() => readFileSync(packageFile(...path), "utf8"));

export const PAGE: Asset = { type: "text/html; charset=utf-8", text: pageHtml, isOpen: true, csp: PAGE_CSP };

/** All that is served as it is, by path. */
export const assets = lazy<Record<string, Asset>>(() => ({
  "/page.css": { type: "text/css; charset=utf-8", text: () => REPORT_STYLE + PAGE_STYLE, isOpen: true },
  "/page.js": { type: "text/javascript; charset=utf-8", text: file("dist", "page.js"), isOpen: true },
  "/healthz": { type: "application/json", text: () => '{"status":"ok"}', isOpen: true },
  "/openapi.yaml": { type: "application/yaml; charset=utf-8", text: file("openapi.yaml") },
  "/schemas": {
    type: "application/json",
    text: () => JSON.stringify(readdirSync(packageFile("schemas")).map((name) => `/schemas/${name}`)),
  },
  ...Object.fromEntries(
    readdirSync(packageFile("schemas")).map((name) => [
      `/schemas/${name}`,
      { type: "application/schema+json", text: file("schemas", name) },
    ]),
  ),
}));
