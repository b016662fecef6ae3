// `n8n/` guards a live n8n. This file is what n8n loads through EXTERNAL_HOOK_FILES, and the build makes one script of
// it. n8n awaits each hook, and a throw stops the action. The hook holds no rules: it asks the service, and obeys.

import { Database, type Repository } from "./database.js";
import { Gate, Stopped } from "./gate.js";
import { Publishing } from "./publishing.js";
import { isProduction, mayBeProduction, type Run, unpublishedIn } from "./runs.js";
import { checkService, differenceOfN8n, letsDraftsRun, mistakesIn, serviceOf } from "./setup.js";
import type { WorkflowRow } from "./workflows.js";

/** What n8n gives a hook as `this`. */
interface Host {
  dbCollections: { Workflow: Repository };
}

const databaseOf = (host: Host) => new Database(host.dbCollections.Workflow);

/** `n8n execute` keeps standard output for a run's result. */
const log = (text: string) => console.error(`patchgate ${text}`);

const variables = { ...process.env };
const draftsMayRun = letsDraftsRun(variables);
const gate = new Gate(() => serviceOf(variables));
const publishing = new Publishing(gate);

/** Set if this n8n works otherwise than the hook expects. */
let unguardable: Stopped | undefined;

function refuseAllChanges(difference: string): void {
  const outcome = "so no workflow is saved or published. Published ones go on running";
  unguardable = new Stopped(`cannot guard this n8n, ${outcome}. The cause: ${difference}. Upgrade n8n or patchgate.`);
  console.error(unguardable.message);
}

function update(fields: Partial<WorkflowRow>): void {
  if (unguardable) throw unguardable;
  publishing.beforeSave(fields);
}

function afterUpdate(this: Host, row: WorkflowRow): Promise<void> {
  return publishing.afterSave(databaseOf(this), row);
}

function activate(this: Host, candidate: WorkflowRow, _context?: unknown, user?: { email: string | null }) {
  if (unguardable) throw unguardable;
  return publishing.publish(databaseOf(this), candidate, user?.email);
}

/** It comes before every run. One in production has nothing to wait for. */
function preExecute(
  this: Host,
  run: Run,
  mode: string,
  _context?: unknown,
  source?: string,
): Promise<void> | undefined {
  return draftsMayRun || isProduction(mode, source) ? undefined : judgeRun(databaseOf(this), run, mode);
}

async function judgeRun(database: Database, run: Run, mode: string): Promise<void> {
  const since = Date.now();
  if (unguardable && mayBeProduction(mode)) return;
  if (unguardable) throw unguardable;
  try {
    const version = await unpublishedIn(database, run, mode);
    const attempt = version && ({ ...version, action: "run", since } as const);
    if (attempt) await (attempt.isDraft ? gate.runDraft(attempt) : gate.runOther(attempt));
  } catch (error) {
    // A worker with no health checks is never told that it is ready, and so first learns of it here.
    if (error instanceof Stopped || !(await checkDatabase(database))) throw error;
    await judgeRun(database, run, mode);
  }
}

async function checkDatabase(database: Database): Promise<Stopped | undefined> {
  if (!unguardable && (await database.hasOtherShape())) refuseAllChanges("its database has another shape");
  return unguardable;
}

/** n8n does not wait for the service's answer. */
async function ready(this: Host): Promise<void> {
  const database = databaseOf(this);
  const refusal = await checkDatabase(database);
  if (refusal) database.forbidPublishing(refusal);
  else void checkService(variables).then(log);
}

export const n8n = { ready: [ready] };
export const worker = { ready: [ready] };
export const workflow = {
  update: [update],
  afterUpdate: [afterUpdate],
  activate: [activate],
  preExecute: [preExecute],
};

// A throw here would keep n8n from starting, and so stop its published workflows.
try {
  for (const mistake of mistakesIn(variables, __filename)) log(mistake);
  const hooks = ["n8n.ready", ...Object.keys(workflow).map((name) => `workflow.${name}`)];
  const difference = differenceOfN8n(module.parent?.path ?? "", hooks);
  if (difference) refuseAllChanges(difference);
} catch (error) {
  log(`cannot tell whether this n8n fires the hooks that it needs. ${(error as Error).message}`);
}
