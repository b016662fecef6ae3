// The handlers of the routes that need a store. Like `StoreApi`, they are loaded only with `--store`.

import type { Context, MiddlewareHandler } from "hono";
import { every } from "hono/combine";
import { etag, RETAINED_304_HEADERS } from "hono/etag";
import { approve, type Decided, reject, withdraw } from "../proposals/decide.js";
import { LAST_REVISION } from "../proposals/limits.js";
import { propose } from "../proposals/propose.js";
import * as reads from "../proposals/read.js";
import { awaitProposal } from "../proposals/reevaluate.js";
import type { RequestContext } from "../proposals/service.js";
import type { AnswerFormat, ReportSummary } from "../report/answer.js";
import { PROPOSAL_STATUSES } from "../schema/orders.js";
import { problem } from "../util/errors.js";
import { jsonText, jsonWith, sha256 } from "../util/json/print.js";
import { type AnswerBody, LARGE_BODY } from "../util/runner.js";
import { noToken } from "./auth.js";
import type { Env } from "./context.js";
import { headersFor, PROBLEM_HEADERS, type Reply, send } from "./reply.js";
import { choiceIn, numberIn, rangeIn, readQuery, waitIn } from "./request.js";
import type { StoreRouteName } from "./routes.js";
import type { StoreApi } from "./store-api.js";

/** What is behind a token is no shared cache's to keep, and may be out of date at once. */
const PRIVATE = { "cache-control": "private, no-cache" };

/** A large answer waits for its reader as bytes. As a string it could take twice the room, all of it on the heap. */
const sendable = (body: AnswerBody): AnswerBody =>
  typeof body === "string" && body.length > LARGE_BODY ? [Buffer.from(body)] : body;

const ok = (body: AnswerBody, format: AnswerFormat = "json"): Reply => ({
  status: 200,
  headers: { ...headersFor(format), ...PRIVATE },
  body: sendable(body),
});

function withProposal({ service }: RequestContext, { proposal, refusal }: Decided): Reply {
  const text = reads.proposalJson(service, proposal);
  const reply = refusal
    ? { status: refusal.status, headers: PROBLEM_HEADERS, body: sendable(jsonWith(refusal, { proposal: text })) }
    : ok(text);
  return { ...reply, proposalStatus: proposal.status };
}

/** Hono leaves an escape that it cannot decode as it is, which would give one workflow a second name. */
function idIn({ req }: Context<Env>): string {
  try {
    decodeURIComponent(new URL(req.url).pathname);
  } catch {
    throw problem("malformed", "The id in the path is not percent-encoded UTF-8.");
  }
  return req.param("id") ?? "";
}

const revisionIn = ({ req }: Context<Env>) => numberIn(req.query(), "revision", 1, LAST_REVISION);

const notModified = etag({
  retainedHeaders: [
    ...RETAINED_304_HEADERS,
    "content-security-policy",
    "x-content-type-options",
    "x-request-id",
    "access-control-allow-origin",
    "access-control-expose-headers",
  ],
});

export function storeHandlers(store: StoreApi): Record<StoreRouteName, MiddlewareHandler<Env>> {
  /** A handler that acts for the request's caller. */
  function asCaller(work: (context: RequestContext, c: Context<Env>) => Promise<Reply>): MiddlewareHandler<Env> {
    return async (c) => {
      const { caller, client } = c.var;
      if (!caller) throw noToken();
      let summary: ReportSummary | undefined;
      const context = store.contextOf(caller, client, (heard) => {
        summary = heard;
      });
      return send(c, { ...(await work(context, c)), summary });
    };
  }

  const handlers: Record<StoreRouteName, MiddlewareHandler<Env>> = {
    me: asCaller(async ({ caller }) => ok(jsonText(caller))),

    keys: async (c) => send(c, ok(jsonText({ keys: await store.keys() }))),

    listWorkflows: asCaller(async (context, c) => ok(await reads.workflowsJson(context, rangeIn(c.req.query())))),

    workflow: asCaller(async (context, c) => ok(await reads.workflowJson(context, idIn(c)))),

    bundle: asCaller(async (context, c) => {
      const text = await reads.revisionPart(context, "bundle", idIn(c), revisionIn(c));
      const reply = ok(text);
      return { ...reply, headers: { ...reply.headers, etag: `"${sha256(text)}"` } };
    }),

    receipt: asCaller(async (context, c) => ok(await reads.revisionPart(context, "receipt", idIn(c), revisionIn(c)))),

    listRevisions: asCaller(async (context, c) =>
      ok(await reads.revisionsJson(context, idIn(c), c.req.query("tool") || undefined, rangeIn(c.req.query()))),
    ),

    dryRun: asCaller(async (context, c) => {
      const presentation = readQuery("validatePatch", c.req);
      return ok(await reads.dryRunReport(context, idIn(c), c.get("body"), presentation), presentation.format);
    }),

    propose: asCaller(async (context, c) => {
      const { proposal, isNew } = await propose(context, c.get("body"));
      return { ...withProposal(context, { proposal }), status: isNew ? 201 : 200 };
    }),

    listProposals: asCaller(async (context, c) => {
      const query = c.req.query();
      const filter = { workflow: query.workflow, status: choiceIn(query, "status", PROPOSAL_STATUSES) };
      return ok(await reads.proposalsJson(context, filter, rangeIn(query)));
    }),

    proposal: asCaller(async (context, c) =>
      withProposal(context, { proposal: await awaitProposal(context, idIn(c), waitIn(c.req.query())) }),
    ),

    proposalReport: asCaller(async (context, c) => {
      const presentation = readQuery("validatePatch", c.req);
      const isSinceApproved = choiceIn(c.req.query(), "since", ["approved"]) !== undefined;
      return ok(await reads.proposalReport(context, idIn(c), isSinceApproved, presentation), presentation.format);
    }),

    approve: asCaller(async (context, c) => withProposal(context, await approve(context, idIn(c), c.get("body")))),

    reject: asCaller(async (context, c) => withProposal(context, await reject(context, idIn(c), c.get("body")))),

    withdraw: asCaller(async (context, c) => withProposal(context, await withdraw(context, idIn(c)))),
  };
  return { ...handlers, bundle: every(notModified, handlers.bundle) };
}
