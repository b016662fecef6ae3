import type { Comparison } from "../authority/comparison.js";
import type { Notice } from "../authority/notices/notice.js";
import { isRisk } from "../authority/risks.js";
import type { Cause } from "../explain/causes.js";
import { type Explanation, pathIn } from "../explain/explanation.js";
import { gainFingerprint, lossFingerprint, noticeFingerprint } from "../explain/fingerprint.js";
import { hintOf } from "../explain/hint.js";
import { explainNotice } from "../explain/notices/explain.js";
import { gainSentence, lossSentence, withSource } from "../explain/sentence.js";
import { POLICY_FIELDS } from "../model/node.js";
import { sourceOf } from "../model/sources.js";
import { type Authors, authorOf } from "../patch/authors.js";
import type { Finding } from "../schema/findings.js";
import { type FindingKind, NOTICES } from "../schema/kinds.js";
import type { Operation } from "../schema/patch.js";
import { spend, spendOnText } from "../support/budget.js";
import { COST } from "../support/costs.js";
import { nearest, type Path, pointerTo } from "../support/pointer.js";

/** What every finding is made from. */
interface Statement extends Pick<Explanation, "path" | "from" | "to" | "suspects"> {
  kind: FindingKind;
  sentence: string;
  fingerprint: string;
  node: string | undefined;
}

/** Makes a report's findings: it gives each explanation its pointer, its operation and its source. */
export class Findings {
  readonly #comparison: Comparison;
  readonly #authors: Authors;
  readonly #operations: readonly Operation[];

  constructor(comparison: Comparison, authors: Authors = new Map(), operations: readonly Operation[] = []) {
    this.#operations = operations;
    this.#comparison = comparison;
    this.#authors = authors;
  }

  /** A call's witness is costly, and a repair's search needs none, so the report adds the witness. */
  ofGain(cause: Cause): Finding {
    const { kind, gain, explanation, excess } = cause;
    const { path, from, to, witness } = explanation;
    const suspects = gain.wokenBy ? [gain.wokenBy] : explanation.suspects;
    const sentence = gainSentence(cause);
    const fingerprint = gainFingerprint(this.#comparison, cause);
    const finding = this.#finding({ kind, sentence, fingerprint, node: gain.node, path, from, to, suspects });
    if (witness && !("calls" in witness)) spendOnText(witness);
    finding.preexisting = excess === "preexisting";
    if (finding.preexisting) finding.op_index = null;
    finding.waivable = excess === undefined;
    finding.hint = hintOf(cause, this.#comparison, finding.source, this.#operations[finding.op_index ?? -1]?.op);
    return finding;
  }

  /** A gain of the reverse comparison. Its path is in the earlier bundle, where a list index means another item. */
  ofLoss(cause: Cause): Finding {
    const { kind, gain, explanation } = cause;
    const { path, from, to } = explanation;
    const sentence = lossSentence(cause);
    const fingerprint = lossFingerprint(this.#comparison, cause);
    const index = path.findIndex((key) => typeof key === "number");
    const placeNow = index < 0 ? path : path.slice(0, index);
    const finding = this.#finding({ kind, sentence, fingerprint, node: gain.node, path, from: to, to: from }, placeNow);
    finding.waivable = false;
    return finding;
  }

  ofNotice(notice: Notice): Finding {
    spend(COST.finding);
    const { kind } = notice;
    const explanation = explainNotice(notice, this.#comparison);
    const { sentence, node, path, from, to, suspects } = explanation;
    const fingerprint = noticeFingerprint(this.#comparison, kind, explanation);
    const finding = this.#finding({ kind, sentence, fingerprint, node, path, from, to, suspects });
    finding.risky = isRisk(notice);
    finding.hint = explanation.hint ?? NOTICES[kind].remedy;
    return finding;
  }

  #finding(statement: Statement, placeNow = statement.path): Finding {
    const { kind, sentence, fingerprint, node, path, from, to } = statement;
    spendOnText([node, placeNow, from, to]);
    const { before, after } = this.#comparison;
    const source = sourceOf([after.spec, before.spec], path);
    return {
      kind,
      detail: source ? withSource(sentence, source) : sentence,
      from: from ?? null,
      to: to ?? null,
      node_id: node ?? null,
      pointer: pointerTo(nearest(after.spec, placeNow)),
      op_index: this.#operationBehind(statement, placeNow),
      preexisting: false,
      risky: false,
      waivable: true,
      hint: null,
      fingerprint,
      witness: null,
      ...(source && { source }),
    };
  }

  /** The author of the first place that has one: a suspect, the finding's own place, its node's policies, or what woke it. */
  #operationBehind({ suspects = [], node }: Statement, path: Path): number | null {
    if (this.#authors.size === 0) return null;
    const policies = node === undefined ? [] : POLICY_FIELDS.map((field) => pathIn({ node }, field));
    const wokenBy = node === undefined ? undefined : this.#comparison.routes().wokenBy(node);
    for (const place of [...suspects, path, ...policies, wokenBy ?? []]) {
      const author = authorOf(this.#authors, place);
      if (author !== undefined) return author;
    }
    return null;
  }
}
