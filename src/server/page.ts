// The review app's page, files and routes. They change with it, so they are no part of the API.

import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { MiddlewareHandler } from "hono";
import { RUNTIMES } from "../formats/runtimes.js";
import { REPORT_STYLE } from "../report/render/html/style.js";
import { lazy } from "../util/collections.js";
import { callerOf, waiverRefusalFor } from "./auth.js";
import type { Env, Service } from "./context.js";
import { send } from "./reply.js";
import type { PageTask, Session } from "./trial.js";

/** A file of this package, wherever it is installed. */
export const packageFile = (...path: string[]): string =>
  join(dirname(createRequire(import.meta.url).resolve("patchgate/package.json")), ...path);

interface Asset {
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

/** The editor writes its own style sheet, which the nonce admits. */
const policyWith = (nonce: string) =>
  `default-src 'none'; script-src 'self'; style-src 'self' 'nonce-${nonce}'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`;

/** Its addresses are relative, so it works under any prefix, with or without a last slash. */
function pageHtml(url: string, nonce: string): string {
  const lastSegment = new URL(url).pathname.split("/").at(-1);
  const folder = lastSegment ? `./${lastSegment.replace(/[^\w%.~-]/g, encodeURIComponent)}/` : "";
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>patchgate</title><link rel="icon" href="data:,"><link rel="stylesheet" href="${folder}page.css" nonce="${nonce}"><script type="module" src="${folder}page.js"></script></head>
<body><div id="app"></div><noscript>The review app needs JavaScript. A report also comes from the API with ?format=html.</noscript></body></html>
`;
}

export const pageHandler: MiddlewareHandler<Env> = async (c) => {
  const nonce = randomBytes(16).toString("base64");
  const headers = {
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": policyWith(nonce),
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
    // A site that opened the app could otherwise steer it to another proposal, just before a click.
    "cross-origin-opener-policy": "same-origin",
  };
  return send(c, { status: 200, headers, body: pageHtml(c.req.url, nonce) });
};

export function sessionHandler({ store, token, reviewerToken }: Service): MiddlewareHandler<Env> {
  const headers = { "content-type": "application/json", "cache-control": "no-store" };
  const takesTokens = Boolean(store || token || reviewerToken);
  const ofService = { hasStore: store !== undefined, takesTokens, runtimes: RUNTIMES };
  return async (c) => {
    const caller = c.get("caller");
    const session: Session = { caller: caller ? callerOf(caller) : null, ...ofService };
    return send(c, { status: 200, headers, body: JSON.stringify(session) });
  };
}

export function questionHandler({ runner }: Service, question: PageTask["question"]): MiddlewareHandler<Env> {
  return async (c) => {
    const { body, caller, client, settings } = c.var;
    const asked = { question, body, query: c.req.query(), waiverRefusal: waiverRefusalFor(caller) };
    // A stored document may have no id of its own.
    const origin = asked.query.workflow ? { id: asked.query.workflow } : settings.origin;
    const task: PageTask = { ...asked, settings: { ...settings, origin, view: "brief" } };
    return send(c, await runner.run(task, client));
  };
}
