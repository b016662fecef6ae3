import { parseDocument } from "../files/document.js";
import { locateIn } from "../files/locate.js";
import { asVersionOf } from "../importers/sides.js";
import type { CheckedBundle } from "../report/results.js";
import { reviewEdit, reviewNewBundle } from "../report/review.js";
import type { Settings } from "../report/settings.js";
import type { Bundle } from "../schema/bundle.js";
import { PatchgateError, problem } from "../support/problem.js";
import { showAsSpelt } from "../support/words.js";
import type { Checkout, Subject } from "./checkout.js";
import type { Remark } from "./config.js";

type Contents = Map<string, Uint8Array>;

/** Reads both versions of a bundle, and reviews the change between them. */
export class SubjectReviewer {
  /** What was odd about the files on the way. */
  readonly remarks: Remark[] = [];
  readonly #checkout: Checkout;
  readonly #oldContents: Contents;
  readonly #waive: string[];
  readonly #settings: Settings;

  constructor(checkout: Checkout, oldContents: Contents, waive: string[], settings: Settings) {
    this.#checkout = checkout;
    this.#oldContents = oldContents;
    this.#waive = waive;
    this.#settings = settings;
  }

  /** A file that cannot be checked gives a problem, so that it does not hide the others. */
  async review(subject: Subject): Promise<Pick<CheckedBundle, "review" | "locate" | "problem">> {
    try {
      const { bundle: after, locate } = await this.#openNow(subject);
      const before = await this.#openAtBase(subject);
      const request = { after: before && subject.from ? asVersionOf(before, after) : after, waive: this.#waive };
      const review = before
        ? reviewEdit({ ...request, before }, this.#settings)
        : reviewNewBundle(request, this.#settings);
      return { review, locate };
    } catch (error) {
      if (error instanceof PatchgateError) return { problem: error.problem };
      throw error;
    }
  }

  async #openNow(subject: Subject) {
    const { repository, limits } = this.#checkout;
    const opened = await this.#open(subject, new Map(subject.now.map((path) => [path, repository.read(path, limits)])));
    for (const { code, message } of opened.warnings)
      this.remarks.push({ code, file: fileOf(subject), line: 1, message });
    return opened;
  }

  /** Undefined if the bundle is new. So is one that was unreadable, or the change that mends it would be blocked. */
  async #openAtBase(subject: Subject): Promise<Bundle | undefined> {
    if (subject.old.length === 0) return undefined;
    const contents = new Map(subject.old.map((path) => [path, this.#oldContentOf(path)]));
    try {
      return (await this.#open(subject, contents)).bundle;
    } catch (error) {
      if (!(error instanceof PatchgateError)) throw error;
      const file = fileOf(subject);
      const message = `${showAsSpelt(file)} is unreadable at the base, so it is judged as a new bundle.`;
      this.remarks.push({ code: "base_unreadable", file, line: 1, message });
      return undefined;
    }
  }

  #oldContentOf(path: string): Uint8Array {
    const bytes = this.#oldContents.get(path);
    if (bytes) return bytes;
    throw problem("not_found", `Cannot read ${showAsSpelt(path)} at the base.`);
  }

  async #open({ from }: Subject, contents: Contents) {
    const { limits } = this.#checkout;
    if (from) return (await import("../files/imported.js")).importFiles(from, contents, limits);
    const [[name, bytes]] = [...contents] as [[string, Uint8Array]];
    const document = await parseDocument("Bundle", name, bytes, limits);
    return { bundle: document.value, locate: locateIn(document), warnings: [] };
  }
}

const fileOf = ({ name, now }: Subject) => now[0] ?? name;
