// A stand-in for n8n 2.41, which loads the built hook and calls it in n8n's order, with n8n's arguments.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { setImmediate as tick } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { expect, onTestFinished, vi } from "vitest";
import { node, request, workflow } from "./n8n.js";
import { scratch } from "./processes.js";

export const OWNER = "owner@example.test";
export const API_KEY = "key-to-n8n";
export const FIRED = [
  "n8n.ready",
  "workflow.update",
  "workflow.afterUpdate",
  "workflow.activate",
  "workflow.preExecute",
];

/** A webhook that posts to this path. Another path is a widening, and a note is harmless. */
export const posting = (path, more = {}, name = "Step") => ({
  ...workflow("Orders", [
    node("Web", "webhook@2.1", { path: "orders" }),
    request(name, `https://shop.example.test/${path}`, { method: "POST" }, more),
  ]),
  settings: { callerPolicy: "none" },
});

const graphOf = ({ nodes, connections }) => structuredClone({ nodes, connections });

/** As n8n's own does, it fills in defaults in the nodes that it is given, and refuses a type that is not installed. */
class Workflow {
  constructor({ id, name, settings, nodes, connections, nodeTypes }) {
    Object.assign(this, { id, name, settings, nodeTypes, nodes: {}, connectionsBySourceNode: connections });
    for (const each of nodes) {
      each.parameters = { ...nodeTypes.defaultsOf(each.type), ...each.parameters };
      this.nodes[each.name] = each;
    }
  }
}

const nodeTypes = {
  defaultsOf(type) {
    if (type.includes("uninstalled")) throw new Error(`Unrecognized node type: ${type}`);
    return { options: {}, ...(type.endsWith("httpRequest") && { authentication: "none", sendBody: false }) };
  },
};

export class Instance {
  rows = new Map();
  history = [];
  /** What the hook has read from the database. */
  queries = [];
  log = [];
  /** Called where n8n has let a publishing through, and has not yet recorded it. */
  beforeRecording = async () => {};
  #subscribers = [];
  #hooks = new Map();

  repository = {
    target: "WorkflowEntity",
    findOne: async ({ where, select, relations }) => {
      this.queries.push(select ? "summary" : "workflow");
      await tick();
      const row = structuredClone(this.rows.get(where.id));
      if (!row) return null;
      if (relations?.includes("activeVersion")) row.activeVersion = this.published(row.id) ?? null;
      return select ? Object.fromEntries(Object.keys(select).map((key) => [key, row[key]])) : row;
    },
    update: async (id, entity) => {
      for (const subscriber of this.#subscribers) subscriber.beforeUpdate({ entity });
      await tick();
      Object.assign(this.rows.get(id), { updatedAt: new Date() }, structuredClone(entity));
    },
    manager: {
      connection: { subscribers: this.#subscribers },
      find: async (_entity, { where, take }) => {
        this.queries.push("history");
        const found = this.history.filter((each) => Object.entries(where).every(([key, value]) => each[key] === value));
        return structuredClone(found.reverse().slice(0, take));
      },
    },
  };

  /**
   * Loads a copy of the hook, which can find no other file, and waits for its line in the log.
   * A worker with no health checks never says that it is ready.
   */
  async start({ url, token, env = {}, version = "2.41.1", fired = FIRED, earlierHook, saysReady = true }) {
    const home = scratch({
      "hook.cjs": readFileSync("dist/n8n-hook.cjs"),
      "other.cjs": "",
      token: token ?? "",
      "n8n/package.json": { name: "n8n", version },
      "n8n/dist/external-hooks.js": "module.exports = (file) => require(file);",
      "n8n/dist/workflows/service.js": fired.map((name) => `hooks.run('${name}');`).join("\n"),
    });
    const files = [earlierHook && "other.cjs", "hook.cjs"].filter(Boolean).map(home.path);
    const variables = {
      EXTERNAL_HOOK_FILES: files.join(":"),
      PATCHGATE_URL: url,
      PATCHGATE_TOKEN_FILE: home.path("token"),
    };
    const logging = vi.spyOn(console, "error").mockImplementation((line) => this.log.push(line));
    onTestFinished(() => logging.mockRestore());
    const outer = process.env;
    process.env = { ...variables, ...env };
    const hook = createRequire(import.meta.url)(home.path("n8n/dist/external-hooks.js"))(files.at(-1));
    process.env = outer;
    for (const [resource, operations] of [earlierHook ?? {}, hook].flatMap(Object.entries)) {
      for (const [operation, functions] of Object.entries(operations)) {
        const name = `${resource}.${operation}`;
        if (fired.includes(name)) this.#hooks.set(name, [...(this.#hooks.get(name) ?? []), ...functions]);
      }
    }
    if (!saysReady) return this;
    await this.#fire("n8n.ready");
    await expect.poll(() => this.log.join(), { interval: 5 }).toMatch(/guards|cannot|wrongly: \S+ is (a|confined)/);
    return Object.assign(this, { writeToken: (content) => home.write({ token: content }) });
  }

  async #fire(name, ...args) {
    for (const each of this.#hooks.get(name) ?? [])
      await each.apply({ dbCollections: { Workflow: this.repository } }, args);
  }

  #addVersion(workflowId, graph) {
    const versionId = randomUUID();
    this.history.push({ workflowId, versionId, ...graphOf(graph), workflowPublishHistory: [] });
    return versionId;
  }

  #version = (versionId) => this.history.find((each) => each.versionId === versionId);

  published(id) {
    const version = this.#version(this.rows.get(id).activeVersionId);
    return version && graphOf(version);
  }

  create(document) {
    const id = randomUUID();
    const versionId = this.#addVersion(id, document);
    const pinData = { Web: [{ json: { mail: "customer@example.test" } }] };
    this.rows.set(id, {
      id,
      ...structuredClone(document),
      pinData,
      versionId,
      activeVersionId: null,
      updatedAt: new Date(),
    });
    return id;
  }

  /** Gives the row that n8n answers with. With `publishes`, it is the API's `PUT`. */
  async save(id, changes, { publishes = false } = {}) {
    await tick();
    const was = structuredClone(this.rows.get(id));
    const fields = { ...structuredClone(changes), versionId: was.versionId };
    if (fields.settings) fields.settings = { ...was.settings, ...fields.settings };
    const changesSettings = fields.settings && !isDeepStrictEqual(fields.settings, was.settings);
    await this.#fire("workflow.update", fields, {}, { email: OWNER });
    if (fields.nodes && !isDeepStrictEqual(graphOf(fields), graphOf(was)))
      fields.versionId = this.#addVersion(id, fields);
    await this.repository.update(id, fields);
    const row = structuredClone(this.rows.get(id));
    await this.#fire("workflow.afterUpdate", row, {}, { email: OWNER });
    if (was.activeVersionId && (publishes || changesSettings)) {
      await this.publish(id, publishes ? fields.versionId : was.activeVersionId);
    }
    return row;
  }

  async publish(id, versionId = this.rows.get(id).versionId) {
    await tick();
    const version = this.#version(versionId);
    const graph = graphOf(version);
    new Workflow({ ...graph, nodeTypes });
    const candidate = { ...structuredClone(this.rows.get(id)), ...graph, active: true, activeVersionId: versionId };
    await this.#fire("workflow.activate", candidate, {}, { email: OWNER });
    await this.beforeRecording();
    await this.repository.update(id, { active: true, activeVersionId: versionId, updatedAt: candidate.updatedAt });
    version.workflowPublishHistory.push({ event: "activated" });
  }

  /** By default, of the draft. It resolves if the run may begin. */
  async run(id, mode, graph = this.rows.get(id), source?) {
    const { name, settings } = this.rows.get(id) ?? {};
    await this.#fire(
      "workflow.preExecute",
      new Workflow({ id, name, settings, ...graphOf(graph), nodeTypes }),
      mode,
      {},
      source,
    );
  }

  /** Its public API, on loopback and in pages of two. `answerWith` may answer in its place. */
  async serveApi(answerWith?) {
    const server = createServer(({ url, headers }, response) => {
      const { pathname, searchParams } = new URL(url, "http://n8n");
      const offset = Number(searchParams.get("cursor"));
      const rows = [...this.rows.values()].filter(
        (row) => row.activeVersionId || searchParams.get("active") !== "true",
      );
      const page = {
        data: rows.slice(offset, offset + 2).map((row) => ({ activeVersion: this.published(row.id), ...row })),
        nextCursor: offset + 2 < rows.length ? String(offset + 2) : null,
      };
      const status = pathname !== "/api/v1/workflows" ? 404 : headers["x-n8n-api-key"] === API_KEY ? 200 : 401;
      if (answerWith) answerWith(undefined, response, page);
      else
        response
          .writeHead(status, { "content-type": "application/json" })
          .end(JSON.stringify(status === 200 ? page : {}));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  }
}

/** The error with which n8n stops the action. */
export const stopped = (action) =>
  action.then(
    () => expect.unreachable("It went through."),
    (error) => error,
  );

/** An n8n whose hook asks the site's service, through a proxy if `url` names one. */
export async function guarded(site, options = {}) {
  const n8n = await new Instance().start({ url: site.replicas[0].url, token: site.agent.token, ...options });
  const proposals = (id, status = "") =>
    site.reviewer.list(`/v1/proposals?workflow=n8n-${id}${status && `&status=${status}`}`);
  const pending = (id) => proposals(id, "pending");
  const approve = async (id) =>
    expect((await site.reviewer.approve((await pending(id))[0])).json.status).toBe("applied");
  async function live(document = posting("first")) {
    const id = n8n.create(document);
    await stopped(n8n.publish(id));
    await approve(id);
    await n8n.publish(id);
    return id;
  }
  return { n8n, proposals, pending, approve, live };
}
