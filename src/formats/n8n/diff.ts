// What differs between two workflows, for a report to show. No rule reads it.

import { byAllFields } from "../../graph/graph.js";
import type { GraphDiff, HolderChange } from "../../schema/reports.js";
import { byCodePoint, difference, keysOfBoth, sortedUnique } from "../../util/collections.js";
import { editableCopy, recordKeyOrder, sameJson, sameMember, stringifyAsWritten } from "../../util/json/spelling.js";
import { isContainer, member, omit, type Path } from "../../util/values.js";
import type { Additions, EditedPart } from "../format.js";
import type { Comparison } from "./comparison.js";
import { edgeOf, requestedBy, stepsOf } from "./describe.js";
import type { Node } from "./model/node.js";
import { differencesOf, eitherOf, type Parameter } from "./model/parameters.js";
import { keyOfConnection, type Workflow } from "./model/workflow.js";
import { nounOf } from "./rules/wording.js";

/** A renamed node is also a removed and an added one, as in every format. */
export function graphDiff(comparison: Comparison): GraphDiff {
  const { before, after, renames } = comparison;
  const earlierNames = new Map([...renames].map(([from, to]) => [to, from]));
  const earlierName = (name: string) => earlierNames.get(name) ?? name;
  const [steps, earlierSteps] = [stepsOf(after), stepsOf(before)];
  const isRenamed = (name: string) => earlierNames.has(name);
  const { added, removed } = difference(before.written, after.written, keyOfConnection);
  const isChanged = (node: Node) => comparison.isEdited(node) || comparison.rewordingOf(node).length > 0;
  const namesOf = (nodes: Node[]) => sortedUnique(nodes.map(({ spec }) => spec.name));
  const settings = keysOfBoth(before.document.settings ?? {}, after.document.settings ?? {}).filter(
    (key) => !sameMember(before.document.settings ?? {}, after.document.settings ?? {}, key),
  );
  const top = ["active", "name"].filter((key) => !sameMember(before.document, after.document, key));
  return {
    added_nodes: namesOf(steps.filter(({ name }) => !before.byName.has(name) || isRenamed(name))),
    added_edges: added.map((each) => edgeOf(each, after)).sort(byAllFields),
    updated_nodes: namesOf(steps.filter((node) => before.byName.has(node.name) && isChanged(node))),
    updated_capsules: [],
    policy_fields_changed: [...top, ...settings.map((key) => `settings.${key}`)],
    removed_nodes: namesOf(earlierSteps.filter(({ name }) => !after.byName.has(name) || isRenamed(name))),
    renamed_nodes: steps
      .filter(({ name }) => isRenamed(name))
      .map(({ name }) => ({ from: earlierName(name), to: name }))
      .sort((one, other) => byCodePoint(one.from, other.from)),
    removed_edges: removed
      .map((each) => ({ ...edgeOf(each, before), from: earlierName(each.from), to: earlierName(each.to) }))
      .sort(byAllFields),
    removed_capsules: [],
  };
}

function gainedIn(workflow: Workflow, other: Workflow, change: HolderChange["change"]): HolderChange[] {
  return workflow.live.flatMap(({ name, tools }) =>
    tools
      .filter((tool) => !other.liveNode(name)?.tools.includes(tool))
      .map((tool) => ({ tool, node_id: name, change })),
  );
}

export const holderChanges = ({ before, after }: Comparison): HolderChange[] =>
  [...gainedIn(after, before, "gained"), ...gainedIn(before, after, "lost")].sort(
    (one, other) => byCodePoint(one.tool, other.tool) || byCodePoint(one.node_id, other.node_id),
  );

export function additions({ before, after }: Comparison): Additions {
  const [was, is] = [requestedBy(before), requestedBy(after)];
  const earlier = new Set(was.tools);
  const [from, to] = [was.side_effect_level ?? "none", is.side_effect_level ?? "none"];
  return {
    added_tools: is.tools.filter((tool) => !earlier.has(tool)),
    added_capabilities: {},
    raised_side_effect_level: from !== to && (from === "none" || to === "network") ? { from, to } : null,
    added_workspace_roots: [],
    added_read_only_roots: [],
    added_connector_scopes: {},
    added_command_gates: [],
    raised_autonomy_tier: null,
  };
}

/** A script, a query or a prompt. In a node's JSON it would be one long line. */
const isText = (parameter: Parameter | undefined): parameter is Parameter & { written: string } =>
  typeof parameter?.written === "string" &&
  (parameter.role === "code" || parameter.role === "prompt" || parameter.written.includes("\n"));

function withValue(container: unknown, [key, ...rest]: Path, value: string): unknown {
  if (key === undefined || !isContainer(container)) return value;
  const inner = withValue(member(container, key), rest, value);
  return Array.isArray(container) ? container.with(Number(key), inner) : { ...container, [key]: inner };
}

const SHOWN_APART = "(shown apart)";

/** n8n's editor and its API write a node's keys in different orders, which would show as moved lines. */
function inOneOrder(spec: object): object {
  const copy = editableCopy(spec);
  recordKeyOrder(copy, ["type", "typeVersion", ...Object.keys(spec).sort()]);
  return copy;
}

function partsOfNode(was: Node | undefined, is: Node | undefined): EditedPart[] {
  const name = (is ?? was)?.name as string;
  const differences = is ? differencesOf(was?.parameters ?? [], is.parameters, ({ written }) => written) : [];
  const texts = differences.filter((each) => isText(each.was) || isText(each.is));
  const [before, after] = [was, is].map((node) => {
    const own = texts.map((each) => (node === is ? each.is : each.was)).filter(isText);
    const spec = node && inOneOrder(omit(node.spec, "id", "position", "name"));
    return own.reduce<unknown>((rest, { path }) => withValue(rest, ["parameters", ...path], SHOWN_APART), spec);
  });
  const jsonOf = (value: unknown) => (value ? (indent: string) => stringifyAsWritten(value, indent) : undefined);
  const textOf = (parameter: Parameter | undefined) => parameter && (() => String(parameter.written));
  const earlierName = is && was && was.spec.name !== name ? was.spec.name : undefined;
  const isSame = earlierName === undefined && sameJson(before, after);
  return [
    ...(isSame ? [] : [{ what: "node", name, earlierName, was: jsonOf(before), is: jsonOf(after) } as const]),
    ...texts.map(
      (each): EditedPart => ({
        what: "text",
        name,
        parameter: nounOf(eitherOf(each)),
        was: textOf(each.was),
        is: textOf(each.is),
      }),
    ),
  ];
}

export function editedParts({ before, after }: Comparison): EditedPart[] {
  const names = new Set([...after.byName.keys(), ...before.byName.keys()]);
  const jsonAt = (workflow: Workflow, key: string) => {
    const value = member(workflow.document, key);
    return value === undefined ? undefined : (indent: string) => stringifyAsWritten(value, indent);
  };
  const linesOf = (workflow: Workflow) => () =>
    workflow.written
      .map((connection) => edgeOf(connection, workflow))
      .sort(byAllFields)
      .map(({ from, to, branch, label }) =>
        `${JSON.stringify(from)} → ${JSON.stringify(to)} ${[branch, label].filter(Boolean).join(", ")}`.trim(),
      )
      .join("\n");
  const { added, removed } = difference(before.written, after.written, keyOfConnection);
  return [
    ...[...names].flatMap((name) => partsOfNode(before.byName.get(name), after.byName.get(name))),
    ...(added.length + removed.length > 0
      ? [{ what: "edges", name: "connections", was: linesOf(before), is: linesOf(after) } as const]
      : []),
    ...["name", "active", "settings"]
      .filter((key) => !sameMember(before.document, after.document, key))
      .map((name): EditedPart => ({ what: "field", name, was: jsonAt(before, name), is: jsonAt(after, name) })),
  ];
}
