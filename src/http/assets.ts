import { readdirSync, readFileSync } from "node:fs";
import { packageFile } from "../files/package.js";
import { REPORT_STYLE } from "../render/html/style.js";
import { lazy } from "../support/collections.js";

export interface Asset {
  type: string;
  text: () => string;
  /** It is served without a token, because the page must load before it can ask for one. */
  isOpen?: boolean;
}

const file = (...path: string[]) => lazy(() => readFileSync(packageFile(...path), "utf8"));

const appStyle = file("dist", "page.css");

/** All that is served as it is, by path. */
export const assets = lazy<Record<string, Asset>>(() => ({
  "/page.css": { type: "text/css; charset=utf-8", text: () => REPORT_STYLE + appStyle(), isOpen: true },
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
