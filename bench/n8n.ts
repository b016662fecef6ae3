import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_SETTINGS } from "../src/formats/settings.js";
import { answerTo } from "../src/server/operations.js";
import { flat, interleaved, median, printTable, timePerRun } from "./measure.js";

type Json = Record<string, unknown>;

const range = (length: number) => Array.from({ length }, (_, index) => index);

class Builder {
  readonly nodes: Json[] = [];
  readonly connections: Record<string, Record<string, Json[][]>> = {};

  /** Adds a node after another, and gives its name. An `ai_*` connection points the other way. */
  add(name: string, kind: string, parameters: Json, from?: string, by = "main"): string {
    const [type = "", version] = kind.split("@");
    const full = type.startsWith("ai.") ? `@n8n/n8n-nodes-langchain.${type.slice(3)}` : `n8n-nodes-base.${type}`;
    this.nodes.push({ name, type: full, typeVersion: Number(version ?? 1), parameters });
    if (from !== undefined) this.link(by === "main" ? from : name, by === "main" ? name : from, by);
    return name;
  }

  link(from: string, to: string, by = "main"): void {
    this.connections[from] ??= {};
    this.connections[from][by] ??= [[]];
    this.connections[from][by][0]?.push({ node: to, type: by, index: 0 });
  }

  set = (name: string, field: string, value: string, from: string) =>
    this.add(
      name,
      "set@3.4",
      { assignments: { assignments: [{ name: field, value }] }, includeOtherFields: true },
      from,
    );
  test = (name: string, leftValue: string, from: string) =>
    this.add(
      name,
      "if@2.2",
      { conditions: { conditions: [{ leftValue, operator: { type: "boolean", operation: "true" } }] } },
      from,
    );
  post = (name: string, channelId: string, from: string, more: Json = {}) =>
    this.add(name, "slack@2.3", { select: "channel", channelId, text: `=${name}: {{ $json.text }}`, ...more }, from);
  start = (name = "start") => this.add(name, "webhook@2.1", { path: name });
}

/** Builds the earlier or the later version, with about so many nodes. */
type Shape = (workflow: Builder, size: number, isLater: boolean) => void;

/** Ask, test, act and pass on, again and again. */
function approvals(workflow: Builder, size: number, { prefix = "", config = "C", skips = false }) {
  let last = workflow.set(`${prefix}config`, "channel", config, workflow.start());
  for (const at of range(size / 4)) {
    const first = last;
    last = workflow.post(`${prefix}ask ${at}`, `lead ${at}`, last, { operation: "sendAndWait" });
    last = workflow.test(`${prefix}test ${at}`, "={{ $json.data.approved }}", last);
    last = workflow.post(`${prefix}act ${at}`, `={{ $('${prefix}config').first().json.channel }}-${at}`, last);
    if (skips && at % 10 === 0) workflow.link(first, last);
    last = workflow.set(`${prefix}note ${at}`, "done", String(at), last);
  }
}

function guards(workflow: Builder, size: number, from: string, field = "ok") {
  let last = from;
  for (const at of range(size / 2)) {
    last = workflow.test(`test ${at}`, `={{ $json.${field} }}`, last);
    workflow.post(`act ${at}`, "={{ $json.channel }}", last);
  }
}

/** About 40 characters a line. */
const linesOf = (count: number) =>
  range(count)
    .map((at) => `const value${at} = String($json.field${at}).trim();`)
    .join("\n");

const SHAPES: Record<string, Shape> = {
  "a chain of approvals, all renamed": (workflow, size, isLater) =>
    approvals(workflow, size, { prefix: isLater ? "new " : "" }),
  "the same, with every action steered": (workflow, size, isLater) =>
    approvals(workflow, size, { config: isLater ? "D" : "C" }),
  "the same, with a tenth bypassed": (workflow, size, isLater) => approvals(workflow, size, { skips: isLater }),
  "a chain of guards, with a node added ahead": (workflow, size, isLater) =>
    guards(workflow, size, isLater ? workflow.set("new", "other", "1", workflow.start()) : workflow.start()),
  "the same, with every guard changed": (workflow, size, isLater) =>
    guards(workflow, size, workflow.start(), isLater ? "other" : "ok"),
  "an agent that gains as many tools as it had": (workflow, size, isLater) => {
    const agent = workflow.add("agent", "ai.agent@3", {}, workflow.start());
    for (const at of range(isLater ? size : size / 2)) {
      workflow.add(`tool ${at}`, "httpRequestTool@4.4", { url: `https://host${at}.example.test/` }, agent, "ai_tool");
    }
  },
  "many triggers, and a twin behind each": (workflow, size, isLater) => {
    for (const at of range(size / 3)) {
      const start = workflow.start(`start ${at}`);
      workflow.post(`act ${at}`, "C", start);
      if (isLater) workflow.post(`twin ${at}`, "C", start);
    }
  },
  "one script, of that many lines": (workflow, size, isLater) => {
    const jsCode = `${linesOf(size)}\nreturn [{ json: { channel: value0, text: ${isLater ? "value1" : "value2"} } }];`;
    workflow.post("act", "={{ $json.channel }}", workflow.add("script", "code@2", { jsCode }, workflow.start()));
  },
};

const SIZES = [300, 3000];

function comparer(before: unknown, after: unknown): () => void {
  const body = Buffer.from(JSON.stringify({ before, after }));
  return () => {
    const { parts, refusal } = answerTo({
      operation: "compareBundles",
      body,
      settings: DEFAULT_SETTINGS,
      format: "json",
    });
    if (refusal) throw new Error(refusal.detail);
    flat([...parts].join(""));
  };
}

function comparerOf(shape: Shape, size: number): () => void {
  const [before, after] = [false, true].map((isLater) => {
    const workflow = new Builder();
    shape(workflow, size, isLater);
    return { nodes: workflow.nodes, connections: workflow.connections };
  });
  return comparer(before, after);
}

/** The folder holds pairs of files, `NAME.before.json` and `NAME.after.json`. */
function realChanges(folder: string): void {
  const read = (name: string) => JSON.parse(readFileSync(join(folder, name), "utf8"));
  const names = readdirSync(folder).filter((name) => name.endsWith(".before.json"));
  const jobs = names.map((name) => comparer(read(name), read(name.replace(/before.json$/, "after.json"))));
  const [first, warm] = [0, 100].map((leastMs) => jobs.map((job) => timePerRun(job, leastMs))) as [number[], number[]];
  const rowOf = (title: string, times: number[]) => [title, median(times), Math.max(...times)];
  printTable(
    `${jobs.length} changes to n8n workflows`,
    ["Run", "Median, ms", "Slowest, ms"],
    [rowOf("The first", first), rowOf("Warm", warm)],
  );
}

export function n8n(): void {
  if (process.env.N8N_CHANGES) realChanges(process.env.N8N_CHANGES);
  const rows = Object.entries(SHAPES).map(([name, shape]) => {
    const [small = 0, large = 0] = interleaved(
      SIZES.map((size) => comparerOf(shape, size)),
      { rounds: 5 },
    );
    return [name, small, large, large / small];
  });
  printTable("n8n, from 300 to 3,000 nodes", ["Shape", "At 300, ms", "At 3,000, ms", "Growth"], rows);
}
