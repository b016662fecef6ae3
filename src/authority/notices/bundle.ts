import { changedKeys } from "../../model/defaults.js";
import type { Bundle } from "../../schema/bundle.js";
import { CATCHUP_MODES, rank } from "../../schema/orders.js";
import { SHAPES } from "../../schema/shapes.js";
import { keysOfBoth } from "../../support/order.js";
import { valueAt } from "../../support/pointer.js";
import { member } from "../../support/values.js";
import type { Comparison } from "../comparison.js";
import { type Notice, type ValueChange, wentUp } from "./notice.js";

/** A capsule changed. One that comes or goes is told by what it says, not by where it is attached. */
export function capsuleNotices({ before, after }: Comparison): Notice[] {
  const earlier = before.spec.prompt_capsules;
  const current = after.spec.prompt_capsules;
  if (earlier === current) return [];
  return keysOfBoth(earlier, current).flatMap((capsule) => {
    const was = member(earlier, capsule);
    const is = member(current, capsule);
    const matters = (key: string) => SHAPES.capsule.fields.has(key) && (Boolean(was && is) || !key.endsWith("id"));
    return changedKeys(was, is, SHAPES.capsule, matters).map(
      (key): Notice => ({
        rule: "capsule_changed",
        kind: "text",
        node: (is ?? was)?.node_id,
        capsule,
        key,
        from: member(was, key),
        to: member(is, key),
      }),
    );
  });
}

/** The label of an edge that both bundles have changed. */
export function labelNotices({ before, after, routes }: Comparison): Notice[] {
  if (before.edges === after.edges) return [];
  const notices: Notice[] = [];
  for (const link of after.graph.links) {
    const old = routes().earlierLink(link);
    if (!link.from || !old) continue;
    const from = before.edges[old.position]?.label ?? null;
    const to = after.edges[link.position]?.label ?? null;
    if (from === to) continue;
    const ends = [link.from.id, link.to.id];
    notices.push({ rule: "label_changed", kind: "text", ends, index: link.position, from, to });
  }
  return notices;
}

/** A trigger's `schedule` or `delay` changed. */
export function timingNotices({ before: { spec: before }, after: { spec: after } }: Comparison): Notice[] {
  if (before.triggers === after.triggers) return [];
  const earlier = new Map(before.triggers?.map((trigger) => [trigger.id, trigger]));
  return (after.triggers ?? []).flatMap((trigger, index) => {
    const old = earlier.get(trigger.id);
    return (["schedule", "delay"] as const).flatMap((key): Notice[] => {
      const change = { from: old?.[key] ?? null, to: trigger[key] ?? null };
      if (!old || change.from === change.to) return [];
      return [{ rule: "timing_changed", kind: "spend", trigger: trigger.id ?? "", index, key, ...change }];
    });
  });
}

interface WatchedSetting {
  keys: string[];
  fallback: unknown;
  kind: "spend" | "behavior";
  /** Whether a change to it is a notice. */
  matters: (change: ValueChange) => boolean;
}

const WATCHED_SETTINGS: WatchedSetting[] = [
  { keys: ["policy", "retry", "max_attempts"], fallback: 1, kind: "spend", matters: wentUp },
  { keys: ["policy", "retry", "backoff"], fallback: "none", kind: "behavior", matters: () => true },
  {
    keys: ["policy", "catchup", "mode"],
    fallback: "latest",
    kind: "spend",
    matters: ({ from, to }) => rank(CATCHUP_MODES, to) > rank(CATCHUP_MODES, from),
  },
  { keys: ["policy", "catchup", "max_events"], fallback: 1, kind: "spend", matters: wentUp },
  // Leaving host_managed is a gain.
  {
    keys: ["environment", "worktree_policy"],
    fallback: "host_managed",
    kind: "behavior",
    matters: ({ from }) => from !== "host_managed",
  },
];

/** The bundle retries or catches up more, or a setting of it that grants nothing changed. */
export function settingNotices({ before: { spec: before }, after: { spec: after } }: Comparison): Notice[] {
  if (before.policy === after.policy && before.environment === after.environment) return [];
  return WATCHED_SETTINGS.flatMap(({ keys, fallback, kind, matters }) => {
    // Null is a value of its own: it lifts a cap.
    const valueIn = (bundle: Bundle) => (valueAt(bundle, keys) === undefined ? fallback : valueAt(bundle, keys));
    const change = { from: valueIn(before), to: valueIn(after) };
    return change.from !== change.to && matters(change)
      ? { rule: "bundle_setting_changed", kind, keys, ...change }
      : [];
  });
}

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

/** The entry point, modules, versions or SBOM changed. */
export function packageNotices({ before: { spec: before }, after: { spec: after } }: Comparison): Notice[] {
  return changedKeys(before, after, SHAPES.bundle, (key) => PACKAGE_FIELDS.includes(key)).map((key) => ({
    rule: "package_changed",
    kind: "package",
    key,
    from: member(before, key),
    to: member(after, key),
  }));
}
