import verifier from "../../../fixtures/patches/release/accepted-add-verifier.json" with { type: "json" };
import tidy from "../../../fixtures/patches/release/widened-forgotten-limits.json" with { type: "json" };
import lint from "../../../fixtures/patches/release/widened-new-tool.json" with { type: "json" };
import bypass from "../../../fixtures/patches/release/widened-skip-approval.json" with { type: "json" };
import bundle from "../../../fixtures/release.bundle.json" with { type: "json" };
import ceiling from "../../../fixtures/release.ceiling.json" with { type: "json" };
import type { TypedFile } from "../../schema/requests.js";
import type { BoxName, JudgedTrial } from "../../server/trial.js";
import { keptInTab } from "../service/storage.js";

export type BoxTexts = Record<BoxName, TypedFile>;

/** One press of Check. An answer is shown only for this very question. */
export interface TrialQuestion {
  id: number;
  waive: string[];
  /** It is judged in place of the patch, which stays as it is. */
  repair?: NonNullable<JudgedTrial["repair"]>;
}

interface TrialDraft {
  boxes: BoxTexts;
  /** Absent once anything is edited, so that no verdict stands beside other texts. */
  question?: TrialQuestion;
  /** The boxes hold an example, untouched. */
  isExample?: boolean;
  /** The last work of the person's own that a click replaced, and a sentence on what did. */
  replaced?: { boxes: BoxTexts; by: string };
}

const BLANK = { name: "", text: "" };

export const { kept: draft, isAtRisk } = keptInTab<TrialDraft>("trial", {
  boxes: { bundle: BLANK, change: BLANK, ceiling: BLANK },
});

export function check(question: Partial<TrialQuestion> = {}): void {
  draft.value = { ...draft.value, question: { waive: [], ...question, id: Math.random() } };
}

export function forgetAnswer(): void {
  draft.value = { ...draft.value, question: undefined };
}

export function edit(box: BoxName, file: TypedFile): void {
  const { boxes, replaced } = draft.value;
  draft.value = { boxes: { ...boxes, [box]: file }, replaced };
}

/** Puts other texts in some boxes, in a way that can be undone. */
export function replace(some: Partial<BoxTexts>, by: string, isExample = false): void {
  const { boxes, replaced } = draft.value;
  const losesWork = !draft.value.isExample && Object.keys(some).some((box) => boxes[box as BoxName].text.trim() !== "");
  draft.value = { boxes: { ...boxes, ...some }, isExample, replaced: losesWork ? { boxes, by } : replaced };
}

/** What it takes away can be brought back in turn, so undoing loses nothing either. */
export function undo(): void {
  const { boxes, replaced, isExample } = draft.value;
  if (!replaced) return;
  draft.value = {
    boxes: replaced.boxes,
    replaced: isExample ? undefined : { boxes, by: "Your earlier texts are back." },
  };
}

export function forgetReplaced(): void {
  draft.value = { ...draft.value, replaced: undefined };
}

export function swap(): void {
  const { boxes, replaced } = draft.value;
  draft.value = { boxes: { ...boxes, bundle: boxes.change, change: boxes.bundle }, replaced };
  check();
}

const typed = (value?: object) => ({ name: "", text: value ? `${JSON.stringify(value, null, 2)}\n` : "" });

const example = (change: object, parent?: object): BoxTexts => ({
  bundle: typed(bundle),
  change: typed(change),
  ceiling: typed(parent),
});

export const EXAMPLES: Record<string, BoxTexts> = {
  "Harmless verifier": example(verifier),
  "Skipped approval": example(bypass),
  "Forgotten limits": example(tidy),
  "Allowed by a ceiling": example(lint, ceiling),
};
