import type { Change } from "../authority/change.js";
import { amended, type Gain, type Notice } from "../authority/gain.js";
import { canonical, sha256 } from "../json/canonical.js";
import { sourceOf } from "../model/sources.js";
import { type Authors, authorOf } from "../patch/draft.js";
import type { Finding } from "../schema/findings.js";
import { KINDS } from "../schema/kinds.js";
import { spend, spendOnText } from "../support/budget.js";
import { COST } from "../support/costs.js";
import { nearest, type Path, pointerTo } from "../support/pointer.js";
import { show } from "../support/words.js";
import { detailOf, hintOf, lossOf } from "./wording.js";

const POLICY_FIELDS = ["tools", "capability_policy", "approval_policy"];

/** Turns what the rules found into a report's findings: in words, at a place, with a fingerprint. */
export class Findings {
  readonly #change: Change;
  readonly #authors: Authors;

  constructor(change: Change, authors: Authors) {
    this.#change = change;
    this.#authors = authors;
  }

  /**
   * The bundle's id is in it so that a waiver for one bundle opens no other. It is 128 bits because an agent chooses
   * both the finding that a person waives and the one that it would like to slip in.
   */
  #fingerprint({ kind, node, what }: Gain | Notice, more: unknown): string {
    return sha256(canonical([this.#change.before.spec.id ?? "", kind, node ?? null, what, more ?? null])).slice(0, 32);
  }

  #blame({ causes = [], node, excess }: Pick<Gain, "causes" | "node" | "excess">, path: Path): number | null {
    if (this.#authors.size === 0 || excess === "preexisting") return null;
    const ofNode = node === undefined ? [] : POLICY_FIELDS.map((field) => ["workflow", "nodes", node, field]);
    for (const place of [...causes, path, ...ofNode]) {
      const author = authorOf(this.#authors, place);
      if (author !== undefined) return author;
    }
    return null;
  }

  #finding(found: Gain | Notice, detail: string, path: Path, fingerprint: string): Finding {
    spend(COST.finding);
    spendOnText([found.node, path, found.from, found.to, "route" in found && found.route]);
    const { before, after } = this.#change;
    const source = sourceOf([after.spec, before.spec], found.path);
    return {
      kind: found.kind,
      detail: source ? `${detail.slice(0, -1)} (${show(source.key)} in ${show(source.file)}).` : detail,
      from: found.from ?? null,
      to: found.to ?? null,
      node_id: found.node ?? null,
      pointer: pointerTo(nearest(after.spec, path)),
      op_index: this.#blame(found, path),
      preexisting: false,
      waivable: true,
      hint: null,
      fingerprint,
      witness: null,
      ...(source && { source }),
    };
  }

  ofGain(gain: Gain): Finding {
    const finding = this.#finding(gain, detailOf(gain), gain.path, this.#fingerprint(gain, gain.entry ?? gain.tools));
    finding.preexisting = gain.excess === "preexisting";
    finding.waivable = gain.excess === undefined;
    finding.hint = hintOf(gain, finding);
    finding.witness = gain.route ?? null;
    return finding;
  }

  /** A gain of the reverse comparison. Its path is in the earlier bundle, where a list index means another item. */
  ofLoss(gain: Gain): Finding {
    const index = gain.path.findIndex((key) => typeof key === "number");
    const path = index < 0 ? gain.path : gain.path.slice(0, index);
    const loss = amended(gain, { from: gain.to, to: gain.from, causes: [] });
    const finding = this.#finding(loss, lossOf(gain), path, this.#fingerprint(gain, ["lost", gain.tools]));
    finding.waivable = false;
    return finding;
  }

  ofNotice(notice: Notice): Finding {
    const finding = this.#finding(notice, notice.detail, notice.path, this.#fingerprint(notice, null));
    finding.hint = KINDS[notice.kind].remedy;
    return finding;
  }
}
