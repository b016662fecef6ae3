import { addRepeatedRequest, findRepeated, findRequest } from "../store/proposals.js";
import type { Db } from "../store/tables.js";
import { problem } from "../support/problem.js";
import type { DeskVisit } from "./desk.js";
import type { Submission } from "./judging/request.js";
import { charge } from "./quota.js";

/** An earlier proposal that answers a request, in place of a new one. */
export interface Repeat {
  earlierId: string;
  /** It has the request's `request_id`. Otherwise it only has the same change. */
  isKnownRequest: boolean;
}

export async function repeatOf(db: Db, author: string, submission: Submission): Promise<Repeat | undefined> {
  const { workflow, requestKey, hash, changeHash } = submission;
  const known = requestKey === null ? undefined : await findRequest(db, author, requestKey);
  if (known?.request_hash === hash) return { earlierId: known.id, isKnownRequest: true };
  if (known) {
    throw problem(
      "request_id_reused",
      "You sent this request_id before, with another body. Give each request its own.",
    );
  }
  const earlierId = await findRepeated(db, { workflow, author, change_hash: changeHash });
  return earlierId === undefined ? undefined : { earlierId, isKnownRequest: false };
}

/** Keeps a repeat's new `request_id`. Otherwise a retry of it, after the next revision, would be applied a second time. */
export async function noteRequest(db: Db, visit: DeskVisit, submission: Submission, proposal: string): Promise<void> {
  const author = visit.caller.name;
  const request_id = submission.requestKey;
  if (request_id === null || (await findRequest(db, author, request_id))) return;
  const row = { author, request_id, request_hash: submission.hash, proposal };
  await charge(db, visit, Object.values(row));
  await addRepeatedRequest(db, row);
}
