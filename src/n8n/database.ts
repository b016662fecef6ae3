// The little that the hook uses of n8n's database, which n8n hands to each hook as a TypeORM repository.

import type { Graph, Settings, WorkflowRow } from "./workflows.js";

/** Every graph that was ever saved. */
const HISTORY = "WorkflowHistory";

interface SavedGraph extends Graph {
  workflowPublishHistory: unknown[];
}

export interface Repository {
  target: unknown;
  findOne(query: object): Promise<WorkflowRow | null>;
  update(id: string, fields: Partial<WorkflowRow>): Promise<unknown>;
  manager: {
    find(entity: typeof HISTORY, query: object): Promise<SavedGraph[]>;
    connection: { subscribers: object[] };
  };
}

const columns = (...names: (keyof WorkflowRow)[]) => Object.fromEntries(names.map((name) => [name, true]));

const WITHOUT_GRAPH = columns("id", "name", "settings", "versionId", "activeVersionId", "isArchived", "updatedAt");

export class Database {
  readonly #workflows: Repository;

  constructor(workflows: Repository) {
    this.#workflows = workflows;
  }

  /** It is quick, however large the workflow is. */
  summary(id: string): Promise<Omit<WorkflowRow, keyof Graph> | null> {
    return this.#workflows.findOne({ where: { id }, select: WITHOUT_GRAPH });
  }

  /** With its draft and its published graph. */
  workflow(id: string): Promise<WorkflowRow | null> {
    return this.#workflows.findOne({ where: { id }, relations: ["activeVersion"] });
  }

  async graph(workflowId: string, versionId: string): Promise<Graph | undefined> {
    return (await this.#workflows.manager.find(HISTORY, { where: { workflowId, versionId } }))[0];
  }

  /** Those of the latest graphs that were never published. */
  async recentDrafts(workflowId: string, take: number): Promise<Graph[]> {
    const query = { where: { workflowId }, order: { createdAt: "DESC" }, take, relations: ["workflowPublishHistory"] };
    const latest = await this.#workflows.manager.find(HISTORY, query);
    return latest.filter(({ workflowPublishHistory }) => workflowPublishHistory.length === 0);
  }

  /** The row is a save's answer, so it is told too. It keeps its time, since this write is a part of that save. */
  async writeSettings(row: WorkflowRow, settings: Settings): Promise<void> {
    await this.#workflows.update(row.id, { settings, updatedAt: row.updatedAt });
    row.settings = settings;
  }

  /** Whether it lacks a table, a column or a relation that is read here. */
  async hasOtherShape(): Promise<boolean> {
    const reads = [this.summary(""), this.workflow(""), this.graph("", ""), this.recentDrafts("", 1)];
    const outcomes = await Promise.allSettled(reads);
    return outcomes.some((each) => each.status === "rejected" && /^Entity\w+NotFoundError$/.test(each.reason?.name));
  }

  /** Makes every write fail that would publish a workflow or set its settings, whichever hooks n8n fires. */
  forbidPublishing(error: Error): void {
    this.#workflows.manager.connection.subscribers.push({
      listenTo: () => this.#workflows.target,
      beforeUpdate({ entity }: { entity?: Partial<WorkflowRow> & { active?: boolean } }) {
        if (entity?.active || entity?.activeVersionId || entity?.settings) throw error;
      },
    });
  }
}
