import { sha256 } from "../json/canonical.js";
import { LAST_REVISION, LONGEST_WAIT } from "../proposals/bounds.js";
import { approve, type Decided, reject, withdraw } from "../proposals/decide.js";
import type { DeskVisit } from "../proposals/desk.js";
import { proposalsJson, revisionPart, revisionsJson, workflowJson, workflowsJson } from "../proposals/history.js";
import { proposalJson } from "../proposals/proposal-json.js";
import { propose } from "../proposals/propose.js";
import { dryRun, proposalReport } from "../proposals/reports.js";
import { awaitProposal } from "../proposals/standing.js";
import { jsonText, jsonWith } from "../render/json.js";
import { PROPOSAL_STATUSES } from "../schema/orders.js";
import type { AnswerFormat } from "../service/operations.js";
import type { AnswerBody } from "../service/runner.js";
import { readQuery } from "./query.js";
import { headersFor, PROBLEM_HEADERS, type Reply } from "./reply.js";
import { choiceIn, numberIn, rangeIn } from "./store-query.js";
import type { StoreRequest, StoreRouteName } from "./store-routes.js";

/** What is behind a token is no shared cache's to keep, and may be out of date at once. */
const PRIVATE = { "cache-control": "private, no-cache" };

export const ok = (body: AnswerBody, format: AnswerFormat = "json"): Reply => ({
  status: 200,
  headers: { ...headersFor(format), ...PRIVATE },
  body,
});

function withProposal({ desk }: DeskVisit, { proposal, refusal }: Decided): Reply {
  const text = proposalJson(desk, proposal);
  const reply = refusal
    ? { status: refusal.status, headers: PROBLEM_HEADERS, body: jsonWith(refusal, { proposal: text }) }
    : ok(text);
  return { ...reply, proposalStatus: proposal.status };
}

function withEtag(text: string, ifNoneMatch = ""): Reply {
  const etag = `"${sha256(text)}"`;
  // A proxy that compresses an answer marks its tag as weak.
  const known = ifNoneMatch.split(",").map((tag) => tag.trim().replace(/^W\//, ""));
  if (known.includes(etag) || known.includes("*")) return { status: 304, headers: { ...PRIVATE, etag }, body: "" };
  const reply = ok(text);
  return { ...reply, headers: { ...reply.headers, etag } };
}

const revisionIn = ({ query }: StoreRequest) => numberIn(query, "revision", 1, LAST_REVISION);

type StoreHandler = (visit: DeskVisit, request: StoreRequest) => Promise<Reply>;

export const STORE_HANDLERS: Record<Exclude<StoreRouteName, "keys">, StoreHandler> = {
  me: async ({ caller }) => ok(jsonText(caller)),

  listWorkflows: async (visit, { query }) => ok(await workflowsJson(visit, rangeIn(query))),

  workflow: async (visit, { id }) => ok(await workflowJson(visit, id)),

  bundle: async (visit, request) =>
    withEtag(await revisionPart(visit, "bundle", request.id, revisionIn(request)), request.ifNoneMatch),

  receipt: async (visit, request) => ok(await revisionPart(visit, "receipt", request.id, revisionIn(request))),

  listRevisions: async (visit, { id, query }) =>
    ok(await revisionsJson(visit, id, query.tool || undefined, rangeIn(query))),

  async dryRun(visit, { id, query, body }) {
    const presentation = readQuery("validatePatch", query);
    return ok(await dryRun(visit, id, body, presentation), presentation.format);
  },

  async propose(visit, { body }) {
    const { proposal, isNew } = await propose(visit, body);
    return { ...withProposal(visit, { proposal }), status: isNew ? 201 : 200 };
  },

  async listProposals(visit, { query }) {
    const filter = { workflow: query.workflow, status: choiceIn(query, "status", PROPOSAL_STATUSES) };
    return ok(await proposalsJson(visit, filter, rangeIn(query)));
  },

  proposal: async (visit, { id, query }) =>
    withProposal(visit, { proposal: await awaitProposal(visit, id, numberIn(query, "wait", 0, LONGEST_WAIT)) }),

  async proposalReport(visit, { id, query }) {
    const presentation = readQuery("validatePatch", query);
    const isSinceApproved = choiceIn(query, "since", ["approved"]) !== undefined;
    return ok(await proposalReport(visit, id, isSinceApproved, presentation), presentation.format);
  },

  approve: async (visit, { id, body }) => withProposal(visit, await approve(visit, id, body)),

  reject: async (visit, { id, body }) => withProposal(visit, await reject(visit, id, body)),

  withdraw: async (visit, { id }) => withProposal(visit, await withdraw(visit, id)),
};
