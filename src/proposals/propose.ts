import { randomUUID } from "node:crypto";
import { addProposal } from "../store/proposals.js";
import type { Db, ProposalRow, WorkflowRow } from "../store/tables.js";
import { findWorkflow } from "../store/workflows.js";
import { fault, malformed, PatchgateError } from "../support/problem.js";
import { show } from "../support/words.js";
import { maySee } from "./access.js";
import { applyResult } from "./apply.js";
import { bytesOfTexts, MOST_KEPT } from "./bounds.js";
import { type DeskVisit, dataFrom } from "./desk.js";
import { columnsOf, currentInput, type Hearing, hear, withHearing } from "./hearing.js";
import type { Judgement } from "./judging/judge.js";
import type { Submission } from "./judging/request.js";
import { noSuchRevision, noSuchWorkflow } from "./missing.js";
import type { ShownProposal } from "./proposal-json.js";
import { charge, checkRoomForPending } from "./quota.js";
import { noteRequest, type Repeat, repeatOf } from "./repeats.js";
import { awaitProposal } from "./standing.js";
import { sweep } from "./sweep.js";
import { inTurn, writeTo } from "./writing.js";

export interface Proposed {
  proposal: ShownProposal;
  /** False if an earlier request made it. */
  isNew: boolean;
}

function baseOf({ workflow, kind, baseRevision }: Submission, head: WorkflowRow | undefined): number | null {
  if (!head) {
    if (kind === "bundle" && baseRevision === null) return null;
    throw noSuchWorkflow(workflow);
  }
  if (baseRevision !== null && baseRevision > head.revision) throw noSuchRevision(workflow, baseRevision);
  if (baseRevision !== null || kind === "patch") return baseRevision ?? head.revision;
  const message = `${show(workflow)} exists, so a ${kind} needs base_revision.`;
  throw malformed([fault(["base_revision"], message, "Send the revision that you read.")]);
}

/** What the store keeps of a proposal. Of one that ended as it arrived, that is the first of these that is small enough. */
function keptOf(row: ProposalRow, { abridged }: Judgement): ProposalRow {
  if (!abridged) return row;
  const withShortReports = { ...row, ...abridged, approved_report: null };
  const candidates = [row, withShortReports, { ...row, approved_report: null, change: "null" }];
  const fitting = candidates.find((each) => bytesOfTexts(Object.values(each)) <= MOST_KEPT);
  return fitting ?? { ...withShortReports, change: "null" };
}

async function record(visit: DeskVisit, submission: Submission, hearing: Hearing, db: Db): Promise<ProposalRow> {
  const { desk, caller } = visit;
  const { judgement } = hearing;
  const judged: ProposalRow = {
    id: randomUUID(),
    workflow: submission.workflow,
    author: caller.name,
    created_at: new Date().toISOString(),
    request_id: submission.requestKey,
    request_hash: submission.hash,
    change_hash: submission.changeHash,
    base_revision: hearing.revisions.base,
    revision: null,
    decision: "null",
    note: JSON.stringify(submission.note),
    change: submission.change,
    ...columnsOf(hearing, desk.rules),
  };
  // Before the commit, so that no proposal is stored whose answer there is no room for.
  visit.reserve(judged.change.length + judged.reasons.length + judged.report.length);
  // A reviewer's change waits even if it is harmless: what a person tightens must become the approved bundle.
  const needsNoPerson = judgement.status === "harmless" && caller.role === "agent";
  const kept = keptOf(judged, judgement);
  await charge(db, visit, [...Object.values(kept), ...(needsNoPerson ? Object.values(judgement.result ?? {}) : [])]);
  if (judged.status === "pending" && !needsNoPerson) await checkRoomForPending(db, caller.name);
  const applied = needsNoPerson && (await applyResult(db, desk, judged, hearing, null));
  await addProposal(db, { ...kept, ...applied });
  return { ...judged, ...applied };
}

/** Judges and stores a change, unless an earlier proposal answers it. */
function submit(visit: DeskVisit, submission: Submission): Promise<ProposalRow | Repeat> {
  const { desk, caller } = visit;
  const { workflow, requestKey, change } = submission;
  const matter = { workflow, requestKey, change, baseUnder: (head?: WorkflowRow) => baseOf(submission, head) };
  async function repeatIn(db: Db) {
    const repeat = await repeatOf(db, caller.name, submission);
    // A request with a bad base is refused, whatever it repeats.
    if (repeat && !repeat.isKnownRequest) baseOf(submission, await findWorkflow(db, workflow));
    return repeat;
  }
  // Under the lock it looks again, since another copy may have got the same request.
  const recordOnce = async (hearing: Hearing, db: Db) => (await repeatIn(db)) ?? record(visit, submission, hearing, db);
  return inTurn(visit, workflow, async () => {
    const found = await visit.read(async (db) => (await repeatIn(db)) ?? currentInput(desk, db, matter));
    return "earlierId" in found ? found : withHearing(visit, matter, await hear(visit, found), recordOnce);
  });
}

async function proposeOnce(visit: DeskVisit, submission: Submission): Promise<Proposed> {
  const { desk } = visit;
  const recorded = await submit(visit, submission);
  if (!("earlierId" in recorded)) {
    desk.onStatus(recorded.status);
    if (recorded.status === "applied") desk.onRevision(recorded.workflow);
    return { proposal: recorded, isNew: true };
  }
  const proposal = await awaitProposal(visit, recorded.earlierId);
  // Judged again, the earlier one may prove to be over.
  const isOver = proposal.status !== "pending" && proposal.status !== "applied";
  if (isOver && !recorded.isKnownRequest) return proposeOnce(visit, submission);
  await writeTo(visit, submission, (db) => noteRequest(db, visit, submission, proposal.id));
  return { proposal, isNew: false };
}

export async function propose(visit: DeskVisit, body: Uint8Array): Promise<Proposed> {
  const { desk, caller } = visit;
  const task = { step: "read_submission", body, settings: desk.settings, format: "json" } as const;
  const submission = await dataFrom<Submission>(visit, task);
  if (!maySee(caller, submission.workflow)) throw noSuchWorkflow(submission.workflow);
  return proposeOnce(visit, submission).catch(async (error) => {
    if (!(error instanceof PatchgateError) || error.problem.code !== "too_many_pending") throw error;
    // Some that were counted may be pending no longer.
    await sweep(visit, caller.workflows);
    return proposeOnce(visit, submission);
  });
}
