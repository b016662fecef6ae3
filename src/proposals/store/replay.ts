// Part of the migration to schema 4: makes the events and objections that a store's history would have left.

import { sql } from "kysely";
import { revisionSummary } from "../../report/render/changes.js";
import type { ProposalDecision } from "../../schema/proposals.js";
import type { Report } from "../../schema/reports.js";
import { parseStored } from "../../util/json/parse.js";
import { jsonText } from "../../util/json/print.js";
import { closedEvent, heldEvent, tokenEvent } from "../events.js";
import { operationsHashOf } from "../judge.js";
import { type NewEvent, rowOf } from "./events.js";
import { addObjections, liftObjections, objectToRevisions } from "./objections.js";
import { rollbackIn } from "./proposals.js";
import type { Db, ProposalRow } from "./tables.js";
import { listTokens } from "./tokens.js";

/** Something that happened, and what writes it down. Only these are kept in memory for the whole store. */
interface Step {
  at: string;
  replay: () => Promise<NewEvent>;
}

const EVENTS_AT_ONCE = 200;

export async function replayHistory(db: Db): Promise<void> {
  const steps = [...(await tokenSteps(db)), ...(await proposalSteps(db))];
  steps.sort((one, other) => Number(one.at > other.at) - Number(one.at < other.at));
  for (let start = 0; start < steps.length; start += EVENTS_AT_ONCE) {
    const rows = [];
    for (const { at, replay } of steps.slice(start, start + EVENTS_AT_ONCE)) {
      rows.push({ ...rowOf(await replay()), at, is_late: 0, id: start + rows.length + 1 });
    }
    await db.insertInto("events").values(rows).execute();
  }
  await db
    .insertInto("last_event")
    .values({ id: steps.length, at: steps.at(-1)?.at ?? "" })
    .execute();
}

async function tokenSteps(db: Db): Promise<Step[]> {
  return (await listTokens(db)).flatMap((token) => [
    { at: token.created_at, replay: async () => tokenEvent("token.added", token) },
    ...(token.revoked_at ? [{ at: token.revoked_at, replay: async () => tokenEvent("token.revoked", token) }] : []),
  ]);
}

type Timeline = Pick<ProposalRow, "id" | "status" | "created_at" | "decision"> & {
  /** When its revision was made, if it made one. */
  applied_at: string | null;
  /** 1 if it was judged again, which only happens to one that was pending. */
  was_judged_again: number;
};

async function proposalSteps(db: Db): Promise<Step[]> {
  const { rows } = await sql<Timeline>`
    select p.id, p.status, p.created_at, p.decision, made.created_at as applied_at,
      case when judged.created_at > p.created_at or p.id in (select id from suspended_proposals)
        or p.headline like '"The same change was applied%' then 1 else 0 end as was_judged_again
    from proposals p
    left join revisions made on made.workflow = p.workflow and made.revision = p.revision
    left join revisions judged on judged.workflow = p.workflow and judged.revision = p.judged_revision
    order by p.seq`.execute(db);
  return rows.flatMap(({ id, status, created_at, applied_at, was_judged_again, ...row }) => {
    const decision: ProposalDecision | null = JSON.parse(row.decision);
    const steps: Step[] = [];
    if (status === "pending" || decision || was_judged_again) {
      steps.push({ at: created_at, replay: async () => heldEvent(await withHashes(db, id)) });
    }
    if (applied_at) steps.push({ at: applied_at, replay: () => replayRevision(db, id, decision) });
    if (decision && (status === "rejected" || status === "withdrawn")) {
      steps.push({ at: decision.at, replay: () => replayClosing(db, id, status, decision) });
    }
    return steps;
  });
}

/** A damaged change or report must not keep the whole store from opening. */
function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Reads a proposal, and gives it the hashes that it lacks. */
async function withHashes(db: Db, id: string) {
  const row = await db
    .selectFrom("proposals")
    .select(["id", "workflow", "author", "revision", "headline", "reasons", "change", "report", "result_hash"])
    .where("id", "=", id)
    .executeTakeFirstOrThrow();
  const report = unlessDamaged(() => parseStored<Report>(row.report));
  const hashes = {
    operations_hash: unlessDamaged(() => operationsHashOf(parseStored(row.change))) ?? null,
    result_hash: report?.hashes?.result ?? null,
  };
  if (row.result_hash === null) await db.updateTable("proposals").set(hashes).where("id", "=", id).execute();
  return { ...row, ...hashes, report };
}

async function replayClosing(db: Db, id: string, status: "rejected" | "withdrawn", decision: ProposalDecision) {
  const proposal = await withHashes(db, id);
  if (status === "rejected") await addObjections(db, [proposal], decision);
  return closedEvent(proposal, status, decision);
}

async function replayRevision(db: Db, id: string, approval: ProposalDecision | null): Promise<NewEvent> {
  const proposal = await withHashes(db, id);
  const { workflow, author, report } = proposal;
  const revision = proposal.revision ?? 0;
  const rollbackTo = rollbackIn(proposal.change);
  if (approval && rollbackTo) await objectToRevisions(db, workflow, { after: rollbackTo, before: revision }, approval);
  if (approval) await liftObjections(db, proposal);
  const reasons = unlessDamaged(() => parseStored<Report["notices"]>(proposal.reasons)) ?? [];
  const headline: string = JSON.parse(proposal.headline);
  const change = { headline, reasons, rollbackTo, isNew: revision === 1 };
  return {
    type: "revision.applied",
    actor: author,
    workflow,
    proposal: id,
    revision,
    summary: unlessDamaged(() => report && revisionSummary(report, change)) ?? headline,
    approved_by: approval?.by,
    reason: approval?.reason,
    findings: jsonText(reasons.map(({ kind, detail, fingerprint }) => ({ kind, detail, fingerprint }))),
  };
}
