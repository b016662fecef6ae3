// A workflow as n8n keeps it, in its database and in its API's answers. `adopt` and the hook must make the same
// document of it, or the first publishing after an adoption would look like a change.

import type { N8nWorkflow } from "../schema/document.js";

export type Graph = Pick<N8nWorkflow, "nodes" | "connections">;

export type Settings = N8nWorkflow["settings"];

/** Its own graph is the draft. The name and the settings have no versions, and hold for what is published too. */
export interface WorkflowRow extends Graph {
  id: string;
  name: string;
  settings: Settings;
  /** The draft's. */
  versionId: string;
  /** Null unless it is published. */
  activeVersionId: string | null;
  activeVersion?: Graph | null;
  isArchived?: boolean;
  updatedAt: Date;
}

/** One version of a workflow, as patchgate is told of it. */
export interface Version {
  /** Its id in the store. */
  workflow: string;
  document: N8nWorkflow;
}

export const idInStore = (id: string): string => `n8n-${id}`;

type Unversioned = Pick<WorkflowRow, "id" | "name" | "settings" | "activeVersionId">;

export const versionOf = ({ id, name, settings, activeVersionId }: Unversioned, graph: Graph): Version => ({
  workflow: idInStore(id),
  document: { name, nodes: graph.nodes, connections: graph.connections, settings, active: activeVersionId !== null },
});
