// What a service does to its store as it starts. A flag that is left out must not quietly change what the store is.

import { existsSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { naming } from "../formats/files.js";
import { idleKeys } from "../formats/workflow-policy.js";
import { createPrivateFile, newKey, type SigningKey, signingKeyOf } from "../receipts/keys.js";
import { isSignedBy, withSignature } from "../receipts/receipt.js";
import { VERSION } from "../report/report.js";
import type { TokenRole } from "../schema/orders.js";
import type { Receipt } from "../schema/receipt.js";
import { sortedUnique } from "../util/collections.js";
import { decode } from "../util/decode.js";
import { diskProblem, PatchgateError, problem } from "../util/errors.js";
import { parseStored } from "../util/json/parse.js";
import { hashOf, jsonText } from "../util/json/print.js";
import { show, showAsSpelt, suggester } from "../util/text.js";
import { keyEvent, rulesEvent } from "./events.js";
import { KeyedMutex } from "./keyed-mutex.js";
import { Sweeper } from "./reevaluate.js";
import { readRevision } from "./revisions.js";
import type { ProposalService } from "./service.js";
import { addReceivers } from "./store/deliveries.js";
import { addEvents } from "./store/events.js";
import { FIRST_ROLES, KEY_FILE, PUBLIC_KEY_FILE, tokenFileOf } from "./store/location.js";
import { expireSuspensions, movedAmong } from "./store/proposals.js";
import { findNewestStart, recordStart, rulesWith } from "./store/starts.js";
import type { Store } from "./store/store.js";
import type { Db, StartRow } from "./store/tables.js";
import { listTokens } from "./store/tokens.js";
import * as workflows from "./store/workflows.js";
import type { Rules } from "./tasks.js";
import { addToken } from "./tokens.js";
import { Waiters } from "./waiters.js";

export interface StartOptions
  extends Pick<
    ProposalService,
    "settings" | "dailyQuota" | "publicUrl" | "runner" | "reviewersOutsideStore" | "onStatus" | "onError"
  > {
  /** The hashes of the webhooks' URLs. */
  receivers: string[];
  /** Without one, the folder's own. */
  key?: SigningKey;
  /** Which of these flags the operator gave. */
  flags: { config: boolean; ceiling: boolean; failOn: Rules["failOn"]; noConfig: boolean; dropFlags: boolean };
}

/** A config may give way to a ceiling, or the reverse. But to leave one out, and add nothing, looks like a slip. */
async function refuseForgottenConfig(db: Db, last: StartRow | undefined, flags: StartOptions["flags"]): Promise<void> {
  if (flags.config || flags.noConfig) return;
  // A store that has lost the record of its last start may have had both.
  const mayHaveHad = !last && (await workflows.hasWorkflows(db));
  const { has_config, has_ceiling } = last ?? { has_config: mayHaveHad, has_ceiling: mayHaveHad };
  const isForgotten = flags.ceiling ? has_config && has_ceiling : has_config || has_ceiling;
  if (!isForgotten) return;
  const [what, flag] = has_config ? ["a config", "--config"] : ["a ceiling", "--ceiling"];
  const cause = `This store last ran with ${what}, and without that, what it stopped would pass.`;
  throw problem("malformed", `${cause} Give ${flag} again, or --no-config if you mean to run without.`);
}

/** The same slip beside a config, or with none. What a flag gave may move into the config. */
async function refuseForgottenFlag(
  db: Db,
  last: StartRow | undefined,
  { flags, settings }: StartOptions,
): Promise<void> {
  if (!last?.rules || flags.noConfig || flags.dropFlags) return;
  const { failOnFlag = [] } = parseStored<Rules>(await rulesWith(db, last.rules));
  const lostKinds = failOnFlag.filter((kind) => !settings.failOn.includes(kind));
  const lostCeiling = last.has_config && last.has_ceiling && !settings.pinnedCeiling;
  if (lostKinds.length === 0 && !lostCeiling) return;
  const flag = lostCeiling ? "--ceiling" : `--fail-on ${lostKinds.join(",")}`;
  const cause = `This store last ran with ${flag}, and without that, what it stopped would pass.`;
  throw problem("malformed", `${cause} Give it again, or --drop-flags if you mean to run without.`);
}

const readOwnKey = (file: string): Promise<SigningKey> =>
  naming(file, async () => {
    const bytes = await readFile(file).catch((error) => Promise.reject(diskProblem("read", file, error)));
    return signingKeyOf(decode(bytes));
  });

/** A folder's own key, which it makes if it has never signed. Hosts would trust no other than the last one. */
async function ownKeyOf(db: Db, folder: string, last: StartRow | undefined): Promise<SigningKey> {
  const file = join(folder, KEY_FILE);
  const hasSigned = await workflows.hasWorkflows(db);
  if (!hasSigned) createPrivateFile(file, newKey().pem);
  const key = existsSync(file) ? await readOwnKey(file) : undefined;
  if (key && (!hasSigned || key.keyid === last?.keyid)) {
    // For whoever pulls, who should never be handed the private half.
    createPrivateFile(join(folder, PUBLIC_KEY_FILE), key.publicKey);
    return key;
  }
  const cause = `This store has signed receipts, and ${showAsSpelt(file)} is ${key ? "not known to be the key last in use" : "not there"}.`;
  const remedy = "Give that key with --signing-key. If it is lost, give a new one from patchgate keygen.";
  throw problem("malformed", `${cause} ${remedy}`);
}

/** Makes this replica's rules and key the store's. If it refuses, the store is as it was. */
export async function openService(store: Store, options: StartOptions): Promise<ProposalService> {
  const { key: givenKey, flags, receivers, ...given } = options;
  const {
    limits,
    allow = [],
    failOn,
    pinnedCeiling,
    allowWithinCeiling,
    labels,
    workflows: policies,
    selfApproval,
  } = given.settings;
  // The config's waivers are left out: they would let through changes that no one saw.
  const deciding = {
    allow: sortedUnique(allow),
    failOn: sortedUnique(failOn),
    pinnedCeiling,
    allowWithinCeiling: allowWithinCeiling || undefined,
    workflows: policies,
    selfApproval,
  };
  const failOnFlag = flags.failOn.length > 0 ? sortedUnique(flags.failOn) : undefined;
  const rules = jsonText({ ...deciding, marks: labels, failOnFlag } satisfies Rules);
  // The order of a config's keys makes no other rules.
  const hash = hashOf([VERSION, parseStored(rules)]);
  const key = await store.start(async (db) => {
    const last = await findNewestStart(db);
    await refuseForgottenConfig(db, last, flags);
    await refuseForgottenFlag(db, last, options);
    const chosen = givenKey ?? (await ownKeyOf(db, store.location, last));
    await recordStart(db, chosen, { hash, settings: rules }, flags);
    await expireSuspensions(db);
    await addReceivers(db, receivers);
    await addEvents(db, [
      ...(last?.rules && last.rules !== hash ? [rulesEvent(hash, await rulesWith(db, last.rules), rules)] : []),
      ...(last?.keyid && last.keyid !== chosen.keyid ? [keyEvent(chosen.keyid)] : []),
    ]);
    return chosen;
  });
  const sweeper = new Sweeper();
  const service: ProposalService = {
    ...given,
    store,
    key,
    settings: { ...deciding, labels, limits, view: "brief" },
    rules: hash,
    onRevision: (workflow) => sweeper.afterRevision(service, workflow),

    mutex: new KeyedMutex(),
    waiters: new Waiters((ids) => store.read((db) => movedAmong(db, ids))),
  };
  await countersignAll(service);
  return service;
}

/** A key that is misspelt would leave its workflow unguarded, and nothing else would say so. */
export async function idleKeyWarnings({ store, settings }: ProposalService): Promise<string[]> {
  if (!settings.workflows && !settings.labels?.protect) return [];
  const ids = await store.read(workflows.workflowIds);
  const suggest = suggester(() => ids);
  return Object.entries(idleKeys(settings, ids)).flatMap(([section, keys]) =>
    keys.map((key) =>
      `Warning: ${show(key)}, in the config's ${section}, matches no stored workflow. ${suggest(key) ?? ""}`.trim(),
    ),
  );
}

/** Adds the key's signature to a workflow's current receipt, so that verifiers can drop every other key. */
async function countersign(db: Db, { key }: ProposalService, id: string): Promise<void> {
  const head = await workflows.findWorkflow(db, id);
  if (!head || head.keyid === key.keyid) return;
  const row = await readRevision(db, key, head);
  const receipt: Receipt = JSON.parse(row.receipt);
  const isSigned = isSignedBy(receipt, key.verifyingKey);
  if (!isSigned) await workflows.replaceReceipt(db, row, JSON.stringify(withSignature(receipt, key)));
  const { seq: _seq, state: _state, ...columns } = head;
  await workflows.saveWorkflow(db, { ...columns, keyid: key.keyid });
}

const WORKFLOWS_AT_ONCE = 50;

/** A damaged revision is left unsigned. What an interrupted start did not reach, the next one does. */
async function countersignAll(service: ProposalService): Promise<void> {
  const ids = await service.store.read((db) => workflows.workflowsNotSignedBy(db, service.key.keyid));
  const unlessDamaged = (error: unknown) => {
    if (!(error instanceof PatchgateError)) throw error;
    service.onError(error);
  };
  for (let start = 0; start < ids.length; start += WORKFLOWS_AT_ONCE) {
    const some = ids.slice(start, start + WORKFLOWS_AT_ONCE);
    const signSome = async (db: Db) => {
      for (const id of some) await countersign(db, service, id).catch(unlessDamaged);
    };
    await service.store.write({ exclusive: some.map(workflows.lockOfWorkflow) }, signSome, { isUrgent: true });
  }
}

// A folder makes its own tokens, so that it works with no setting up.

export interface FirstToken {
  role: TokenRole;
  token: string;
  file: string;
}

/** An agent's token and a reviewer's, unless the store has ever had one. */
export const makeFirstTokens = (store: Store): Promise<FirstToken[]> =>
  store.write({}, async (db) => {
    if ((await listTokens(db)).length > 0) return [];
    const made: FirstToken[] = [];
    for (const role of FIRST_ROLES) {
      const token = await addToken(db, { name: role, role, workflows: null });
      // The files come before the commit. One that a crash left behind holds a token that never worked.
      const file = join(store.location, tokenFileOf(role));
      rmSync(file, { force: true });
      createPrivateFile(file, `${token}\n`);
      made.push({ role, token, file });
    }
    return made;
  });
