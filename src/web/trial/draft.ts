import anyRecipient from "../../../examples/n8n/any-recipient.json" with { type: "json" };
import billing from "../../../examples/n8n/billing.json" with { type: "json" };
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

/** The texts in the boxes, and which of those are an example's, untouched. */
interface Texts {
  boxes: BoxTexts;
  fromExample: BoxName[];
}

interface TrialDraft extends Texts {
  /** Absent once anything is edited, so that no verdict stands beside other texts. */
  question?: TrialQuestion;
}

/** All of the person's own work that a click has taken out of the boxes. Nothing leaves it but by Dismiss. */
interface TrialHistory {
  earlier: Texts[];
  later: Texts[];
  /** A sentence on what last replaced the texts. */
  news: string;
}

const BLANK = { name: "", text: "" };
const NO_HISTORY: TrialHistory = { earlier: [], later: [], news: "" };

export const { kept: draft, isAtRisk } = keptInTab<TrialDraft>("draft", {
  boxes: { bundle: BLANK, change: BLANK, ceiling: BLANK },
  fromExample: [],
});

/** Kept apart, so that the boxes survive a reload even when this is too large to. */
export const { kept: replaced } = keptInTab("undo", NO_HISTORY);

export function check(question: Partial<TrialQuestion> = {}): void {
  draft.value = { ...draft.value, question: { waive: [], ...question, id: Math.random() } };
}

export function forgetAnswer(): void {
  draft.value = { ...draft.value, question: undefined };
}

const namesIn = (boxes: Partial<BoxTexts>) => Object.keys(boxes) as BoxName[];

const hasOwnWork = ({ boxes, fromExample }: Texts, names = namesIn(boxes)) =>
  names.some((box) => !fromExample.includes(box) && boxes[box].text.trim() !== "");

/** An example's ceiling goes with the example. Left behind, it would allow things in the person's own workflow. */
function fill(some: Partial<BoxTexts>, { isAllNew }: { isAllNew: boolean }): void {
  const { boxes, fromExample } = draft.value;
  const filled = { ...(isAllNew && fromExample.includes("ceiling") && { ceiling: BLANK }), ...some };
  draft.value = { boxes: { ...boxes, ...filled }, fromExample: fromExample.filter((box) => !(box in filled)) };
}

/** `isAllNew` tells that nothing of the box's old text is left. */
export const edit = (box: BoxName, file: TypedFile, isAllNew: boolean): void => fill({ [box]: file }, { isAllNew });

/** Puts other texts in some boxes, in a way that can be undone. */
export function replace(some: Partial<BoxTexts>, news: string, isExample = false): void {
  const { question: _question, ...texts } = draft.value;
  if (hasOwnWork(texts, namesIn(some))) {
    replaced.value = { ...replaced.value, earlier: [...replaced.value.earlier, texts], news };
  }
  if (isExample) draft.value = { boxes: { ...texts.boxes, ...some }, fromExample: namesIn(some) };
  else fill(some, { isAllNew: true });
}

/** What it takes out of the boxes goes to the other list, so going back and forth loses nothing either. */
function step(from: "earlier" | "later", to: "earlier" | "later", news: string): void {
  const { question: _question, ...texts } = draft.value;
  const lists = replaced.value;
  const wanted = lists[from].at(-1);
  if (!wanted) return;
  const kept = hasOwnWork(texts) ? [...lists[to], texts] : lists[to];
  replaced.value = { ...lists, [from]: lists[from].slice(0, -1), [to]: kept, news };
  draft.value = wanted;
}

export const undo = (): void => step("earlier", "later", "Your earlier texts are back.");
export const redo = (): void => step("later", "earlier", "Your later texts are back.");

export function forgetHistory(): void {
  replaced.value = NO_HISTORY;
}

export function swap(): void {
  const { bundle, change } = draft.value.boxes;
  fill({ bundle: change, change: bundle }, { isAllNew: false });
  check();
}

const typed = (value?: object) => ({ name: "", text: value ? `${JSON.stringify(value, null, 2)}\n` : "" });

const example = (change: object, parent?: object, workflow: object = bundle): BoxTexts => ({
  bundle: typed(workflow),
  change: typed(change),
  ceiling: typed(parent),
});

export const EXAMPLES: Record<string, BoxTexts> = {
  "Harmless verifier": example(verifier),
  "Skipped approval": example(bypass),
  "Forgotten limits": example(tidy),
  "Allowed by a ceiling": example(lint, ceiling),
  "n8n: any recipient": example(anyRecipient, undefined, billing),
};
