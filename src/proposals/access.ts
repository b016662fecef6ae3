// What a caller may see and write. To a confined token, any other workflow is exactly like one that is not there. Once
// the service has started, every write goes through `writeTo`.

import type { Caller } from "../schema/proposals.js";
import { problem } from "../util/errors.js";
import { show } from "../util/text.js";
import { checkWorkflowId, noSuchWorkflow } from "./limits.js";
import { type ProposalService, type RequestContext, TRANSACTIONS_PER_CALLER } from "./service.js";
import { SCHEMA_VERSION } from "./store/migrations.js";
import { findProposal, type ProposalHead } from "./store/proposals.js";
import { findWriteConditions } from "./store/starts.js";
import type { Store } from "./store/store.js";
import type { Db, WorkflowRow } from "./store/tables.js";
import { type Bearer, callersWith, hasEnded, lockOfToken } from "./store/tokens.js";
import { findWorkflow, lockOfWorkflow } from "./store/workflows.js";

export const maySee = ({ workflows }: Caller, workflow: string): boolean => workflows?.includes(workflow) ?? true;

/** Throws unless the caller may see the workflow that its request is about. */
export function checkVisible({ caller, log }: RequestContext, id: string): void {
  log({ workflow: checkWorkflowId(id) });
  if (!maySee(caller, id)) throw noSuchWorkflow(id);
}

/** The workflows that a list is of, or null for all. One that is not there yet has proposals, so naming it only filters. */
export function visibleAmong({ caller, log }: RequestContext, only: string | undefined): string[] | null {
  if (only === undefined) return caller.workflows;
  log({ workflow: checkWorkflowId(only) });
  return maySee(caller, only) ? [only] : [];
}

type FromHead<T> = (db: Db, head: WorkflowRow) => Promise<T>;

/** Reads from a workflow, as it stands. */
export async function readWorkflow<T>(context: RequestContext, id: string, work: FromHead<T>): Promise<T> {
  checkVisible(context, id);
  return context.read(async (db) => {
    const head = await findWorkflow(db, id);
    if (!head) throw noSuchWorkflow(id);
    return work(db, head);
  });
}

export async function proposalFor({ caller, read, log }: RequestContext, id: string): Promise<ProposalHead> {
  const found = /^[\w-]+$/.test(id) && (await read((db) => findProposal(db, id)));
  if (found) log({ workflow: found.workflow });
  if (found && maySee(caller, found.workflow)) return found;
  throw problem("not_found", `There is no proposal ${show(id)}.`);
}

const SUPERSEDED =
  "A newer start has given the store other rules, another key or a newer schema, so this replica no longer writes to it. Ask another, or restart this one as that was started.";

const tokenEnded = () => problem("unauthorized", "The token has been revoked or rotated, or has expired.");

/** For a request that has gone on for a while. */
export async function checkToken(db: Db, caller: Bearer): Promise<void> {
  if (await hasEnded(db, caller)) throw tokenEnded();
}

/** Throws unless this replica has what the store's newest start had, and the caller's token, if any, still holds. */
export async function checkMayWrite(db: Db, { key, rules }: ProposalService, caller?: Bearer): Promise<void> {
  const stored = await findWriteConditions(db, caller ?? {});
  if (stored?.token_holds === 0) throw tokenEnded();
  const isCurrent = stored?.schema === SCHEMA_VERSION && stored.keyid === key.keyid && stored.rules === rules;
  if (!isCurrent) throw problem("busy", SUPERSEDED);
}

/**
 * Does one thing at a time for each workflow. A caller has one request in that line at a time, so its backlog holds up
 * no one else.
 */
export function oneAtATime<T>(context: RequestContext, workflow: string, work: () => Promise<T>): Promise<T> {
  const { service, caller } = context;
  const ownLine = `from ${caller.name} to ${workflow}`;
  return service.mutex.run(ownLine, () => service.mutex.run(lockOfWorkflow(workflow), work));
}

/** What a write is to: workflows, and for a new proposal perhaps a `request_id`, which is one across all workflows. */
export interface Target {
  workflow: string | string[];
  requestKey?: string | null;
}

/** One transaction, under the target's locks. */
export function writeTo<T>(context: RequestContext, target: Target, work: (db: Db) => Promise<T>): Promise<T> {
  const { service, caller, client } = context;
  const ofRequest = target.requestKey ? [`request ${caller.name} ${target.requestKey}`] : [];
  const ofWorkflows = [target.workflow].flat().map(lockOfWorkflow);
  const locks = { shared: [lockOfToken(caller.name)], exclusive: [...ofWorkflows, ...ofRequest] };
  const checked = (db: Db) => checkMayWrite(db, service, caller).then(() => work(db));
  const turn = { atOnce: TRANSACTIONS_PER_CALLER, isUrgent: client.isUrgent };
  return service.mutex.run(`writes of ${caller.name}`, () => service.store.write(locks, checked, client), turn);
}

/** Both databases limit the values in one statement. */
const TOKENS_AT_ONCE = 1000;

interface Batch {
  tokens: Set<string>;
  found: Promise<Map<string, Bearer>>;
}

/**
 * Looks up whom tokens name, with one query for all that arrive during the last. So a flood of requests cannot keep a
 * reviewer's from the database. None joins a query that has begun, which could miss a revocation.
 */
export class Callers {
  readonly #store: Store;
  #gathering: Batch | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(store: Store) {
    this.#store = store;
  }

  async with(token: string): Promise<Bearer | undefined> {
    if (!this.#gathering || this.#gathering.tokens.size >= TOKENS_AT_ONCE) this.#gathering = this.#newBatch();
    this.#gathering.tokens.add(token);
    return (await this.#gathering.found).get(token);
  }

  #newBatch(): Batch {
    const tokens = new Set<string>();
    const found = this.#last.then(() => {
      if (this.#gathering?.tokens === tokens) this.#gathering = undefined;
      return this.#store.read((db) => callersWith(db, [...tokens]));
    });
    this.#last = found.catch(() => {});
    return { tokens, found };
  }
}
