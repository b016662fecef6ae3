import type { Context, MiddlewareHandler } from "hono";
import { every } from "hono/combine";
import { etag, RETAINED_304_HEADERS } from "hono/etag";
import { approve, type Decided, reject, withdraw } from "../proposals/decide.js";
import { proposalJson } from "../proposals/json.js";
import { LAST_REVISION } from "../proposals/limits.js";
import { propose } from "../proposals/propose.js";
import {
  dryRun,
  proposalReport,
  proposalsJson,
  revisionPart,
  revisionsJson,
  workflowJson,
  workflowsJson,
} from "../proposals/read.js";
import { awaitProposal } from "../proposals/reevaluate.js";
import type { DeskVisit } from "../proposals/service.js";
import type { AnswerFormat, ReportSummary } from "../report/answer.js";
import { PROPOSAL_STATUSES } from "../schema/orders.js";
import { problem } from "../util/errors.js";
import { sha256 } from "../util/json/canonical.js";
import { jsonText, jsonWith } from "../util/json/print.js";
import { type AnswerBody, LARGE_BODY } from "../util/runner.js";
import { noToken } from "./auth.js";
import type { Env } from "./context.js";
import { headersFor, PROBLEM_HEADERS, type Reply, send } from "./reply.js";
import { choiceIn, numberIn, rangeIn, readQuery, waitIn } from "./request.js";
import type { StoreRouteName } from "./routes.js";
import type { Keeper } from "./store-api.js";

// The handlers of the routes that need a store. Like `StoreApi`, they are loaded only with `--store`.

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

function withProposal({ desk }: DeskVisit, { proposal, refusal }: Decided): Reply {
  const text = proposalJson(desk, proposal);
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

export function storeHandlers(store: Keeper): Record<StoreRouteName, MiddlewareHandler<Env>> {
  /** A handler that acts for the request's caller. */
  function asCaller(work: (visit: DeskVisit, c: Context<Env>) => Promise<Reply>): MiddlewareHandler<Env> {
    return async (c) => {
      const { caller, client } = c.var;
      if (!caller) throw noToken();
      let summary: ReportSummary | undefined;
      const visit = store.visitOf(caller, client, (heard) => {
        summary = heard;
      });
      return send(c, { ...(await work(visit, c)), summary });
    };
  }

  const handlers: Record<StoreRouteName, MiddlewareHandler<Env>> = {
    me: asCaller(async ({ caller }) => ok(jsonText(caller))),

    keys: async (c) => send(c, ok(jsonText({ keys: await store.keys() }))),

    listWorkflows: asCaller(async (visit, c) => ok(await workflowsJson(visit, rangeIn(c.req.query())))),

    workflow: asCaller(async (visit, c) => ok(await workflowJson(visit, idIn(c)))),

    bundle: asCaller(async (visit, c) => {
      const text = await revisionPart(visit, "bundle", idIn(c), revisionIn(c));
      const reply = ok(text);
      return { ...reply, headers: { ...reply.headers, etag: `"${sha256(text)}"` } };
    }),

    receipt: asCaller(async (visit, c) => ok(await revisionPart(visit, "receipt", idIn(c), revisionIn(c)))),

    listRevisions: asCaller(async (visit, c) =>
      ok(await revisionsJson(visit, idIn(c), c.req.query("tool") || undefined, rangeIn(c.req.query()))),
    ),

    dryRun: asCaller(async (visit, c) => {
      const presentation = readQuery("validatePatch", c.req.query());
      return ok(await dryRun(visit, idIn(c), c.get("body"), presentation), presentation.format);
    }),

    propose: asCaller(async (visit, c) => {
      const { proposal, isNew } = await propose(visit, c.get("body"));
      return { ...withProposal(visit, { proposal }), status: isNew ? 201 : 200 };
    }),

    listProposals: asCaller(async (visit, c) => {
      const query = c.req.query();
      const filter = { workflow: query.workflow, status: choiceIn(query, "status", PROPOSAL_STATUSES) };
      return ok(await proposalsJson(visit, filter, rangeIn(query)));
    }),

    proposal: asCaller(async (visit, c) =>
      withProposal(visit, { proposal: await awaitProposal(visit, idIn(c), waitIn(c.req.query())) }),
    ),

    proposalReport: asCaller(async (visit, c) => {
      const presentation = readQuery("validatePatch", c.req.query());
      const isSinceApproved = choiceIn(c.req.query(), "since", ["approved"]) !== undefined;
      return ok(await proposalReport(visit, idIn(c), isSinceApproved, presentation), presentation.format);
    }),

    approve: asCaller(async (visit, c) => withProposal(visit, await approve(visit, idIn(c), c.get("body")))),

    reject: asCaller(async (visit, c) => withProposal(visit, await reject(visit, idIn(c), c.get("body")))),

    withdraw: asCaller(async (visit, c) => withProposal(visit, await withdraw(visit, idIn(c)))),
  };
  return { ...handlers, bundle: every(notModified, handlers.bundle) };
}
