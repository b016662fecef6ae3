// One document in words, for a person who wants to know what a step may do.

import type { Overview } from "../schema/reports.js";
import { spendOnText } from "../util/limits.js";
import { showWhole, visible } from "../util/text.js";

export interface Profile {
  /** What the runtime calls a step. */
  noun: string;
  /** The step at which a reader should start. */
  entry: string | undefined;
  /** What holds for every step. */
  traits: Trait[];
  overview?: Overview;
  /** In the document's own order, which is often the order in which they run. */
  steps: StepProfile[];
}

export interface StepProfile {
  id: string;
  kind: string;
  isReached: boolean;
  isProtected: boolean;
  /** `note` is for one that it cannot simply call, such as "denied". */
  tools: { name: string; note?: string }[];
  /** The answers that every run needs to get here. Undefined if it needs none. */
  waitsFor: string | undefined;
  traits: Trait[];
}

export interface Trait {
  title: string;
  lines: string[];
  /** It lifts a confinement that a reader would take for granted. */
  isWarning?: boolean;
  /** Each of its lines is a script or a query, with line breaks of its own. */
  isCode?: boolean;
}

type Line = string | false | null | undefined;

/** A list of one, or an empty list if there is nothing to say. */
export function trait(title: string, given: Line | readonly Line[], isWarning = false): Trait[] {
  const lines = [given].flat().filter((line): line is string => Boolean(line));
  // Every step repeats what it inherits, so a small document can have a huge profile.
  spendOnText(lines);
  return lines.length > 0 ? [{ title, lines, isWarning }] : [];
}

export const namesText = (names: readonly string[]): string => names.map(showWhole).join(", ");

/** A value that is not interpreted, from its JSON. */
export function valueText(json: string): string {
  const value: unknown = JSON.parse(json);
  const names = [value].flat();
  const isNames = names.length > 0 && names.every((name) => typeof name === "string");
  return isNames ? namesText(names) : visible(json);
}

/** "max_steps: 20" */
export const settingText = (name: string, json: string): string => `${showWhole(name)}: ${valueText(json)}`;

/** "a yes at lead, and either a yes at board or a yes at clerk" */
export function waitText(each: readonly string[], oneOf: readonly string[]): string | undefined {
  return [...each, ...(oneOf.length > 0 ? [`either ${oneOf.join(", or ")}`] : [])].join(", and ") || undefined;
}
