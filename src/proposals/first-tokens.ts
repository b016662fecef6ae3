import { rmSync } from "node:fs";
import { join } from "node:path";
import { createPrivateFile } from "../files/keys.js";
import { TOKEN_ROLES, type TokenRole } from "../schema/orders.js";
import { tokenFileOf } from "../store/location.js";
import type { Store } from "../store/store.js";
import { addToken, listTokens } from "../store/tokens.js";

// A folder makes its own tokens, so that it works with no setting up.

export interface FirstToken {
  role: TokenRole;
  token: string;
  file: string;
}

/** One token for each role, unless the store has ever had one. */
export const makeFirstTokens = (store: Store): Promise<FirstToken[]> =>
  store.write({}, async (db) => {
    if ((await listTokens(db)).length > 0) return [];
    const made: FirstToken[] = [];
    for (const role of TOKEN_ROLES) {
      const token = await addToken(db, { name: role, role, workflows: null });
      if (!token) continue;
      // The files come before the commit. One that a crash left behind holds a token that never worked.
      const file = join(store.location, tokenFileOf(role));
      rmSync(file, { force: true });
      createPrivateFile(file, `${token}\n`);
      made.push({ role, token, file });
    }
    return made;
  });
