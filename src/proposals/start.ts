import { existsSync } from "node:fs";
import { join } from "node:path";
import { createPrivateFile, loadSigningKey } from "../files/keys.js";
import { hashOf } from "../json/canonical.js";
import { newKey, type SigningKey } from "../receipts/keys.js";
import { jsonText } from "../render/json.js";
import { VERSION } from "../report/report.js";
import { KEY_FILE } from "../store/location.js";
import { expireSuspensions, movedAmong } from "../store/proposals.js";
import { findNewestStart, recordStart } from "../store/starts.js";
import type { Store } from "../store/store.js";
import type { Db, StartRow } from "../store/tables.js";
import { hasWorkflows } from "../store/workflows.js";
import { problem } from "../support/problem.js";
import { showAsSpelt } from "../support/words.js";
import { countersignAll } from "./countersign.js";
import type { Desk } from "./desk.js";
import type { Rules } from "./judging/tasks.js";
import { Sweeper } from "./sweep.js";
import { Turns } from "./turns.js";
import { Waiters } from "./waiters.js";

// What a service does to its store as it starts. A flag that is left out must not quietly change what the store is.

export interface StartOptions
  extends Pick<Desk, "settings" | "dailyQuota" | "publicUrl" | "runner" | "onStatus" | "onError"> {
  /** Without one, the folder's own. */
  key?: SigningKey;
  /** Which of these flags the operator gave. */
  flags: { config: boolean; ceiling: boolean; noConfig: boolean };
}

/** A config may give way to a ceiling, or the reverse. But to leave one out, and add nothing, looks like a slip. */
async function refuseForgottenConfig(db: Db, last: StartRow | undefined, flags: StartOptions["flags"]): Promise<void> {
  if (flags.config || flags.noConfig) return;
  // A store that has lost the record of its last start may have had both.
  const mayHaveHad = !last && (await hasWorkflows(db));
  const { has_config, has_ceiling } = last ?? { has_config: mayHaveHad, has_ceiling: mayHaveHad };
  const isForgotten = flags.ceiling ? has_config && has_ceiling : has_config || has_ceiling;
  if (!isForgotten) return;
  const [what, flag] = has_config ? ["a config", "--config"] : ["a ceiling", "--ceiling"];
  const cause = `This store last ran with ${what}, and without that, what it held back would pass.`;
  throw problem("malformed", `${cause} Give ${flag} again, or --no-config if you mean to run without.`);
}

/** A folder's own key, which it makes if it has never signed. Hosts would trust no other than the last one. */
async function ownKeyOf(db: Db, folder: string, last: StartRow | undefined): Promise<SigningKey> {
  const file = join(folder, KEY_FILE);
  const hasSigned = await hasWorkflows(db);
  if (!hasSigned) createPrivateFile(file, newKey().pem);
  const key = existsSync(file) ? await loadSigningKey(file) : undefined;
  if (key && (!hasSigned || key.keyid === last?.keyid)) return key;
  const cause = `This store has signed receipts, and ${showAsSpelt(file)} is ${key ? "not known to be the key last in use" : "not there"}.`;
  const remedy = "Give that key with --signing-key. If it is lost, give a new one from patchgate keygen.";
  throw problem("malformed", `${cause} ${remedy}`);
}

/** Makes this copy's rules and key the store's. If it refuses, the store is as it was. */
export async function openDesk(store: Store, { key: givenKey, flags, ...given }: StartOptions): Promise<Desk> {
  const { limits, allow = [], failOn, pinnedCeiling, allowWithinCeiling, marks } = given.settings;
  // The config's waivers are left out: they would let through changes that no one saw.
  const rules: Rules = { allow, failOn, pinnedCeiling, allowWithinCeiling, marks };
  const hash = hashOf([VERSION, jsonText(rules)]);
  const key = await store.start(async (db) => {
    const last = await findNewestStart(db);
    await refuseForgottenConfig(db, last, flags);
    const chosen = givenKey ?? (await ownKeyOf(db, store.location, last));
    await recordStart(db, chosen, { hash, settings: jsonText(rules) }, flags);
    await expireSuspensions(db);
    return chosen;
  });
  const sweeper = new Sweeper();
  const desk: Desk = {
    ...given,
    store,
    key,
    settings: { ...rules, limits, view: "brief" },
    rules: hash,
    onRevision: (workflow) => sweeper.afterRevision(desk, workflow),

    turns: new Turns(),
    waiters: new Waiters((ids) => store.read((db) => movedAmong(db, ids))),
  };
  await countersignAll(desk);
  return desk;
}
