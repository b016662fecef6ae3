// The handlers of the routes that need a store. Like `StoreApi`, they are loaded only with `--store`.

import type { HttpBindings } from "@hono/node-server";
import type { Context, MiddlewareHandler } from "hono";
import { every } from "hono/combine";
import { etag, RETAINED_304_HEADERS } from "hono/etag";
import { approve, type Decided, reject, rejectAll, withdraw } from "../proposals/decide.js";
import { LAST_REVISION } from "../proposals/limits.js";
import { propose } from "../proposals/propose.js";
import * as reads from "../proposals/read.js";
import { awaitProposal } from "../proposals/reevaluate.js";
import type { RequestContext } from "../proposals/service.js";
import { setState } from "../proposals/states.js";
import type { AnswerFormat, ReportSummary } from "../report/answer.js";
import { eventsCsv } from "../report/render/events.js";
import { EVENT_TYPES, PROPOSAL_STATUSES, WORKFLOW_STATES } from "../schema/orders.js";
import { problem } from "../util/errors.js";
import { jsonText, jsonWith, sha256 } from "../util/json/print.js";
import { type AnswerBody, LARGE_BODY } from "../util/runner.js";
import { callerOf, noToken } from "./auth.js";
import type { Env } from "./context.js";
import { headersFor, PROBLEM_HEADERS, type Reply, type StreamedReply, send } from "./reply.js";
import { choiceIn, momentIn, numberIn, rangeIn, readQuery, tokenNameIn, waitIn } from "./request.js";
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

const CSV_HEADERS = {
  "content-type": "text/csv; charset=utf-8",
  "content-disposition": 'attachment; filename="events.csv"',
  ...PRIVATE,
};

/**
 * Makes each part once the one before is sent. The first comes ahead of the status, so that its fault is a problem like
 * any other. A later one cuts the connection, so that half a file cannot pass for the whole.
 */
async function streamed(parts: AsyncIterator<string>, { env }: Context): Promise<ReadableStream<Uint8Array>> {
  const first = await parts.next();
  return new ReadableStream({
    start: (controller) => controller.enqueue(Buffer.from(first.value ?? "")),
    async pull(controller) {
      const { done, value } = await parts.next().catch(() => {
        (env as HttpBindings).outgoing.destroy();
        return { done: true, value: "" };
      });
      if (done) controller.close();
      else controller.enqueue(Buffer.from(value));
    },
  });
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
  function asCaller(
    work: (context: RequestContext, c: Context<Env>) => Promise<Reply | StreamedReply>,
  ): MiddlewareHandler<Env> {
    return async (c) => {
      const { caller, client } = c.var;
      if (!caller) throw noToken();
      let summary: ReportSummary | undefined;
      const context = store.contextOf(caller, client, (heard) => {
        summary = heard.summary ?? summary;
        if (heard.workflow) c.set("workflow", heard.workflow);
      });
      return send(c, { ...(await work(context, c)), summary });
    };
  }

  const handlers: Record<StoreRouteName, MiddlewareHandler<Env>> = {
    me: asCaller(async ({ caller }) => ok(jsonText(callerOf(caller)))),

    keys: async (c) => send(c, ok(jsonText({ keys: await store.keys() }))),

    listWorkflows: asCaller(async (context, c) => {
      const query = c.req.query();
      return ok(await reads.workflowsJson(context, rangeIn(query), choiceIn(query, "state", WORKFLOW_STATES)));
    }),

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

    setState: asCaller(async (context, c) => ok(jsonText(await setState(context, idIn(c), c.get("body"))))),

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
      const filter = {
        workflow: query.workflow,
        status: choiceIn(query, "status", PROPOSAL_STATUSES),
        author: tokenNameIn(query, "author"),
      };
      return ok(await reads.proposalsJson(context, filter, rangeIn(query)));
    }),

    rejectAll: asCaller(async (context, c) => ok(jsonText({ rejected: await rejectAll(context, c.get("body")) }))),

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

    listEvents: asCaller(async (context, c) => {
      const query = c.req.query();
      const filter = {
        since: momentIn(query, "since"),
        until: momentIn(query, "until"),
        workflow: query.workflow,
        actor: tokenNameIn(query, "actor"),
        type: choiceIn(query, "type", EVENT_TYPES),
      };
      const range = rangeIn(query);
      if (choiceIn(query, "format", ["json", "csv"]) !== "csv")
        return ok(await reads.eventsJson(context, filter, range));
      return {
        status: 200,
        headers: CSV_HEADERS,
        body: await streamed(eventsCsv(reads.eventPages(context, filter)), c),
      };
    }),
  };
  return { ...handlers, bundle: every(notModified, handlers.bundle) };
}
