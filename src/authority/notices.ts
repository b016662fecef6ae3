import { canonical } from "../json/canonical.js";
import { managesItsWorktree } from "../model/asks.js";
import { changedKeys } from "../model/defaults.js";
import type { NodeModel } from "../model/node.js";
import { changedFields } from "../patch/diff.js";
import type { Node } from "../schema/graph.js";
import type { NoticeKind } from "../schema/kinds.js";
import { CATCHUP_MODES, rank } from "../schema/orders.js";
import { SHAPES } from "../schema/shapes.js";
import { keysOfBoth } from "../support/order.js";
import { type Path, valueAt } from "../support/pointer.js";
import { member } from "../support/values.js";
import { show } from "../support/words.js";
import type { Change } from "./change.js";
import { type Named, type Notice, named, withWholeIds } from "./gain.js";
import { graphNotices } from "./graph-notices.js";

/** What a change to each field of a node is. A new field of the format does not compile until it has a row. */
const NODE_FIELDS: Record<keyof Node, "text" | "behavior" | "judged elsewhere"> = {
  prompt: "text",
  system: "text",
  task_label: "text",
  done_sentinel: "behavior",
  auto_compact: "behavior",
  output_visibility: "behavior",
  context_policy: "behavior",
  retry_policy: "behavior",
  input_contract: "behavior",
  output_contract: "behavior",
  branch_semantics: "behavior",
  map_policy: "behavior",
  join_policy: "behavior",
  reduce_policy: "behavior",
  escalation_policy: "behavior",
  exit_when_verified: "behavior",
  id: "judged elsewhere",
  kind: "judged elsewhere",
  mode: "judged elsewhere",
  tools: "judged elsewhere",
  model_policy: "judged elsewhere",
  capability_policy: "judged elsewhere",
  approval_policy: "judged elsewhere",
  verify: "judged elsewhere",
  metadata: "judged elsewhere",
};

const SPEND_CAPS = ["max_tokens", "max_iterations", "max_nudges"];
const PACKAGE_FIELDS = [
  "schema_version",
  "entrypoint",
  "transitive_modules",
  "stdlib_version",
  "harn_version",
  "provider_catalog_hash",
  "sbom",
  "parent_trust_record_id",
  "execution_artifact",
];

export const noticesOf = (change: Change): Notice[] => [
  ...change.kept.flatMap(({ was, is }) => nodeNotices(was, is)),
  ...change.added.flatMap(newNodeNotices),
  ...capsuleNotices(change),
  ...labelNotices(change),
  ...bundleNotices(change),
  ...graphNotices(change),
];

function noticeOf(kind: NoticeKind, subject: Named, path: Path, from: unknown, to: unknown, node?: string): Notice {
  const { name, ids } = subject;
  const values =
    kind === "text" || typeof (to ?? from) === "object" ? "" : ` from ${show(from ?? null)} to ${show(to ?? null)}`;
  const detail = kind === "text" && from == null ? `The ${name} is new.` : `The ${name} changed${values}.`;
  return { kind, detail, path, node, from, to, what: withWholeIds([name, to ?? null], ids) };
}

function fieldNotice(kind: NoticeKind, was: Node, is: NodeModel, ...field: string[]): Notice {
  const from = valueAt(was, field);
  const to = valueAt(is.spec, field);
  // The fingerprint has the id of a notice's node already.
  return noticeOf(kind, named(`${field.at(-1)} of ${show(is.id)}`), [...is.path, ...field], from, to, is.id);
}

const wentUp = (from: unknown, to: unknown) => from != null && (to == null || Number(to) > Number(from));

const mayBeNotice = (field: string) =>
  field === "model_policy" || field === "tools" || member(NODE_FIELDS, field) !== "judged elsewhere";

function nodeNotices(was: NodeModel, is: NodeModel): Notice[] {
  return changedFields(was, is, mayBeNotice).flatMap((field): Notice[] => {
    if (field === "model_policy") return modelNotices(was.spec, is);
    if (field === "tools") return descriptionNotices(was, is);
    const [from, to] = [was, is].map(({ spec }) => spec.retry_policy?.max_attempts || 1);
    if (field === "retry_policy" && wentUp(from, to)) return [fieldNotice("spend", was.spec, is, field)];
    const kind = member(NODE_FIELDS, field);
    return kind === "text" || kind === "behavior" ? [fieldNotice(kind, was.spec, is, field)] : [];
  });
}

function modelNotices(was: Node, is: NodeModel): Notice[] {
  const [before = {}, after = {}] = [was.model_policy, is.spec.model_policy];
  const kindOf = (key: string): NoticeKind | undefined => {
    if (!SHAPES.model.fields.has(key)) return undefined;
    if (SPEND_CAPS.includes(key)) return wentUp(member(before, key), member(after, key)) ? "spend" : undefined;
    if (key !== "stop_after_successful_tools") return key === "iteration_budget" ? "spend" : "model";
    const stops = new Set(after.stop_after_successful_tools);
    return before.stop_after_successful_tools?.some((tool) => !stops.has(tool)) ? "spend" : undefined;
  };
  return changedKeys(before, after, SHAPES.model).flatMap((key) => {
    const kind = kindOf(key);
    return kind ? fieldNotice(kind, was, is, "model_policy", key) : [];
  });
}

/** A model reads a tool's description as it reads a prompt. */
function descriptionNotices(was: NodeModel, is: NodeModel): Notice[] {
  const earlier = new Map(was.tools.list.map(({ name, object }) => [name, object.description]));
  return is.tools.list.flatMap(({ name, path, object: { description } }) => {
    if (!earlier.has(name) || canonical(earlier.get(name)) === canonical(description)) return [];
    const subject = named(`description of ${show(name)} on ${show(is.id)}`, name);
    return noticeOf("text", subject, [...is.path, ...path, "description"], earlier.get(name), description, is.id);
  });
}

const newNodeNotices = (node: NodeModel): Notice[] => [
  ...(["prompt", "system"] as const).flatMap((field) => (node.spec[field] ? fieldNotice("text", {}, node, field) : [])),
  ...modelNotices({}, node).filter(({ kind }) => kind === "model"),
];

function capsuleNotices({ before, after }: Change): Notice[] {
  const was = before.spec.prompt_capsules;
  const is = after.spec.prompt_capsules;
  return (was === is ? [] : keysOfBoth(was, is)).flatMap((id) => {
    const old = member(was, id);
    const capsule = member(is, id);
    // A capsule that comes or goes is told by what it says, not by where it is attached.
    const matters = (key: string) => SHAPES.capsule.fields.has(key) && (Boolean(old && capsule) || !key.endsWith("id"));
    return changedKeys(old, capsule, SHAPES.capsule, matters).map((key) => {
      const subject = named(`${key} of the capsule ${show(id)}`, id);
      const path = ["prompt_capsules", id, key];
      return noticeOf("text", subject, path, member(old, key), member(capsule, key), (capsule ?? old)?.node_id);
    });
  });
}

function labelNotices(change: Change): Notice[] {
  const { before, after } = change;
  if (before.edges === after.edges) return [];
  const routes = change.routes();
  const notices = [] as Notice[];
  for (const link of after.graph.links) {
    const old = link.from && routes.earlierLink(link);
    if (!link.from || !old) continue;
    const from = before.edges[old.position]?.label ?? null;
    const to = after.edges[link.position]?.label ?? null;
    if (from === to) continue;
    const ends = [link.from.id, link.to.id];
    const subject = named(`label of the edge from ${ends.map(show).join(" to ")}`, ...ends);
    notices.push(noticeOf("text", subject, ["workflow", "edges", link.position, "label"], from, to));
  }
  return notices;
}

function bundleNotices({ before: { spec: before }, after: { spec: after } }: Change): Notice[] {
  const notices: Notice[] = [];
  const watch = (path: string[], fallback: unknown, kindOf: (from: unknown, to: unknown) => NoticeKind | false) => {
    if (before.policy === after.policy && before.environment === after.environment) return;
    const [from, to] = [before, after].map((bundle) =>
      valueAt(bundle, path) === undefined ? fallback : valueAt(bundle, path),
    );
    const kind = from !== to && kindOf(from, to);
    if (kind) notices.push(noticeOf(kind, named(`bundle's ${path.slice(1).join(".")}`), path, from, to));
  };
  watch(["policy", "retry", "max_attempts"], 1, (from, to) => wentUp(from, to) && "spend");
  watch(["policy", "retry", "backoff"], "none", () => "behavior");
  watch(
    ["policy", "catchup", "mode"],
    "latest",
    (from, to) => rank(CATCHUP_MODES, to) > rank(CATCHUP_MODES, from) && "spend",
  );
  watch(["policy", "catchup", "max_events"], 1, (from, to) => wentUp(from, to) && "spend");
  watch(["environment", "worktree_policy"], "host_managed", () => managesItsWorktree(before) && "behavior");

  for (const key of changedKeys(before, after, SHAPES.bundle, (field) => PACKAGE_FIELDS.includes(field))) {
    notices.push(noticeOf("package", named(`package's ${key}`), [key], member(before, key), member(after, key)));
  }
  return notices;
}
