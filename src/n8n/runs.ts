// Tells which version of a workflow is about to run. Neither a run's mode nor `active` says so: a sub-workflow runs its
// draft when its caller was started by hand, and a retry may load either. So the graphs are compared.

import { isDeepStrictEqual } from "node:util";
import type { N8nNode } from "../schema/document.js";
import { omit } from "../util/values.js";
import type { Database } from "./database.js";
import { type Graph, type Settings, type Version, versionOf, type WorkflowRow } from "./workflows.js";

/** n8n's own `Workflow`, whose constructor has filled in each node's defaults. */
export interface Run {
  id: string;
  name?: string;
  settings?: Settings;
  nodes: Record<string, N8nNode>;
  connectionsBySourceNode: Graph["connections"];
  nodeTypes: unknown;
}

type RunClass = new (workflow: Graph & Pick<Run, "id" | "nodeTypes">) => Run;

const SUB_WORKFLOW = "integrated";

const PRODUCTION_MODES = new Set(["webhook", "trigger", "error"]);

/** n8n's AI assistant starts a draft in the mode of its trigger, and then names itself as the source. */
export const isProduction = (mode: string, source = "user"): boolean => source === "user" && PRODUCTION_MODES.has(mode);

/** The other modes in which a published workflow runs with nobody at the editor. */
export const mayBeProduction = (mode: string): boolean => mode === SUB_WORKFLOW || mode === "chat";

/** An evaluation adds this key to its trigger. On any other node it is a difference, since it picks the operation. */
const asStored = (node: N8nNode) =>
  node.type === "n8n-nodes-base.evaluationTrigger" ? omit(node, "forceCustomOperation") : node;

function graphOf({ nodes, connectionsBySourceNode: connections }: Run): Graph {
  // A node that is named `__proto__` has become the map's prototype, and runs all the same.
  const all: N8nNode[] = [...Object.values(nodes), Object.getPrototypeOf(nodes)].filter((node) => node?.type);
  // A retry's graph has been JSON, which has no `undefined`.
  return JSON.parse(JSON.stringify({ nodes: all.map(asStored), connections }));
}

/** Gives the test of whether a stored graph is the one that runs. */
function matcherFor(run: Run): (stored: Graph | null | undefined) => boolean {
  const { id, nodeTypes } = run;
  const running = graphOf(run);
  return (stored) => {
    if (!stored || !isDeepStrictEqual(stored.connections, running.connections)) return false;
    const { nodes, connections } = structuredClone(stored);
    try {
      return isDeepStrictEqual(
        graphOf(new (run.constructor as RunClass)({ id, nodes, connections, nodeTypes })),
        running,
      );
    } catch {
      // n8n could load the one that runs, so one that it cannot load is another.
      return false;
    }
  };
}

/** n8n reads a draft some milliseconds before the hook does. Far less can pass, or be saved, in between. */
const JUST_SAVED = { milliseconds: 60_000, drafts: 20 };

const isJustSaved = ({ updatedAt }: Pick<WorkflowRow, "updatedAt">) =>
  Date.now() - updatedAt.getTime() < JUST_SAVED.milliseconds;

/** So it is for most sub-workflows in production, which then cost one small query. */
async function hasNoDraft(database: Database, id: string): Promise<boolean> {
  const summary = await database.summary(id);
  return !summary || (summary.versionId === summary.activeVersionId && !isJustSaved(summary));
}

export interface Unpublished extends Version {
  /** It is the draft as n8n stores it. */
  isDraft: boolean;
}

/** Undefined if it needs no judging. */
export async function unpublishedIn(database: Database, run: Run, mode: string): Promise<Unpublished | undefined> {
  const id = String(run.id);
  if (mode === SUB_WORKFLOW && (await hasNoDraft(database, id))) return undefined;
  const row = await database.workflow(id);
  const isRunning = matcherFor(run);
  if (isRunning(row?.activeVersion)) return undefined;
  // n8n makes an archived workflow for a single run, as for each message in its own chat.
  if (row && isRunning(row)) return { ...versionOf(row, row), isDraft: !row.isArchived };
  if (mode !== SUB_WORKFLOW) {
    const unsaved = { id, name: run.name ?? "", settings: run.settings, activeVersionId: null };
    return { ...versionOf(row ?? unsaved, graphOf(run)), isDraft: false };
  }
  const savedOver = row && isJustSaved(row) && (await database.recentDrafts(id, JUST_SAVED.drafts)).find(isRunning);
  // Any other sub-workflow is inline, and was judged with its caller, or was published until a moment ago.
  return savedOver ? { ...versionOf(row, savedOver), isDraft: false } : undefined;
}
