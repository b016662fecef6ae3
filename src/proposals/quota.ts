import { dayOf } from "../report/settings.js";
import { countPending } from "../store/proposals.js";
import type { Db } from "../store/tables.js";
import { addUsage } from "../store/tokens.js";
import { problem } from "../support/problem.js";
import { bytesOfTexts, MOST_PENDING } from "./bounds.js";
import type { DeskVisit } from "./desk.js";

// How much of the store one token may take. Both throw inside the transaction, which undoes it.

/** About what a row takes beside its texts, with its entries in the indexes. */
const BYTES_PER_ROW = 512;

/** Counts what a request is about to store to its author's day. */
export async function charge(db: Db, { desk, caller }: DeskVisit, values: unknown[]): Promise<void> {
  const used = await addUsage(db, caller.name, dayOf(new Date()), BYTES_PER_ROW + bytesOfTexts(values));
  if (used <= desk.dailyQuota) return;
  const quota = `${desk.dailyQuota / 2 ** 20} MiB that a token may add to the store in a day (--daily-quota)`;
  throw problem("quota_exceeded", `This would take you past the ${quota}. The next day starts at midnight UTC.`);
}

/** Call it after `charge`, which keeps the author's other proposals from being counted at the same time. */
export async function checkRoomForPending(db: Db, author: string): Promise<void> {
  if ((await countPending(db, author)) < MOST_PENDING) return;
  const advice = "Withdraw one, or wait for a decision.";
  throw problem("too_many_pending", `You have ${MOST_PENDING} proposals that wait for a person. ${advice}`);
}
