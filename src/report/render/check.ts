// What every format for people says of a `check`, and of how to accept what it rejects.

import type { SignedApproval } from "../../schema/reports.js";
import { jsonText } from "../../util/json/print.js";
import { plural, show, showAll, showAsSpelt, showInCommand, showWords } from "../../util/text.js";
import type { BundleResult, CheckSummary, Results } from "../results.js";
import type { Review } from "../review.js";
import { overviewLines } from "./overview.js";
import { capabilityNames } from "./phrases.js";

const shortCommit = (commit: string) => commit.slice(0, 7);

/** "origin/main (the pull request's target) at 1a2b3c4" */
export function baseText({ base, base_name, base_reason, base_tip }: CheckSummary): string {
  if (base_name === base) return `${shortCommit(base)} (${base_reason})`;
  const name = base_name === base_tip ? shortCommit(base_tip) : showAsSpelt(base_name);
  return `${name} (${base_reason}) at ${shortCommit(base)}`;
}

/** "200 bundles against …: 1 rejected, 4 accepted, 195 unchanged." */
export function tally(bundles: readonly BundleResult[], check: CheckSummary | undefined): string {
  const count = (word: string, test: (bundle: BundleResult) => unknown) => {
    const total = bundles.filter(test).length;
    return total > 0 ? [`${total} ${word}`] : [];
  };
  const counts = [
    ...count("rejected", ({ outcome }) => outcome === "rejected"),
    ...count("could not be checked", ({ outcome }) => outcome === "unchecked"),
    ...count("accepted", ({ outcome, review }) => review && outcome === "accepted"),
    ...count("deleted", ({ status, review, problem }) => status === "deleted" && !review && !problem),
    ...count("unchanged", ({ status }) => status === "unchanged"),
  ];
  const all = check
    ? `${plural(bundles.length, "bundle")} against ${baseText(check)}`
    : plural(bundles.length, "workflow");
  return `${all}${counts.length > 0 ? ": " : ""}${counts.join(", ")}.`;
}

/** "dump.json", or for one workflow of a list, "Refund in dump.json" */
export const placeText = ({ file, item }: BundleResult): string =>
  item ? `${show(item.name)} in ${showAsSpelt(file)}` : showAsSpelt(file);

export function titleOf(bundle: BundleResult): string {
  const { oldFile, status, review } = bundle;
  if (oldFile) return `${placeText(bundle)} (renamed from ${showAsSpelt(oldFile)})`;
  return placeText(bundle) + (status === "added" ? " (new)" : status === "deleted" && review ? " (deleted)" : "");
}

export const approvalText = ({ by, issued_at, reason }: SignedApproval): string =>
  `${show(by)} approved this change at ${show(issued_at)}${reason === null ? "" : `: ${showWords(reason)}`}.`;

export const permissionsTitle = ({ review }: BundleResult): string =>
  review?.report.capability_delta.overview ? "What the new workflow may do" : "The new bundle asks for";

/** Each thing that a new bundle asks for, as "the tools a and b", with up to `most` names in each. */
export function permissionsOfNewBundle(review: Pick<Review, "isNewBundle" | "report">, most: number): string[] {
  if (!review.isNewBundle) return [];
  const delta = review.report.capability_delta;
  if (delta.overview) return overviewLines(delta.overview, most);
  const raisedTo = (raised: { to: string } | null) => (raised ? [raised.to] : []);
  const permissions: [one: string, many: string, names: string[]][] = [
    ["tool", "tools", delta.added_tools],
    ["capability", "capabilities", capabilityNames(delta.added_capabilities)],
    ["workspace root", "workspace roots", delta.added_workspace_roots],
    ["read-only root", "read-only roots", delta.added_read_only_roots],
    ["connector scope", "connector scopes", capabilityNames(delta.added_connector_scopes)],
    ["command gate", "command gates", delta.added_command_gates],
    ["level", "levels", raisedTo(delta.raised_side_effect_level)],
    ["tier", "tiers", raisedTo(delta.raised_autonomy_tier)],
  ];
  return permissions.flatMap(([one, many, names]) =>
    names.length > 0 ? `the ${names.length === 1 ? one : many} ${showAll(names, most)}` : [],
  );
}

/** For the formats that have no place for a bundle's own headline: the base, and who approved what. */
export function summaryLines({ bundles, check }: Results): string[] {
  const approvals = bundles.flatMap((bundle) =>
    bundle.approval ? `In ${placeText(bundle)}, ${approvalText(bundle.approval)}` : [],
  );
  return check ? [tally(bundles, check), ...approvals] : [];
}

// What a rejection tells a person who wants to accept it.

/** A reason quotes an agent's names, and is pasted from wherever the report is shown. */
const MARKUP = /[<>`@[{}]/g;

const inertJson = (text: string) =>
  jsonText(text).replace(MARKUP, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** The entries to paste into `waivers` in the config, one on each line, with their commas. */
export function waiverLines({ bundles }: Results): string[] {
  const findings = bundles.flatMap(({ review }) => review?.report.capability_delta.widening ?? []);
  const reasons = new Map<string, string>();
  for (const { waivable, fingerprint, detail } of findings) if (waivable) reasons.set(fingerprint, detail);
  return [...reasons].map(([fingerprint, reason], index) => {
    const comma = index < reasons.size - 1 ? "," : "";
    return `{ "fingerprint": "${fingerprint}", "reason": ${inertJson(reason)} }${comma}`;
  });
}

export const approveCommand = (base: string): string =>
  `patchgate approve --base ${showInCommand(base, "REF")} --key FILE --reason TEXT`;

export interface WaysToAccept {
  commandTitle: string;
  command: string;
  waiversTitle: string;
  waivers: string[];
}

/** Undefined unless a `check` rejects something that a person can accept. */
export function waysToAccept(results: Results): WaysToAccept | undefined {
  const { check } = results;
  const waivers = check ? waiverLines(results) : [];
  if (!check || waivers.length === 0) return undefined;
  return {
    commandTitle: check.hasReviewers
      ? "A reviewer can approve this change, and commit the receipts with it"
      : "Once the base's patchgate.config.json lists reviewers, one of them can approve this change",
    command: approveCommand(check.base_name),
    waiversTitle: "Or add these to waivers in patchgate.config.json, on the base branch",
    waivers,
  };
}
