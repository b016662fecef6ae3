import { SCHEMA_VERSION } from "../store/migrations.js";
import { findWriteConditions } from "../store/starts.js";
import type { Db } from "../store/tables.js";
import { lockOfToken } from "../store/tokens.js";
import { lockOfWorkflow } from "../store/workflows.js";
import { problem } from "../support/problem.js";
import { type Desk, type DeskVisit, TRANSACTIONS_PER_CALLER } from "./desk.js";

// Once the service has started, every change to a workflow or a proposal goes through here.

const SUPERSEDED =
  "A newer start has given the store other rules, another key or a newer schema, so this copy no longer writes to it. Ask another, or restart this one as that was started.";

/** Throws unless this copy has what the store's newest start had, and the author's token, if any, still holds. */
export async function checkMayWrite(db: Db, { key, rules }: Desk, author = ""): Promise<void> {
  const stored = await findWriteConditions(db, author);
  if (stored?.revoked_at) throw problem("unauthorized", "The token is revoked.");
  const isCurrent = stored?.schema === SCHEMA_VERSION && stored.keyid === key.keyid && stored.rules === rules;
  if (!isCurrent) throw problem("busy", SUPERSEDED);
}

/** Takes the workflow's turn. A caller has one request in that line at a time, so its backlog holds up no one else. */
export function inTurn<T>({ desk, caller }: DeskVisit, workflow: string, work: () => Promise<T>): Promise<T> {
  const ownLine = `from ${caller.name} to ${workflow}`;
  return desk.turns.take(ownLine, () => desk.turns.take(lockOfWorkflow(workflow), work));
}

/** What a write is to: a workflow, and for a new proposal perhaps a `request_id`, which is one across all workflows. */
export interface Target {
  workflow: string;
  requestKey?: string | null;
}

/** One transaction, under the target's locks. */
export function writeTo<T>(
  visit: DeskVisit,
  { workflow, requestKey }: Target,
  work: (db: Db) => Promise<T>,
): Promise<T> {
  const { desk, caller, client } = visit;
  const locks = {
    shared: [lockOfToken(caller.name)],
    exclusive: [lockOfWorkflow(workflow), ...(requestKey ? [`request ${caller.name} ${requestKey}`] : [])],
  };
  const checked = (db: Db) => checkMayWrite(db, desk, caller.name).then(() => work(db));
  const turn = { atOnce: TRANSACTIONS_PER_CALLER, isUrgent: client.isUrgent };
  return desk.turns.take(`writes of ${caller.name}`, () => desk.store.write(locks, checked, client), turn);
}
