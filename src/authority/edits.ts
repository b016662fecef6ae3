import { canonical } from "../json/canonical.js";
import type { BundleModel } from "../model/bundle.js";
import { changedKeys, normalForm, unknownKeys } from "../model/defaults.js";
import type { Trigger } from "../schema/bundle.js";
import type { Edge } from "../schema/graph.js";
import { SHAPES } from "../schema/shapes.js";
import { groupBy } from "../support/collections.js";
import { sorted } from "../support/order.js";
import { member, omit, pick, shareMember } from "../support/values.js";
import { show } from "../support/words.js";
import type { Change } from "./change.js";
import { type Gain, gainOf, named, unranked } from "./gain.js";
import { redefinition } from "./nodes.js";
import { type Settings, settingChanges, unknownSettings } from "./opaque.js";

// Starts, and what only a direct edit can change.

export const editGains = (change: Change): Gain[] => [
  ...triggerGains(change),
  ...entryGains(change),
  ...manifestGains(change),
  ...connectorChanges(change),
  ...setupChanges(change),
  ...unknownKeyChanges(change),
];

function triggerGains({ before, after, isNewBundle }: Change): Gain[] {
  if (isNewBundle || before.spec.triggers === after.spec.triggers) return [];
  const earlier = groupBy(before.spec.triggers ?? [], ({ id }) => id);
  const covers = (old: Trigger, trigger: Trigger) =>
    changedKeys(old, trigger, SHAPES.trigger).every((key) => {
      if (key === "node_id") return (old.node_id ?? before.entry) === (trigger.node_id ?? after.entry);
      const events = new Set(old.events);
      return key === "events" && trigger.events?.length && trigger.events.every((event) => events.has(event));
    });
  return (after.spec.triggers ?? []).flatMap((to, index): Gain[] => {
    const namesakes = earlier.get(to.id) ?? [];
    if (namesakes.some((old) => covers(old, to))) return [];
    const ability = `start from the ${namesakes.length > 0 ? "changed " : ""}trigger ${show(to.id)}`;
    const loss = `The trigger ${show(to.id)} no longer starts the runs that it did.`;
    return [
      {
        kind: "trigger",
        ability,
        loss,
        what: normalForm(to, SHAPES.trigger),
        path: ["triggers", index],
        from: namesakes[0],
        to,
      },
    ];
  });
}

function entryGains({ before, after }: Change): Gain[] {
  const from = before.entry;
  const to = after.entry;
  if (before.workflow.entry || !before.node(from) || before.node(to) || !after.node(to)) return [];
  const hint = "The bundle names no entry, so a new node takes it over. Have workflow.entry set first.";
  const ability = `start every run in place of ${show(from)}`;
  return [{ kind: "trigger", node: to, ability, what: "entry", path: ["workflow", "entry"], from, to, hint }];
}

function manifestGains({ before, after }: Change): Gain[] {
  if (before.spec.tool_manifest === after.spec.tool_manifest) return [];
  const earlier = groupBy(before.spec.tool_manifest ?? [], ({ name }) => name);
  return (after.spec.tool_manifest ?? []).flatMap((to, index): Gain[] => {
    const value = to.name ?? "";
    const path = ["tool_manifest", index];
    const text = normalForm(to, SHAPES.toolEntry);
    const namesakes = earlier.get(to.name);
    if (!namesakes) return [{ ...gainOf({ kind: "tool", value }, path), what: ["manifest", text], probes: [] }];
    if (namesakes.some((old) => normalForm(old, SHAPES.toolEntry) === text)) return [];
    return [{ ...redefinition(value, path, text), from: namesakes[0], to }];
  });
}

function connectorChanges({ before, after }: Change): Gain[] {
  if (before.spec.connectors === after.spec.connectors) return [];
  const earlier = new Map(before.spec.connectors?.map((connector) => [connector.id, connector]));
  return (after.spec.connectors ?? []).flatMap((connector, index) => {
    const old = earlier.get(connector.id);
    const was = unknownSettings(old, SHAPES.connector);
    const is = unknownSettings(connector, SHAPES.connector);
    if (old) {
      was.set("provider", { path: ["provider_id"], text: canonical(old.provider_id ?? "") });
      is.set("provider", { path: ["provider_id"], text: canonical(connector.provider_id ?? "") });
    }
    const owner = named(` of the connector ${show(connector.id)}`, connector.id ?? "");
    return settingChanges(was, is, ["connectors", index], owner);
  });
}

function setupChanges({ before, after }: Change): Gain[] {
  const [from, to] = [before, after].map(({ spec }) => spec.environment?.repo_setup_profile ?? undefined);
  if (from === to) return [];
  const text = (profile?: string) => (profile === undefined ? undefined : canonical(profile));
  return [unranked("repo_setup_profile", ["environment", "repo_setup_profile"], text(from), text(to))];
}

/** The parts whose unknown keys are compared with the part itself. */
const COMPARED_APART = ["workflow", "triggers", "connectors", "tool_manifest", "prompt_capsules"];
const WORKFLOW_APART = ["nodes", "edges", "capability_policy", "approval_policy"];

function unknownKeyChanges({ before, after }: Change): Gain[] {
  const apart = after.spec.signature ? COMPARED_APART : [...COMPARED_APART, "signature"];
  const ofBundle = ({ spec, workflow }: BundleModel): Settings => {
    const outline = pick(spec, (key) => !apart.includes(key) && !shareMember(before.spec, after.spec, key));
    outline.workflow = pick(
      workflow,
      (key) => !WORKFLOW_APART.includes(key) && !shareMember(before.workflow, after.workflow, key),
    );
    // A list may be reordered, so a key inside one is known by its value and not by its index.
    const placeOf = (path: readonly unknown[], text: string) =>
      path.some((key) => typeof key === "number")
        ? canonical([path.filter((key) => typeof key !== "number"), text])
        : canonical(path);
    return new Map(unknownKeys(outline, SHAPES.bundle).map(({ path, text }) => [placeOf(path, text), { path, text }]));
  };
  const ofCapsules =
    before.spec.prompt_capsules === after.spec.prompt_capsules
      ? []
      : after.capsules.flatMap(([id, capsule]) => {
          const was = unknownSettings(member(before.spec.prompt_capsules, id), SHAPES.capsule);
          return settingChanges(
            was,
            unknownSettings(capsule, SHAPES.capsule),
            ["prompt_capsules", id],
            named(` of the capsule ${show(id)}`, id),
          );
        });
  return [...settingChanges(ofBundle(before), ofBundle(after)), ...ofCapsules, ...edgeChanges(before, after)];
}

const hasUnknownKey = (edge: Edge) => {
  for (const key in edge) if (!SHAPES.edge.fields.has(key)) return true;
  return false;
};

/** An unknown key on an edge may be a guard, so the edges between two nodes must keep the ones that they had. */
function edgeChanges(before: BundleModel, after: BundleModel): Gain[] {
  if (before.edges === after.edges || !(before.edges.some(hasUnknownKey) || after.edges.some(hasUnknownKey))) return [];
  const ends = ({ from, to, branch }: Edge) => canonical([from, to, branch ?? null]);
  const extras = (edge: Edge) => canonical(omit(edge, ...SHAPES.edge.fields.keys()));
  const earlier = new Map([...groupBy(before.edges, ends)].map(([key, edges]) => [key, new Set(edges.map(extras))]));
  return after.edges.flatMap((edge, index) => {
    const had = earlier.get(ends(edge)) ?? new Set(["{}"]);
    const has = extras(edge);
    if (had.has(has)) return [];
    const name = `an unknown key of the edge from ${show(edge.from)} to ${show(edge.to)}`;
    return { ...unranked(name, ["workflow", "edges", index], sorted(had)[0], has), what: [ends(edge), has] };
  });
}
