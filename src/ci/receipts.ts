import { type ApprovedChange, approvalIn, type Binding, type ReviewerKeys } from "../receipts/approval.js";
import { linkTo, unproven } from "../receipts/receipt.js";
import { read } from "../schema/read.js";
import type { Receipt } from "../schema/receipt.js";
import type { Remark, SignedApproval } from "../schema/reports.js";
import { lazy } from "../util/collections.js";
import { problemIn, unlessProblem } from "../util/errors.js";
import { show, showAsSpelt } from "../util/text.js";
import { type Checkout, changedAmong } from "./checkout.js";
import { contentsEverNamed, firstCommitOf } from "./git/history.js";
import { isReceiptName, RECEIPT_SUFFIX } from "./patterns.js";

const NO_HISTORY =
  "This clone lacks the history that a receipt is checked against. Run `git fetch --unshallow origin`.";

export const receiptPathOf = (file: string): string => file + RECEIPT_SUFFIX;

/** It is the base's first commit that counts, since a branch can give itself any. */
export function bindingOf({ repository, base, before, after }: Checkout, name: string): Binding {
  if (repository.isShallow) throw unproven(NO_HISTORY);
  // A link to a folder only gives a file a second name, unless it is this change that makes or turns the link.
  const place = after.listing.placeOf(name);
  const file = place !== undefined && place === before.listing.placeOf(name) ? place : name;
  return { file, repository: firstCommitOf(repository.git, base.tip) };
}

/** The receipts beside the files of one change. */
export class ReceiptReader {
  readonly #checkout: Checkout;
  readonly #reviewers: ReviewerKeys;
  readonly #now: Date;
  readonly #remarks: Remark[] = [];
  /** By their real paths. */
  readonly #examined = new Set<string | undefined>();
  readonly #spent = lazy(() => spentReceipts(this.#checkout));

  constructor(checkout: Checkout, reviewers: ReviewerKeys, now: Date) {
    this.#checkout = checkout;
    this.#reviewers = reviewers;
    this.#now = now;
  }

  /** The approval of exactly this change, if the receipt beside the file is one. */
  approvalOf(file: string, change: ApprovedChange, listed: readonly string[] = []): SignedApproval | undefined {
    const { after, limits } = this.#checkout;
    const path = receiptPathOf(file);
    if (!after.has(path)) return undefined;
    this.#examined.add(after.listing.realPathOf(path));
    // One that an earlier change left behind is no news, unless it looks as if it approved this one.
    let isNews = changedAmong(this.#checkout, [path]).length > 0;
    try {
      const receipt = read("Receipt", after.read(path), limits);
      const binding = bindingOf(this.#checkout, file);
      const demands = { change, binding, reviewers: this.#reviewers, now: this.#now, listed };
      const approval = approvalIn(receipt, demands, limits);
      isNews = true;
      this.#refuseIfSpent(receipt);
      this.#refuseIfUntraceable(path);
      return { receipt: path, ...approval };
    } catch (error) {
      const { code, detail } = problemIn(error);
      if (isNews) this.#remarks.push(remarkOn(path, code === "malformed" ? `It is no receipt. ${detail}` : detail));
      return undefined;
    }
  }

  /** On those that waive nothing. Call it last. If every bundle was checked, it also names those beside no change. */
  remarks(wasAllChecked: boolean): Remark[] {
    const { after } = this.#checkout;
    const others = [...(wasAllChecked ? after.listing.files : [])].filter(
      (path) => isReceiptName(path) && after.has(path) && !this.#examined.has(after.listing.realPathOf(path)),
    );
    const cause = "No changed bundle beside it was compared.";
    return [...this.#remarks, ...changedAmong(this.#checkout, others).map((path) => remarkOn(path, cause))];
  }

  #refuseIfSpent(receipt: Receipt): void {
    const spent = this.#spent();
    if (spent.ids.has(linkTo(receipt))) throw unproven("It is spent: the base's history holds it. Approve again.");
    if (spent.isComplete) return;
    throw unproven(NO_HISTORY);
  }

  /** A later check must be able to find it in the history, or it could be used again. */
  #refuseIfUntraceable(path: string): void {
    const { after } = this.#checkout;
    const real = after.listing.realPathOf(path) ?? "";
    if (!isReceiptName(real) || !after.listing.files.has(real)) {
      throw unproven("Git would not store it under a receipt's name: it is a link, ignored, or in a submodule.");
    }
    const { filter } = after.conversionsOf(real);
    if (filter === undefined) return;
    throw unproven(
      `Git stores it through the filter ${show(filter)}. Add \`*${RECEIPT_SUFFIX} -filter\` to .gitattributes.`,
    );
  }
}

function remarkOn(file: string, cause: string): Remark {
  return { code: "receipt_void", file, line: 1, message: `${showAsSpelt(file)} waives nothing. ${cause}` };
}

/** A receipt is known by what was signed, since anyone can move its file or write the envelope anew. */
function spentReceipts({ repository, base, limits }: Checkout) {
  const contents = contentsEverNamed(repository.git, base.tip, `*${RECEIPT_SUFFIX}`);
  // Git may store more bytes than a checkout had.
  const roomy = { ...limits, maxBytes: Number.POSITIVE_INFINITY };
  const receipts = contents.flatMap((bytes) => (bytes && unlessProblem(() => read("Receipt", bytes, roomy))) ?? []);
  return { ids: new Set(receipts.map(linkTo)), isComplete: !contents.includes(undefined) };
}
