// Takes a new proposal: judges it, stores it, and applies it at once if it needs no person.

import { randomUUID } from "node:crypto";
import { dayOf } from "../formats/settings.js";
import { fault, malformed, PatchgateError, problem } from "../util/errors.js";
import { show } from "../util/text.js";
import { checkVisible, oneAtATime, writeTo } from "./access.js";
import { applyResult, columnsOf, type Evaluation, evaluate, factsOf, inputOf, withEvaluation } from "./evaluation.js";
import { heldEvent } from "./events.js";
import { holdOn, type Judgement } from "./judge.js";
import { bytesOfTexts, MOST_KEPT, MOST_PENDING, noSuchRevision, noSuchWorkflow } from "./limits.js";
import { awaitProposal, sweep } from "./reevaluate.js";
import { dataFrom, type RequestContext } from "./service.js";
import { addEvents } from "./store/events.js";
import { findObjection } from "./store/objections.js";
import {
  addProposal,
  addRepeatedRequest,
  countPending,
  findEarlierTry,
  findRepeated,
  findRequest,
  type ShownProposal,
} from "./store/proposals.js";
import type { Db, ProposalRow, WorkflowRow } from "./store/tables.js";
import { addUsage } from "./store/tokens.js";
import { findWorkflow } from "./store/workflows.js";
import { refuseOtherRuntime, type Submission } from "./submission.js";

interface Proposed {
  proposal: ShownProposal;
  /** False if an earlier request made it. */
  isNew: boolean;
}

function baseOf({ workflow, kind, runtime, baseRevision }: Submission, head: WorkflowRow | undefined): number | null {
  refuseOtherRuntime(workflow, head?.runtime, runtime);
  if (!head) {
    if (kind === "bundle" && baseRevision === null) return null;
    throw noSuchWorkflow(workflow);
  }
  if (baseRevision !== null && baseRevision > head.revision) throw noSuchRevision(workflow, baseRevision);
  if (baseRevision !== null || kind === "patch") return baseRevision ?? head.revision;
  const message = `${show(workflow)} exists, so a ${kind} needs base_revision.`;
  throw malformed([fault(["base_revision"], message, "Send the revision that you read.")]);
}

/** What the store keeps. Of a proposal that ended as it arrived, that is the first of these that is small enough. */
function keptOf(row: ProposalRow, { abridged }: Judgement): ProposalRow {
  if (!abridged) return row;
  const withShortReports = { ...row, ...abridged, approved_report: null };
  const candidates = [row, withShortReports, { ...row, approved_report: null, change: "null" }];
  const fitting = candidates.find((each) => bytesOfTexts(Object.values(each)) <= MOST_KEPT);
  return fitting ?? { ...withShortReports, change: "null" };
}

/** What makes a change wait beside its reasons, and the earlier decision against it if that is one. */
async function holdsOf(db: Db, { caller }: RequestContext, workflow: string, { head, judgement }: Evaluation) {
  const { result, operationsHash: operations_hash, status } = judgement;
  const objection = result && (await findObjection(db, { workflow, operations_hash, result_hash: result.hash }));
  const seenBefore = objection ? { proposal: objection.proposal, ...JSON.parse(objection.decision) } : null;
  const { state } = factsOf(head);
  // Where there are reasons, only an earlier decision adds anything.
  const hold =
    (status === "harmless" || seenBefore) && holdOn({ role: caller.role, state, isSeenBefore: !!seenBefore });
  return { hold: hold || null, seen_before: JSON.stringify(seenBefore) };
}

async function record(context: RequestContext, submission: Submission, evaluation: Evaluation, db: Db) {
  const { service, caller } = context;
  const { judgement } = evaluation;
  const holds = await holdsOf(db, context, submission.workflow, evaluation);
  const needsNoPerson = judgement.status === "harmless" && holds.hold === null;
  const judged: ProposalRow = {
    id: randomUUID(),
    workflow: submission.workflow,
    author: caller.name,
    created_at: new Date().toISOString(),
    request_id: submission.requestKey,
    request_hash: submission.hash,
    change_hash: submission.changeHash,
    base_revision: evaluation.revisions.base,
    revision: null,
    decision: "null",
    note: JSON.stringify(submission.note),
    change: submission.change,
    ...holds,
    ...columnsOf(evaluation, service.rules, holds.hold),
  };
  const waits = judged.status === "pending" && !needsNoPerson;
  const earlierId = waits && submission.kind === "bundle" && (await findEarlierTry(db, judged));
  if (earlierId) return { earlierId, sameIn: "effect" } satisfies Repeat;
  // Before the commit, so that no proposal is stored whose answer there is no room for.
  context.reserve(judged.change.length + judged.reasons.length + judged.report.length);
  const kept = keptOf(judged, judgement);
  await charge(db, context, [...Object.values(kept), ...(needsNoPerson ? Object.values(judgement.result ?? {}) : [])]);
  if (waits) await checkRoomForPending(db, caller.name);
  const applied = needsNoPerson ? await applyResult(db, service, judged, evaluation, null) : undefined;
  await addProposal(db, { ...kept, ...applied?.changes });
  if (judged.status === "pending") await addEvents(db, [applied?.event ?? heldEvent(judged, judged.created_at)]);
  return { ...judged, ...applied?.changes };
}

/** Judges and stores a change, unless an earlier proposal answers it. */
function submit(context: RequestContext, submission: Submission): Promise<ProposalRow | Repeat> {
  const { service, caller } = context;
  const { workflow, requestKey, change } = submission;
  const proposed = { workflow, requestKey, change, baseUnder: (head?: WorkflowRow) => baseOf(submission, head) };
  async function repeatIn(db: Db, head: WorkflowRow | undefined) {
    const repeat = await repeatOf(db, caller.name, submission, head);
    // A request with a bad base is refused, whatever it repeats.
    if (repeat?.sameIn === "change") baseOf(submission, head);
    return repeat;
  }
  // Under the lock it looks again, since another replica may have got the same request.
  const recordOnce = async (evaluation: Evaluation, db: Db) =>
    (await repeatIn(db, evaluation.head)) ?? record(context, submission, evaluation, db);
  return oneAtATime(context, workflow, async () => {
    const found = await context.read(async (db) => {
      const head = await findWorkflow(db, workflow);
      return (await repeatIn(db, head)) ?? inputOf(service, db, proposed, head);
    });
    return "earlierId" in found ? found : withEvaluation(context, proposed, await evaluate(context, found), recordOnce);
  });
}

async function proposeOnce(context: RequestContext, submission: Submission): Promise<Proposed> {
  const { service } = context;
  const recorded = await submit(context, submission);
  if (!("earlierId" in recorded)) {
    service.onStatus(recorded.status);
    if (recorded.status === "applied") service.onRevision(recorded.workflow);
    return { proposal: recorded, isNew: true };
  }
  const proposal = await awaitProposal(context, recorded.earlierId);
  // Judged again, the earlier one may prove to be over. If it had other ids, its being applied is no answer either.
  const { sameIn } = recorded;
  const { status } = proposal;
  const answers = sameIn === "request" || status === "pending" || (status === "applied" && sameIn === "change");
  if (!answers) return proposeOnce(context, submission);
  await writeTo(context, submission, (db) => noteRequest(db, context, submission, proposal.id));
  return { proposal, isNew: false };
}

export async function propose(context: RequestContext, body: Uint8Array): Promise<Proposed> {
  const { service, caller } = context;
  if (caller.role === "viewer")
    throw problem("forbidden", "A viewer's token can read and make a dry run, but not propose.");
  const task = { step: "read_submission", body, settings: service.settings, format: "json" } as const;
  const submission = await dataFrom<Submission>(context, task);
  checkVisible(context, submission.workflow);
  return proposeOnce(context, submission).catch(async (error) => {
    if (!(error instanceof PatchgateError) || error.problem.code !== "too_many_pending") throw error;
    // Some that were counted may be pending no longer.
    await sweep(context, caller.workflows);
    return proposeOnce(context, submission);
  });
}

const REUSED = "You sent this request_id before, with another body. Give each request its own.";

/** An earlier proposal that answers a request, in place of a new one. */
interface Repeat {
  earlierId: string;
  /** It has the request's `request_id`, or the very same change, or a document that differs only in made-up ids. */
  sameIn: "request" | "change" | "effect";
}

async function repeatOf(
  db: Db,
  author: string,
  submission: Submission,
  head?: WorkflowRow,
): Promise<Repeat | undefined> {
  const { workflow, requestKey, hash, changeHash } = submission;
  const known = requestKey === null ? undefined : await findRequest(db, author, requestKey);
  if (known?.request_hash === hash) return { earlierId: known.id, sameIn: "request" };
  if (known) throw problem("request_id_reused", REUSED);
  const earlierId = await findRepeated(db, { workflow, author, change_hash: changeHash }, head);
  return earlierId === undefined ? undefined : { earlierId, sameIn: "change" };
}

/** Keeps a repeat's new `request_id`. Otherwise a retry of it, after the next revision, would be applied again. */
async function noteRequest(db: Db, context: RequestContext, submission: Submission, proposal: string): Promise<void> {
  const author = context.caller.name;
  const request_id = submission.requestKey;
  if (request_id === null || (await findRequest(db, author, request_id))) return;
  const row = { author, request_id, request_hash: submission.hash, proposal };
  await charge(db, context, Object.values(row));
  await addRepeatedRequest(db, row);
}

// How much of the store one token may take. Both throw inside the transaction, which undoes it.

/** About what a row takes beside its texts, with its entries in the indexes. */
const BYTES_PER_ROW = 512;

/** Counts what a request is about to store to its author's day. */
async function charge(db: Db, { service, caller }: RequestContext, values: unknown[]): Promise<void> {
  const used = await addUsage(db, caller.name, dayOf(new Date()), BYTES_PER_ROW + bytesOfTexts(values));
  if (used <= service.dailyQuota) return;
  const quota = `${service.dailyQuota / 2 ** 20} MiB that a token may add to the store in a day (--daily-quota)`;
  throw problem("quota_exceeded", `This would take you past the ${quota}. The next day starts at midnight UTC.`);
}

/** Call it after `charge`, which keeps the author's other proposals from being counted at the same time. */
async function checkRoomForPending(db: Db, author: string): Promise<void> {
  if ((await countPending(db, author)) < MOST_PENDING) return;
  const advice = "Withdraw one, or wait for a decision.";
  throw problem("too_many_pending", `You have ${MOST_PENDING} proposals that wait for a person. ${advice}`);
}
