import { hashOf } from "../json/canonical.js";
import type { SigningKey } from "../receipts/keys.js";
import { jsonText } from "../render/json.js";
import { VERSION } from "../report/report.js";
import type { Settings } from "../report/settings.js";
import type { ProposalStatus } from "../schema/orders.js";
import type { Caller } from "../schema/proposals.js";
import type { ReportSummary } from "../service/answer.js";
import type { AnswerBody } from "../service/runner.js";
import { recordStart } from "../store/copies.js";
import { movedAmong } from "../store/proposals.js";
import type { Reserve } from "../store/sizes.js";
import type { Store } from "../store/store.js";
import { BundleTexts } from "./bundle-texts.js";
import type { ProposalTask, Rules } from "./judging/tasks.js";
import { Turns } from "./turns.js";
import { Waiters } from "./waiters.js";

/** What one copy of the service needs to handle proposals. */
export interface Desk {
  store: Store;
  key: SigningKey;
  settings: Settings;
  /** The hash of all in this copy that a verdict depends on. */
  rules: string;
  /** The base of links, with no slash at its end. */
  publicUrl: () => string;
  /** Hears of each status that a proposal takes, once it is committed. */
  onStatus: (status: ProposalStatus) => void;
  bundles: BundleTexts;
  turns: Turns;
  waiters: Waiters;
}

/** One request, from someone with a token. */
export interface DeskVisit {
  desk: Desk;
  caller: Caller;
  /** Does a task in this thread or on a worker. It gives the answer's text, and throws a refusal. */
  run: (task: ProposalTask) => Promise<AnswerBody>;
  /** The same for a task whose answer is data of our own, and is not sent. */
  dataFrom: <T>(task: ProposalTask) => Promise<T>;
  /** Counts bytes from the store as held until the caller has read the answer. */
  reserve: Reserve;
  /** Aborts once the caller has gone. */
  signal: () => AbortSignal;
  /** Hears of each judgement, for the log. */
  onReport: (summary: ReportSummary) => void;
}

export async function openDesk(given: Omit<Desk, "rules" | "bundles" | "turns" | "waiters">): Promise<Desk> {
  const { store, key } = given;
  const { limits, allow = [], failOn, pinnedCeiling, allowWithinCeiling, marks } = given.settings;
  // The config's waivers are left out: they would let through changes that no one saw.
  const rules: Rules = { allow, failOn, pinnedCeiling, allowWithinCeiling, marks };
  const hash = hashOf([VERSION, jsonText(rules)]);
  await store.write("start", (db) => recordStart(db, key, { hash, settings: jsonText(rules) }));
  return {
    ...given,
    settings: { ...rules, limits, view: "brief" },
    rules: hash,
    bundles: new BundleTexts(),
    turns: new Turns(),
    waiters: new Waiters((ids) => store.read((db) => movedAmong(db, ids))),
  };
}

export const NO_BODY = new Uint8Array();
