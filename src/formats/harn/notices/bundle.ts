// A capsule, a label, a schedule or one of the bundle's own settings changed.

import type { Bundle } from "../../../schema/bundle.js";
import { CATCHUP_MODES, rank } from "../../../schema/orders.js";
import { keysOfBoth } from "../../../util/collections.js";
import { show } from "../../../util/text.js";
import { member, valueAt } from "../../../util/values.js";
import type { Comparison } from "../comparison.js";
import { FROZEN } from "../fingerprints.js";
import { changedKeys, SHAPES } from "../model/shapes.js";
import { changeOf, type NoticeRules, type ValueChange, wentUp } from "./notice.js";

export type BundleNotice =
  | ({ rule: "capsule_changed"; kind: "text"; node: string | undefined; capsule: string; key: string } & ValueChange)
  | ({ rule: "label_changed"; kind: "text"; ends: string[]; index: number } & ValueChange)
  | ({ rule: "timing_changed"; kind: "spend"; trigger: string; index: number; key: string } & ValueChange)
  | ({ rule: "bundle_setting_changed"; kind: "spend" | "behavior"; keys: string[] } & ValueChange)
  | ({ rule: "package_changed"; kind: "package"; key: string } & ValueChange)
  | { rule: "signature_removed"; kind: "signature_removed" }
  | { rule: "no_effect"; kind: "no_effect" };

/** A capsule changed. One that comes or goes is told by what it says, not by where it is attached. */
export function capsuleNotices({ before, after }: Comparison): BundleNotice[] {
  const earlier = before.spec.prompt_capsules;
  const current = after.spec.prompt_capsules;
  if (earlier === current) return [];
  return keysOfBoth(earlier, current).flatMap((capsule) => {
    const was = member(earlier, capsule);
    const is = member(current, capsule);
    const matters = (key: string) => SHAPES.capsule.fields.has(key) && (Boolean(was && is) || !key.endsWith("id"));
    return changedKeys(was, is, SHAPES.capsule, matters).map(
      (key): BundleNotice => ({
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
export function labelNotices({ before, after, routes }: Comparison): BundleNotice[] {
  if (before.edges === after.edges) return [];
  const notices: BundleNotice[] = [];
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
export function timingNotices({ before: { spec: before }, after: { spec: after } }: Comparison): BundleNotice[] {
  if (before.triggers === after.triggers) return [];
  const earlier = new Map(before.triggers?.map((trigger) => [trigger.id, trigger]));
  return (after.triggers ?? []).flatMap((trigger, index) => {
    const old = earlier.get(trigger.id);
    return (["schedule", "delay"] as const).flatMap((key): BundleNotice[] => {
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
export function settingNotices({ before: { spec: before }, after: { spec: after } }: Comparison): BundleNotice[] {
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
export function packageNotices({ before: { spec: before }, after: { spec: after } }: Comparison): BundleNotice[] {
  return changedKeys(before, after, SHAPES.bundle, (key) => PACKAGE_FIELDS.includes(key)).map((key) => ({
    rule: "package_changed",
    kind: "package",
    key,
    from: member(before, key),
    to: member(after, key),
  }));
}

/** The notices about the result as a whole, which may have lost its signature to the patch. */
export function resultNotices(before: Bundle, result: Bundle, hasEffect: boolean): BundleNotice[] {
  if (!hasEffect) return [{ rule: "no_effect", kind: "no_effect" }];
  return before.signature && !result.signature ? [{ rule: "signature_removed", kind: "signature_removed" }] : [];
}

export const BUNDLE_NOTICES: NoticeRules<BundleNotice> = {
  capsule_changed: ({ capsule, key, kind, from, to }) => ({
    sentence: changeOf(`${key} of the capsule ${show(capsule)}`, kind, from, to),
    from,
    to,
    identity: FROZEN.capsuleField(capsule, key, to),
    path: ["prompt_capsules", capsule, key],
  }),
  label_changed: ({ ends, index, kind, from, to }) => ({
    sentence: changeOf(`label of the edge from ${ends.map(show).join(" to ")}`, kind, from, to),
    from,
    to,
    identity: FROZEN.edgeLabel(ends, to),
    path: ["workflow", "edges", index, "label"],
  }),
  timing_changed: ({ trigger, index, key, kind, from, to }) => ({
    sentence: changeOf(`${key} of the trigger ${show(trigger)}`, kind, from, to),
    from,
    to,
    identity: ["trigger", trigger, key, to],
    path: ["triggers", index, key],
  }),
  bundle_setting_changed: ({ keys, kind, from, to }) => ({
    sentence: changeOf(`bundle's ${keys.slice(1).join(".")}`, kind, from, to),
    from,
    to,
    identity: FROZEN.bundleSetting(keys, to),
    path: keys,
  }),
  package_changed: ({ key, kind, from, to }) => ({
    sentence: changeOf(`package's ${key}`, kind, from, to),
    from,
    to,
    identity: FROZEN.packageField(key, to),
    path: [key],
  }),
  signature_removed: () => ({
    sentence: "The bundle was signed, and the result is not.",
    identity: null,
    path: ["signature"],
  }),
  no_effect: () => ({ sentence: "Nothing changed.", identity: null, path: [] }),
};
