import type { Results } from "../report/results.js";
import { showInCommand } from "../support/words.js";
import { jsonText } from "./json.js";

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
