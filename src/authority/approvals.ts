import { hashOf } from "../json/canonical.js";
import { effectOf } from "../model/approval-rules.js";
import { exampleOf, overlap, Patterns } from "../model/patterns.js";
import { isRelative, normalize, Roots } from "../model/roots.js";
import { orElse, UNLIMITED } from "../model/scope.js";
import { spellingsOf, type Terms } from "../model/terms.js";
import { spend } from "../support/budget.js";
import { lazy } from "../support/collections.js";
import { COST } from "../support/costs.js";
import { sorted } from "../support/order.js";
import { show } from "../support/words.js";
import { type Gain, unranked } from "./gain.js";
import { within } from "./limits.js";

// "These terms cover those", for the approval policy. With `tool`, only the patterns that may match it count.

const kind = "approval_policy";
const at = (field: string) => ["approval_policy", field];

export function restrictionsGone(before: Terms, after: Terms, tool?: string): Gain[] {
  const scope = tool === undefined ? undefined : new Patterns([tool]);
  // Dropping a rule outright is more than replacing it, so what replaces it is in the fingerprint.
  const replacements = lazy(() => hashOf(sorted(rulesOnlyIn(after, before).map(([text]) => text))));
  const gone = (field: string, old: Patterns, heirs: Patterns[], ability: (name: string) => string): Gain[] =>
    old === heirs[0]
      ? []
      : old.all.flatMap((from) => {
          const freed = within(from, scope).find((name) => !heirs.some((list) => list.covers(name)));
          if (freed === undefined) return [];
          const left = [after.autoDeny, after.requireApproval].map((list) => sorted(list.overlapping(from)));
          const gain = {
            ability: ability(show(freed)),
            what: [field, from, left],
            path: at(field),
            from,
            isOmission: true,
          };
          return { kind, ...gain, probes: [{ tool: freed }] };
        });
  return [
    ...gone("auto_deny", before.autoDeny, [after.autoDeny], (name) => `call ${name} without being denied`),
    ...gone(
      "require_approval",
      before.requireApproval,
      [after.requireApproval, after.autoDeny],
      (name) => `call ${name} without approval`,
    ),
    ...rulesOnlyIn(before, after).flatMap(([text, rule]): Gain[] => {
      const effect = effectOf(rule);
      if (effect === "unknown")
        return [{ ...unranked("an approval rule", at("rules"), text, undefined), what: ["gone", text] }];
      const what = ["gone", text, replacements()];
      const gain = { ability: `make calls without the rule ${show(rule)}`, what, path: at("rules") };
      return effect === "allows" ? [] : [{ kind, ...gain, from: rule, isOmission: true, probes: [{}] }];
    }),
  ];
}

export function permissionsAdded(before: Terms, after: Terms, tool?: string): Gain[] {
  const patterns = before.autoApprove === after.autoApprove ? [] : after.autoApprove.all;
  return [
    ...patterns
      .filter((to) => !before.autoApprove.covers(to) && (tool === undefined || overlap(to, tool)))
      .map(
        (to): Gain => ({
          kind,
          ability: `approve ${show(to)} by itself`,
          what: ["auto_approve", to],
          path: at("auto_approve"),
          to,
        }),
      ),
    ...rulesOnlyIn(after, before).flatMap(([text, rule]): Gain[] => {
      const effect = effectOf(rule);
      if (effect === "unknown") return [unranked("an approval rule", at("rules"), undefined, text)];
      const gain = { ability: `make calls under the rule ${show(rule)}`, what: ["added", text], path: at("rules") };
      return effect === "allows" ? [{ kind, ...gain, to: rule }] : [];
    }),
  ];
}

function rulesOnlyIn(these: Terms, others: Terms): [text: string, rule: unknown][] {
  if (these.rules === others.rules) return [];
  spend(these.rules.size * COST.match);
  return [...these.rules].filter(([text]) => !others.rules.has(text));
}

/** `src/../ci/*` starts with `src/`, but a host that resolves it writes elsewhere. */
const climbs = (pattern: string) => /(^|[\\/])\.\.($|[\\/])/.test(pattern);

export function writeListGains(before: Terms, after: Terms): Gain[] {
  const { writeList: was } = before;
  const { writeList: is } = after;
  const path = at("write_path_allowlist");
  if (was === UNLIMITED || was.covers("*")) return [];
  if (is === UNLIMITED) {
    const gain = { ability: "write to any path", what: ["write", null], path, from: was.all, isOmission: true };
    return [{ kind, ...gain, probes: [{ path: "anything" }] }];
  }
  const writing = (to: string): Gain => {
    return { kind, ability: `write to ${show(to)}`, what: ["write", to], path, to, probes: [{ path: exampleOf(to) }] };
  };
  const isCovered = (pattern: string) =>
    climbs(pattern) ? was.covering(pattern).includes(pattern) : was.covers(pattern);
  const added = is.all.filter((pattern) => !isCovered(pattern));
  if (added.length > 0) return added.map(writing);
  const hint =
    "A relative write pattern is matched from every root. Keep the roots, or use patterns that stay inside the old ones.";
  return underNewRoots(before, after, is)
    .filter((pattern) => !spellingsOf(pattern, orElse(before.roots, Roots.HERE)).some(isCovered))
    .map((pattern) => ({ ...writing(pattern), path: ["capability_policy", "workspace_roots"], hint }));
}

/** What relative patterns come to mean when a root moves deeper: `src/*` under `vendor` is `vendor/src/*`. */
function underNewRoots(before: Terms, after: Terms, patterns: Patterns): string[] {
  if (after.roots === before.roots || after.roots === UNLIMITED) return [];
  const earlier = orElse(before.roots, Roots.HERE);
  const deeper = after.roots.all.filter((root) => earlier.covers(root) && !earlier.relativePaths(root).includes(""));
  const relative = patterns.all.filter((pattern) => isRelative(pattern) && !/^\*[^*?[{]*$/.test(pattern));
  return deeper.flatMap((root) => relative.map((pattern) => normalize(`${root}/${pattern}`)));
}
