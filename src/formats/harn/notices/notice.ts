// What a notice is made of, and what several share.

import type { Routes } from "../../../graph/routes.js";
import type { NoticeKind } from "../../../schema/kinds.js";
import { show } from "../../../util/text.js";
import type { Path } from "../../../util/values.js";
import type { Comparison } from "../comparison.js";
import type { Rewording } from "../model/text.js";

/** All that a report says of one notice. It needs no witness. */
export interface NoticeExplanation {
  sentence: string;
  /** If not its kind's remedy. */
  hint?: string;
  /** What changed. It makes the fingerprint, so it must never change once released. */
  identity: unknown;
  /** The default is the notice's node. */
  path?: Path;
  from?: unknown;
  to?: unknown;
  suspects?: Path[];
}

/** What gives the passes that a notice is about. */
export type Guard = "gate" | "protected_step";

export interface ValueChange {
  from: unknown;
  to: unknown;
}

export const SPEND_CAPS = ["max_tokens", "max_iterations", "max_nudges"] as const;

/** A cap is higher, or gone. */
export const wentUp = ({ from, to }: ValueChange): boolean => from != null && (to == null || Number(to) > Number(from));

/** The wording for each case of a union of notices. A new case does not compile until it has some. */
export type NoticeRules<Notice extends { rule: string }> = {
  [Name in Notice["rule"]]: (notice: Extract<Notice, { rule: Name }>, comparison: Comparison) => NoticeExplanation;
};

/**
 * Looks once with only the real gates, and again with the protected steps as gates too. A protected step asks nobody,
 * so it may add a notice, and never hides one.
 */
export function underEachGuard<Notice extends { node: string }>(
  comparison: Comparison,
  find: (comparison: Comparison, routes: Routes, guard: Guard) => Notice[],
): Notice[] {
  const ofGates = find(comparison, comparison.approvalRoutes(), "gate");
  if (comparison.protectedSteps.size === 0) return ofGates;
  const told = new Set(ofGates.map(({ node }) => node));
  return [...ofGates, ...find(comparison, comparison.routes(), "protected_step").filter(({ node }) => !told.has(node))];
}

/** Texts and objects are too long for a sentence. */
export function changeOf(name: string, kind: NoticeKind, from: unknown, to: unknown): string {
  if (kind === "text") return from == null ? `The ${name} is new.` : `The ${name} changed.`;
  if (typeof (to ?? from) === "object") return `The ${name} changed.`;
  return `The ${name} changed from ${show(from ?? null)} to ${show(to ?? null)}.`;
}

export const GUARD_WORDS: Record<Guard, { need: string; giver: string; loop: string }> = {
  gate: { need: "approval", giver: "a gate", loop: "asks nobody, so one approval" },
  protected_step: { need: "protected step", giver: "one", loop: "leaves out a protected step, so one run of that" },
};

export const textParts = ({ parts }: Rewording) =>
  parts.map((part) => (part === "tools" ? "tools' descriptions" : part)).join(" and ");
