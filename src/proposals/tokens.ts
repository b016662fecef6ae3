// Adding, rotating and revoking a token, each with its event.

import { problem } from "../util/errors.js";
import { show } from "../util/text.js";
import { tokenEvent } from "./events.js";
import { addEvents, type NewEvent } from "./store/events.js";
import { hasEventLog } from "./store/migrations.js";
import type { Store } from "./store/store.js";
import type { Db } from "./store/tables.js";
import * as rows from "./store/tokens.js";

// These commands leave an older schema as it is, since a service may be running on it. Its migration makes the events
// of the tokens that were added or revoked until then.

async function tell(db: Db, event: NewEvent): Promise<void> {
  if (await hasEventLog(db)) await addEvents(db, [event]);
}

async function refuseOlderSchema(db: Db, feature: string): Promise<void> {
  if (await hasEventLog(db)) return;
  const remedy = "Start this version of the service on it once, and try again.";
  throw problem("malformed", `The store is still as an older patchgate left it, which has no ${feature}. ${remedy}`);
}

const TAKEN = "A name is never used again, so that the history stays clear.";

/** Gives the new secret. */
export async function addToken(db: Db, token: rows.NewToken): Promise<string> {
  if (token.role === "viewer") await refuseOlderSchema(db, "viewers");
  if (token.expires_at) await refuseOlderSchema(db, "tokens that expire");
  const secret = await rows.insertToken(db, token);
  if (!secret) throw problem("malformed", `${show(token.name)} is taken. ${TAKEN}`);
  await tell(db, tokenEvent("token.added", token));
  return secret;
}

export const listTokens = (store: Store): Promise<rows.TokenEntry[]> => store.read(rows.listTokens);

function changeToken<T>(
  store: Store,
  name: string,
  change: (db: Db, token: rows.TokenEntry) => Promise<T>,
): Promise<T> {
  async function underLock(db: Db) {
    const token = (await rows.listTokens(db)).find((each) => each.name === name);
    if (!token) throw problem("not_found", `There is no token ${show(name)}. See patchgate token list.`);
    return change(db, token);
  }
  return store.write({ exclusive: [rows.lockOfToken(name)] }, underLock, { isUrgent: true });
}

/** Gives the new secret, and ends the old one. All else about the token stays. */
export const rotateToken = (store: Store, name: string): Promise<string> =>
  changeToken(store, name, async (db, token) => {
    await refuseOlderSchema(db, "rotation");
    const secret = await rows.replaceSecret(db, name);
    const end = token.revoked_at ? `was revoked at ${token.revoked_at}` : `expired at ${token.expires_at}`;
    if (!secret) throw problem("forbidden", `${show(name)} ${end}, and stays ended. Add a token with a new name.`);
    await tell(db, tokenEvent("token.rotated", token));
    return secret;
  });

/** Revoking again keeps the first time. */
export const revokeToken = (store: Store, name: string): Promise<void> =>
  changeToken(store, name, async (db, token) => {
    if (token.revoked_at) return;
    await rows.markRevoked(db, name);
    await tell(db, tokenEvent("token.revoked", token));
  });
