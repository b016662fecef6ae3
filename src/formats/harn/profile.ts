// All that decides what a step may do. It is read from the model that `decide` and the rules read, and a test fails if
// a field that they compare is missing here.

import { type Graph, type Link, ledToFrom, type Vertex } from "../../graph/graph.js";
import { Guards } from "../../graph/guards.js";
import { answerOf, isUnbranched, isYes } from "../../graph/passes.js";
import { isExact } from "../../graph/patterns.js";
import type { Decision } from "../../schema/reports.js";
import { sortedUnique } from "../../util/collections.js";
import { canonical } from "../../util/json/print.js";
import { keysInOrder } from "../../util/json/spelling.js";
import { memoized } from "../../util/limits.js";
import { show, showWhole } from "../../util/text.js";
import { dotted, isObject, member, omit } from "../../util/values.js";
import { listed, permissionsOf, permissionValue } from "../permissions.js";
import {
  namesText,
  type Profile,
  type StepProfile,
  settingText,
  type Trait,
  trait,
  valueText,
  waitText,
} from "../profile.js";
import type { Comparison } from "./comparison.js";
import { decide } from "./decide.js";
import { gatesBefore } from "./describe.js";
import type { BundleModel } from "./model/bundle.js";
import { describePolicy, type EffectivePolicy } from "./model/effective-policy.js";
import { EXECUTION_KEYS, type NodeModel, nodeAt } from "./model/node.js";
import { managesItsWorktree, tierOf } from "./model/permissions.js";
import { fieldsSetIn, SHAPES, type Shape, unknownKeys } from "./model/shapes.js";
import { definitionTexts, withoutDescription, withoutParameterWording } from "./model/tools.js";
import { authoritySettingsOf } from "./rules/node-settings.js";
import { packagePermissionsOf } from "./rules/package.js";

export function profileOf({ after: bundle, protectedSteps }: Comparison): Profile {
  const steps = keysInOrder(bundle.workflow.nodes ?? {}).map((id) => {
    const step = stepProfile(bundle, bundle.graph.byId.get(id) as Vertex);
    return { ...step, isProtected: protectedSteps.has(id) };
  });
  return { noun: "step", entry: bundle.entry, traits: bundleTraits(bundle), steps };
}

function stepProfile(bundle: BundleModel, vertex: Vertex): Omit<StepProfile, "isProtected"> {
  const node = nodeAt(vertex);
  const { id, kind } = node;
  const tools = sortedUnique(node.holds.all).map((name) => toolOf(bundle, node, name));
  const { text: waitsFor, isLoose } = approvalsBefore(bundle.graph, vertex);
  return {
    id,
    kind,
    isReached: bundle.graph.runs(vertex),
    tools: tools.map(({ name, note }) => ({ name, note })),
    waitsFor,
    traits: [
      ...trait("Tools", tools.length > 0 ? tools.map(({ text }) => text) : "no tool"),
      ...trait("Waits for", waitsFor ?? "no approval", isLoose),
      ...confinementTraits(node.policy),
      ...limitTraits(node, bundle),
      ...settingTraits(node),
    ],
  };
}

const NOTES: Record<Decision["decision"], string | undefined> = {
  allow: undefined,
  hold: "needs approval",
  deny: "denied",
};

/** The call is the one most likely to pass, so a tool that is shown as denied is denied for every call. */
function toolOf(bundle: BundleModel, { id }: NodeModel, name: string) {
  if (!isExact(name))
    return { name, text: `${showWhole(name)}: any that matches, unless a list here denies it or asks a person` };
  const { decision, reason } = decide(bundle, { node_id: id, tool: name, session_verified: true });
  const note = NOTES[decision];
  return { name, note, text: `${showWhole(name)}: ${note ? `${note}. ${reason}` : "allowed"}` };
}

/** Where a run can get by this edge of a gate, without coming back through the gate. */
const behind = memoized((edge: Link) => ledToFrom([edge.to], ({ from }) => from !== edge.from));

/** Harn counts such an edge once its source has run, whatever its branch. */
const entersJoin = ({ to }: Link) => to.node.kind === "join";

/** An edge with no branch is taken on every answer that has no edge of its own, so it is no yes. */
function answersText(gate: Vertex, edges: Link[]): string {
  if (edges.some(entersJoin)) return `any answer at ${show(gate.id)}, since a join counts even a refusal`;
  const branchesOf = (some: Link[]) => sortedUnique(some.flatMap(({ branch }) => branch ?? []));
  if (edges.some(isUnbranched)) {
    const taken = branchesOf(edges);
    const others = branchesOf(gate.outgoing).filter((branch) => !taken.includes(branch));
    return `any answer at ${show(gate.id)}${others.length > 0 ? ` but ${namesText(others)}` : ", even a refusal"}`;
  }
  const others = branchesOf(edges.filter((edge) => !isYes(edge))).map((branch) => `the answer ${show(branch)}`);
  return `${[...(edges.some(isYes) ? ["a yes"] : []), ...others].join(" or ")} at ${show(gate.id)}`;
}

/** `isLoose` tells that the step looks as if it needed a yes, and can run without one. */
function approvalsBefore(graph: Graph, vertex: Vertex): { text: string | undefined; isLoose: boolean } {
  const { gates, gates_any } = gatesBefore(graph, vertex);
  const ways = [...gates, ...gates_any].map((id) => {
    const gate = graph.byId.get(id) as Vertex;
    const leadsHere = (edge: Link) => answerOf(gate, edge.branch) !== undefined && behind(edge).has(vertex);
    const edges = gate.outgoing.filter(leadsHere);
    return { text: answersText(gate, edges), isLoose: !edges.every(isYes) || edges.some(entersJoin) };
  });
  const texts = ways.map(({ text }) => text);
  const text = waitText(texts.slice(0, gates.length), texts.slice(gates.length));
  if (text) return { text, isLoose: ways.some(({ isLoose }) => isLoose) };
  const guards = Guards.of(graph);
  const avoided = sortedUnique(guards.needsOf(vertex).flatMap((passes) => guards.gatesOf(passes)));
  const exempted = avoided.length > 0 ? `no approval on some routes, which go round ${namesText(avoided)}` : undefined;
  return { text: exempted, isLoose: avoided.length > 0 };
}

const CONFINEMENTS: Record<string, string> = {
  "capability_policy.process_sandbox": "Its processes' sandbox",
  "approval_policy.allow_external_paths": "May reach outside its folders",
  "approval_policy.external_roots": "May also reach",
  "approval_policy.allow_sensitive_paths": "May touch sensitive files",
};
const SANDBOX = "capability_policy.sandbox_profile";

/** An object is told a member at a time. */
function linesOf(json: string): string[] {
  const value: unknown = JSON.parse(json);
  if (value === true) return ["yes"];
  return isObject(value) ? Object.keys(value).map((key) => settingText(key, canonical(value[key]))) : [valueText(json)];
}

function confinementTraits({ unranked }: EffectivePolicy): Trait[] {
  const sandbox = valueText(unranked.get(SANDBOX) ?? '"worktree"');
  const isOpen = sandbox === "unrestricted";
  return [
    ...trait("Sandbox", isOpen ? "none: it is unrestricted" : sandbox, isOpen),
    ...Object.entries(CONFINEMENTS).flatMap(([field, title]) => {
      const json = unranked.get(field);
      return json === undefined ? [] : trait(title, linesOf(json), true);
    }),
  ];
}

/** An empty list with its `*_restricted` flag. */
const SEALED = "none in newer Harn, and any in older";

function limitTraits({ policy }: NodeModel, { sharedPolicy }: BundleModel): Trait[] {
  const limits = describePolicy(policy);
  const listText = (list: readonly string[] | null) => list && (namesText(list) || "none at all");
  const capabilities = sortedUnique(permissionsOf(policy, "capability").map((each) => String(permissionValue(each))));
  const bounds: [title: string, noun: string, text: string | null][] = [
    ["Admits only", "tools that the host adds", listText(limits.tools) ?? (policy.sealed.tool ? SEALED : null)],
    [
      "Capabilities",
      "capabilities",
      listText(limits.capabilities && capabilities) ?? (policy.sealed.capability ? SEALED : null),
    ],
    ["Side effects, at most", "side effects", limits.side_effect_level && show(limits.side_effect_level)],
    ["Works in", "folders", listText(limits.workspace_roots)],
    ["Writes to", "the paths that it writes", listText(limits.write_path_allowlist)],
    ["Nesting, at most", "nesting", limits.recursion_limit === null ? null : String(limits.recursion_limit)],
  ];
  const shared = policy.tools === sharedPolicy.tools ? null : listed(sharedPolicy.tools);
  return [
    ...bounds.flatMap(([title, , text]) => trait(title, text)),
    ...trait("No limit on", bounds.flatMap(([, noun, text]) => (text === null ? noun : [])).join(", ")),
    ...trait("The workflow admits only", listText(shared)),
    ...trait("Only reads in", namesText(limits.read_only_roots)),
    ...trait(
      "Arguments must fit",
      policy.constraints.map(
        ({ tool, key, patterns }) =>
          `${showWhole(tool)}${key === null ? "" : `, in ${showWhole(key)}`}: ${namesText(patterns.all)}`,
      ),
    ),
    ...trait("Holds for a person", namesText(limits.require_approval)),
    ...trait("Approves without asking", namesText(limits.auto_approve)),
    ...trait("Denies", namesText(limits.auto_deny)),
    ...trait(
      "Approval rules",
      policy.rules.map(({ text }) => valueText(text)),
    ),
  ];
}

/** What an object sets, beside its defaults, as "kind: cron; schedule: daily". */
const fieldsText = (object: object | undefined, shape: Shape) =>
  [...fieldsSetIn(object, shape)].map(([key, json]) => settingText(key, json)).join("; ");

const COMMAND_KEYS: unknown[] = ["verify", ...EXECUTION_KEYS];
const FLOW_FIELDS = ["branch_semantics", "join_policy", "map_policy", "retry_policy"];

function settingTraits(node: NodeModel): Trait[] {
  const { spec, policy, tools } = node;
  const own = authoritySettingsOf(node).map(({ keys, text }) => ({
    isCommand: COMMAND_KEYS.includes(keys.at(-1)),
    line: settingText(dotted(keys), text),
  }));
  const linesFor = (wanted: boolean) => own.filter(({ isCommand }) => isCommand === wanted).map(({ line }) => line);
  const fields = [
    ...[...policy.unranked].filter(([field]) => field !== SANDBOX && !member(CONFINEMENTS, field)),
    ...[...fieldsSetIn(spec, SHAPES.node)].filter(([field]) => FLOW_FIELDS.includes(field)),
  ];
  return [
    ...trait("Runs commands", linesFor(true), true),
    ...trait("Tool definitions", [
      ...tools.list.flatMap(({ name, object }) =>
        definitionTexts([withoutParameterWording(object)]).map((json) => settingText(name, json)),
      ),
      ...[...policy.annotations].map(([name, annotations]) => settingText(name, canonical(annotations))),
    ]),
    ...trait("Model", fieldsText(spec.model_policy, SHAPES.model)),
    ...trait("Other settings", [...linesFor(false), ...fields.map(([field, json]) => settingText(field, json))]),
  ];
}

function bundleTraits({ spec, toolPolicy, approvalRequired }: BundleModel): Trait[] {
  const tier = tierOf(spec);
  const { environment, triggers = [], connectors = [], tool_manifest = [], metadata } = spec;
  const terms = [...toolPolicy.entries].filter(([, { stance, value }]) => stance !== "denial" && value !== true);
  // A step tells its own, and those of the policies that it inherits.
  const workflow = omit(spec.workflow ?? {}, "nodes", "capability_policy", "approval_policy");
  const unknown = unknownKeys({ ...withoutDescription(spec), workflow }, SHAPES.bundle);
  return [
    ...trait("Autonomy tier", show(tier), tier === "act_auto"),
    ...trait(
      "Triggers",
      triggers.map((each) => fieldsText(each, SHAPES.trigger)),
    ),
    ...trait(
      "Connectors",
      connectors.map((each) => fieldsText(each, SHAPES.connector)),
    ),
    ...trait("Commands that the host runs", environment?.command_gates?.map(showWhole)),
    ...trait("Checkout", [
      managesItsWorktree(spec) && show(environment?.worktree_policy),
      environment?.repo_setup_profile && `set up by ${showWhole(environment.repo_setup_profile)}`,
    ]),
    ...trait("Grants to any step", namesText(toolPolicy.grants.all)),
    ...trait("Denies to every step", namesText(toolPolicy.denials.all)),
    ...trait(
      "Terms for tools",
      terms.map(([tool, { value }]) => settingText(tool, canonical(value))),
    ),
    ...trait("Needs approval for", namesText([...approvalRequired])),
    ...trait("Its runtime's rules", metadata?.patchgate != null && linesOf(canonical(metadata.patchgate)).join("\n")),
    ...trait("Its package asks for", [
      ...tool_manifest.map((each) => fieldsText(each, SHAPES.toolEntry)),
      ...packagePermissionsOf(spec).map(({ permission }) => valueText(canonical(permission))),
    ]),
    ...trait(
      "Other settings",
      unknown.map(({ path, text }) => settingText(dotted(path), text)),
    ),
  ];
}
