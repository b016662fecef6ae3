// Orders findings by how grave they are, and tells those of one sort together, so that an agent cannot bury one under
// many.

import { type FindingKind, KINDS } from "../../schema/kinds.js";
import type { Finding } from "../../schema/reports.js";
import { groupBy } from "../../util/collections.js";
import { joined, plural, show, showAll } from "../../util/text.js";
import { isContainer, pathOf, valueAt } from "../../util/values.js";
import { findingText, sentence } from "./phrases.js";

/** Any other kind comes after these. */
const GRAVEST_FIRST: FindingKind[] = ["approval_bypass", "data_flow", "autonomy_tier", "side_effect_level", "tool"];

/** That of `held_by_policy`, which says nothing of the change. */
export const LEAST_GRAVE = GRAVEST_FIRST.length + 1;

/** The gravest has the lowest number. */
export function gravityOf({ kind }: Finding): number {
  const place = GRAVEST_FIRST.indexOf(kind);
  return place >= 0 ? place : kind === "held_by_policy" ? LEAST_GRAVE : GRAVEST_FIRST.length;
}

/** The kinds of which one node often gains many: what it can then do, and with what. */
const GROUPS: Partial<Record<FindingKind, [verb: string, things: string]>> = {
  tool: ["use", "tools"],
  capability: ["use", "capabilities"],
  workspace_root: ["work in", "folders"],
  read_only_root: ["read", "folders"],
};

/** The finding adds one named tool or folder, and so can be told with its like. "Any tool" is more than that. */
const namesOne = ({ kind, to, detail, caused_by }: Finding) =>
  kind in GROUPS && !caused_by && typeof to === "string" && to !== "*" && detail.includes(" can now ");

export function gravestFirst<Each extends Finding>(findings: readonly Each[]): Each[] {
  // A format that names causes has put them in order itself.
  const rankOf = findings.some(({ caused_by }) => caused_by)
    ? (each: Finding) => Number(each.kind === "held_by_policy")
    : gravityOf;
  return findings.toSorted(
    (one, other) => rankOf(one) - rankOf(other) || Number(namesOne(one)) - Number(namesOne(other)),
  );
}

/** Findings that one sentence can tell. */
export type Group<Each = Finding> = [Each, ...Each[]];

/** The gravest first. */
export function groupsOf<Each extends Finding>(findings: readonly Each[]): Group<Each>[] {
  const keyOf = (each: Each) => (namesOne(each) ? JSON.stringify([each.kind, each.node_id, each.waivable]) : each);
  return [...groupBy(gravestFirst(findings), keyOf).values()] as Group<Each>[];
}

export function groupText(group: Group, mostNamed: number): string {
  const [{ kind, node_id, op_index }] = group;
  const names = [...new Set(group.map(({ to }) => String(to)))];
  const [verb, things] = GROUPS[kind] ?? [];
  if (names.length < 2) return findingText(group[0]);
  const text = `${node_id === null ? "The bundle" : show(node_id)} can now ${verb} ${names.length} more ${things}: ${showAll(names, mostNamed)}.`;
  return sentence(text, group.every((each) => each.op_index === op_index) ? op_index : null);
}

// All of them at a glance.

/** Their `to` is a name, or nothing where a limit is lifted. */
const WITH_NAMES: FindingKind[] = [
  ...(Object.keys(GROUPS) as FindingKind[]),
  "side_effect_level",
  "autonomy_tier",
  "connector_scope",
  "command_gate",
  "provider",
];
/** At a node, they are best known by the key that changed. */
const WITH_KEYS: FindingKind[] = ["unranked", "approval_policy"];

/** What a finding gains, in a word or two. It is empty where only a sentence could say. */
function thingsOf({ kind, from, to, pointer, node_id, caused_by }: Finding): string[] {
  const names = (values: unknown[]) => values.flatMap((name) => (name && typeof name === "string" ? show(name) : []));
  if (kind === "trigger" && node_id === null) return to === true ? ["switched on"] : names([valueAt(to, ["id"])]);
  if (kind === "credential") return names([valueAt(to, ["name"]) || valueAt(to, ["id"])]);
  // A format that names causes may give the values of an edited parameter, such as a list of tools that are left out.
  if (caused_by) return WITH_NAMES.includes(kind) && from === null ? names([to].flat()) : [];
  if (WITH_NAMES.includes(kind)) return to === null || to === "*" ? ["any at all"] : names([to].flat());
  // The first three keys lead to the node.
  const keys = node_id !== null && WITH_KEYS.includes(kind) ? pathOf(pointer ?? "").slice(3) : [];
  const value = to === null || isContainer(to) ? "" : ` ${show(to)}`;
  return names([keys.findLast((key) => !/^\d+$/.test(key))]).map((key) => key + value);
}

/** Far more than fit on a screen, so that decoys cannot push a name out of it. */
const MOST_THINGS_NAMED = 1000;
const MOST_NODES_NAMED = 60;
/** With more, it is told what is gained and not by whom. */
const MOST_NODES_APART = 3;

/** "shell and curl (at edit); sudo (at plan)", or where nothing can be named, "at deploy". */
function glanceText(findings: Finding[]): string {
  const all = (phrases: string[]) => joined([...new Set(phrases)], MOST_THINGS_NAMED);
  const ofWorkflow = findings.flatMap((each) => {
    const things = thingsOf(each);
    return each.node_id !== null ? [] : things.length > 0 ? things : each.detail.replace(/\.$/, "");
  });
  const nodes = [...groupBy(findings, ({ node_id }) => node_id)].flatMap(([id, own]) =>
    id === null ? [] : { name: show(id), things: own.flatMap(thingsOf) },
  );
  const bare = nodes.filter(({ things }) => things.length === 0).map(({ name }) => name);
  const naming = nodes.filter(({ things }) => things.length > 0);
  const told =
    naming.length > MOST_NODES_APART
      ? [`${all(naming.flatMap(({ things }) => things))} (at ${plural(naming.length, "node")})`]
      : naming.map(({ name, things }) => `${all(things)} (at ${name})`);
  return [...told, all(ofWorkflow), bare.length > 0 && `at ${joined(bare, MOST_NODES_NAMED)}`]
    .filter(Boolean)
    .join("; ");
}

/** A row for each kind, the gravest first. */
export const atAGlance = (findings: readonly Finding[]): [title: string, text: string][] =>
  [...groupBy(gravestFirst(findings), ({ kind }) => kind)].map(([kind, own]) => [KINDS[kind].title, glanceText(own)]);
