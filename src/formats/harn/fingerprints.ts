// Users keep fingerprints in their configs, as waivers, so whatever goes into one may never change. Some hold a phrase,
// or a value in an older form. All of those are in this file, which uses none of the code that words sentences.

import type { Passes } from "../../graph/passes.js";
import { sortedUnique } from "../../util/collections.js";
import { sha256 } from "../../util/json/print.js";
import { memoized } from "../../util/limits.js";
import type { Path } from "../../util/values.js";
import type { Policies } from "./model/effective-policy.js";
import { annotationEntries, type NodeModel } from "./model/node.js";
import { normalForm, SHAPES, type Shape, type TextChange } from "./model/shapes.js";
import { definitionTexts, TERM_KEYS, type ToolPolicy } from "./model/tools.js";

const LONGEST_ID = 100;
const PLAIN_ID = /^[\p{L}\p{M}\p{N}_*./:@~+-]+$/u;
const SPELT_OUT = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\u115f\u1160\u3164\uffa0]|(?<=##)\[/gu;

/** An id as sentences showed it when these phrases were released. It is a copy, so that `show` may change. */
function frozen(id: string | undefined): string {
  if (id === undefined) return "nothing";
  const short = id.length > LONGEST_ID ? `${id.slice(0, LONGEST_ID - 1).replace(/[\ud800-\udbff]$/, "")}…` : id;
  return (PLAIN_ID.test(short) ? short : JSON.stringify(short)).replace(SPELT_OUT, (char) => {
    const hex = (char.codePointAt(0) ?? 0).toString(16);
    return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex.padStart(4, "0")}`;
  });
}

/** Two long ids may be cut to the same text, so then they are added whole. */
const withWholeIds = (identity: unknown[], ...ids: string[]): unknown[] =>
  ids.some(({ length }) => length > LONGEST_ID) ? [...identity, ids] : identity;

/** Every phrase that is part of an identity. A new rule needs none: its identity can be plain data. */
export const FROZEN = {
  afterTheApproval: "after the approval",
  anApprovalRule: "an approval rule",
  beyondTheCeiling: "beyond the ceiling",
  fallsThrough: "falls through",
  intoAJoin: "into a join",
  noRootInCommon: "no root in common",
  onlyReads: "only reads",
  takesAnEntry: "takes an entry",
  throughAGate: "through a gate",

  authLevel: (tool: string, to: unknown) => withWholeIds([`the auth_level of ${frozen(tool)}`, to], tool),
  backend: (name: string, to: unknown) => withWholeIds([`the backend ${frozen(name)}`, to], name),
  bundleSetting: (keys: string[], to: unknown) => [`bundle's ${keys.slice(1).join(".")}`, to],
  capsuleField: (capsule: string, key: string, to: unknown) =>
    withWholeIds([`${key} of the capsule ${frozen(capsule)}`, to], capsule),
  capsuleKey: (capsule: string, keys: Path, to: unknown) =>
    withWholeIds([` of the capsule ${frozen(capsule)}`, keys, to], capsule),
  connectorKey: (id: string | undefined, keys: Path, to: unknown) =>
    withWholeIds([` of the connector ${frozen(id)}`, keys, to], id ?? ""),
  edgeLabel: (ends: string[], to: unknown) =>
    withWholeIds([`label of the edge from ${ends.map(frozen).join(" to ")}`, to], ...ends),
  nodeField: (node: string, keys: string[], to: unknown) => [`${keys.at(-1)} of ${frozen(node)}`, to],
  packageField: (key: string, to: unknown) => [`package's ${key}`, to],
  toolDescription: (node: string, tool: string, to: unknown) =>
    withWholeIds([`description of ${frozen(tool)} on ${frozen(node)}`, to], tool),
  toolPolicyEntry: (tool: string, extras: unknown) =>
    withWholeIds([`the tool_policy entry of ${frozen(tool)}`, extras], tool),
};

/** A tool's definition as released identities have it, with the descriptions of its parameters. */
export const definitionsAsWritten = ({ tools }: NodeModel, tool: string): string[] =>
  definitionTexts(tools.covering(tool).map(({ object }) => object));

/** The same, with its `tool_annotations` entries. */
export const wholeDefinitionAsWritten = (node: NodeModel, tool: string): string[] => [
  ...definitionsAsWritten(node, tool),
  ...annotationEntries(node.policy, tool),
];

const RELEASED_SANDBOX: Shape = {
  is: "shape",
  fields: new Map([...SHAPES.processSandbox.fields].filter(([, { layout }]) => layout < 6)),
};

/** A `process_sandbox` as released identities have it, from before its newer fields were known. */
const sandboxAsReleased = (sandbox: object): string => normalForm(sandbox, RELEASED_SANDBOX);

/** All that a tool's own `tool_policy` entry says. Released identities call an unreadable one a grant. */
export function entryAsReleased(policy: ToolPolicy, tool: string): unknown[] {
  const { stance, extras } = policy.entries.get(tool) ?? {};
  return [stance === "unreadable" ? "grant" : stance, extras, TERM_KEYS.map((term) => policy.termValues([tool], term))];
}

// Thousands of gains may share one large set of passes, or one long list of outcomes.
export const hashOfPasses = memoized((passes: Passes) =>
  sha256(sortedUnique([...passes].map(({ name }) => name)).join()),
);

export function releasedTextOf(gain: TextChange & { field: string }, owners: (Policies | undefined)[]) {
  if (gain.field !== "capability_policy.process_sandbox" || gain.to === undefined) return gain.to;
  const written = owners.map((owner) => owner?.capability_policy?.process_sandbox);
  const sandbox = written.find((each) => normalForm(each, SHAPES.processSandbox) === gain.to);
  return sandbox ? sandboxAsReleased(sandbox) : gain.to;
}
