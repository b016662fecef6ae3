import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createPrivateFile, loadSigningKey } from "../files/keys.js";
import { newKey, type SigningKey } from "../receipts/keys.js";
import { TOKEN_ROLES, type TokenRole } from "../schema/orders.js";
import type { Store } from "../store/store.js";
import { addToken, listTokens } from "../store/tokens.js";

// What a folder store makes for itself, so that it works with no setting up.

export function ownKeyOf(folder: string): Promise<SigningKey> {
  const file = join(folder, "signing.pem");
  if (!existsSync(file)) createPrivateFile(file, newKey().pem);
  return loadSigningKey(file);
}

export interface FirstToken {
  role: TokenRole;
  token: string;
  file: string;
}

/** One token for each role, unless the store has ever had one. */
export const makeFirstTokens = (store: Store, folder: string): Promise<FirstToken[]> =>
  store.write("tokens", async (db) => {
    if ((await listTokens(db)).length > 0) return [];
    const made: FirstToken[] = [];
    for (const role of TOKEN_ROLES) {
      const token = await addToken(db, { name: role, role, workflows: null });
      if (!token) continue;
      // The files come before the commit. One that a crash left behind holds a token that never worked.
      const file = join(folder, `${role}.token`);
      rmSync(file, { force: true });
      createPrivateFile(file, `${token}\n`);
      made.push({ role, token, file });
    }
    return made;
  });
