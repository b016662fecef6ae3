import { randomBytes } from "node:crypto";
import type { Session } from "../page/answers.js";
import { PAGE_QUESTIONS } from "../page/tasks.js";
import { waiverRefusalFor } from "./auth.js";
import { type Endpoint, withBody } from "./service.js";

// The review app, and the routes that only it uses. They change with it, so they are no part of the API.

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

export const PAGE_ENDPOINT: Endpoint = {
  method: "GET",
  path: "/",
  access: "anyone",
  respond({ req }) {
    const nonce = randomBytes(16).toString("base64");
    const headers = {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": policyWith(nonce),
      "cache-control": "no-store",
      "referrer-policy": "no-referrer",
      // A site that opened the app could otherwise steer it to another proposal, just before a click.
      "cross-origin-opener-policy": "same-origin",
    };
    return { status: 200, headers, body: pageHtml(req.url, nonce) };
  },
};

const SESSION: Endpoint = {
  method: "GET",
  path: "/page/session",
  access: "stateless",
  respond(_context, { keeper, token, reviewerToken }, { caller = null }) {
    const session: Session = {
      caller,
      hasStore: keeper !== undefined,
      takesTokens: Boolean(keeper || token || reviewerToken),
    };
    const headers = { "content-type": "application/json", "cache-control": "no-store" };
    return { status: 200, headers, body: JSON.stringify(session) };
  },
};

const QUESTIONS = PAGE_QUESTIONS.map(
  (question): Endpoint => ({
    method: "POST",
    path: `/page/${question}`,
    access: "stateless",
    respond(context, service, { caller, client, settings }) {
      const task = {
        question,
        query: context.req.query(),
        settings: { ...settings, view: "brief" as const },
        waiverRefusal: waiverRefusalFor(caller),
      };
      return withBody(context, service, client, (body, admitted) => service.runner.run({ ...task, body }, admitted));
    },
  }),
);

export const PAGE_ENDPOINTS: Endpoint[] = [PAGE_ENDPOINT, SESSION, ...QUESTIONS];
