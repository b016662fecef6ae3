import { randomUUID } from "node:crypto";
import { addProposal, countPending, findRequest } from "../store/proposals.js";
import type { Lock } from "../store/store.js";
import type { Db, ProposalRow, WorkflowRow } from "../store/tables.js";
import { fault, malformed, problem } from "../support/problem.js";
import { show } from "../support/words.js";
import { maySee } from "./access.js";
import { applyResult } from "./apply.js";
import { MOST_PENDING } from "./bounds.js";
import type { DeskVisit } from "./desk.js";
import { columnsOf, type Hearing, withHearing } from "./hearing.js";
import type { Submission } from "./judging/request.js";
import { noSuchWorkflow } from "./missing.js";
import type { ShownProposal } from "./proposal-json.js";
import { awaitProposal } from "./standing.js";

export interface Proposed {
  proposal: ShownProposal;
  /** False if an earlier request with this `request_id` made it. */
  isNew: boolean;
}

/** What stands in place of a new proposal when an earlier request with this `request_id` made one. */
interface Repeat {
  earlierId: string;
}

function baseOf({ workflow, kind, baseRevision }: Submission, head: WorkflowRow | undefined): number | null {
  if (!head) {
    if (kind === "bundle" && baseRevision === null) return null;
    throw noSuchWorkflow(workflow);
  }
  if (baseRevision !== null || kind === "patch") return baseRevision ?? head.revision;
  const message = `${show(workflow)} exists, so a ${kind} needs base_revision.`;
  throw malformed([fault(["base_revision"], message, "Send the revision that you read.")]);
}

const requestKeyOf = ({ requestId }: Submission) => (requestId === null ? null : JSON.stringify(requestId));

async function earlierOf(db: Db, author: string, submission: Submission): Promise<Repeat | undefined> {
  const key = requestKeyOf(submission);
  const proposal = key === null ? undefined : await findRequest(db, author, key);
  if (!proposal) return undefined;
  if (proposal.request_hash === submission.hash) return { earlierId: proposal.id };
  throw problem("request_id_reused", "You sent this request_id before, with another body. Give each request its own.");
}

async function checkRoom(db: Db, lock: Lock, author: string): Promise<void> {
  await lock(`author ${author}`);
  if ((await countPending(db, author)) < MOST_PENDING) return;
  const advice = "Withdraw one, or wait for a decision.";
  throw problem("too_many_pending", `You have ${MOST_PENDING} proposals that wait for a person. ${advice}`);
}

/** Locks are always taken in one order: the workflow's, the request's, the author's. */
async function record(
  visit: DeskVisit,
  submission: Submission,
  hearing: Hearing,
  db: Db,
  lock: Lock,
): Promise<ProposalRow | Repeat> {
  const { desk, caller } = visit;
  const request_id = requestKeyOf(submission);
  if (request_id !== null) await lock(`request ${caller.name} ${request_id}`);
  const earlier = await earlierOf(db, caller.name, submission);
  if (earlier) return earlier;
  const judged: ProposalRow = {
    id: randomUUID(),
    workflow: submission.workflow,
    author: caller.name,
    created_at: new Date().toISOString(),
    request_id,
    request_hash: submission.hash,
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
  const needsNoPerson = hearing.judgement.status === "harmless" && caller.role === "agent";
  const proposal = { ...judged, ...(needsNoPerson && (await applyResult(db, desk.key, judged, hearing, null))) };
  if (proposal.status === "pending") await checkRoom(db, lock, caller.name);
  await addProposal(db, proposal);
  return proposal;
}

export async function propose(visit: DeskVisit, body: Uint8Array): Promise<Proposed> {
  const { desk, caller } = visit;
  const submission = await visit.dataFrom<Submission>({
    step: "read_submission",
    body,
    settings: desk.settings,
    format: "json",
  });
  const { workflow, change } = submission;
  if (!maySee(caller, workflow)) throw noSuchWorkflow(workflow);
  const matter = { workflow, change, baseUnder: (head?: WorkflowRow) => baseOf(submission, head) };
  const hearAndRecord = () =>
    withHearing(visit, matter, (hearing, db, lock) => record(visit, submission, hearing, db, lock));
  const recorded =
    (await desk.store.read((db) => earlierOf(db, caller.name, submission))) ??
    (await desk.turns.take(workflow, hearAndRecord));
  if ("earlierId" in recorded) return { proposal: await awaitProposal(visit, recorded.earlierId), isNew: false };
  desk.onStatus(recorded.status);
  return { proposal: recorded, isNew: true };
}
