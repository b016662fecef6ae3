import { type Command, InvalidArgumentError, Option } from "commander";
import { checkWorkflowId } from "../proposals/limits.js";
import type { Store } from "../proposals/store/store.js";
import type { TokenEntry } from "../proposals/store/tokens.js";
import { TOKEN_ROLES, type TokenRole } from "../schema/orders.js";
import { problem } from "../util/errors.js";
import { show } from "../util/text.js";
import { storeOption, withVariable } from "./options.js";
import { finish, write } from "./output.js";

type TokenQueries = typeof import("../proposals/store/tokens.js");

async function inStore<T>(at: string, work: (store: Store, queries: TokenQueries) => Promise<T>, mayCreate = false) {
  const queries = await import("../proposals/store/tokens.js");
  const store = await (await import("../proposals/store/store.js")).Store.open(at, { mayCreate });
  return work(store, queries).finally(() => store.close());
}

const MADE_A_STORE = "There was no store, so a new one was made. The token works only with this same --store.\n";

function tokenName(text: string): string {
  if (/^[A-Za-z0-9._@-]{1,64}$/.test(text)) return text;
  throw new InvalidArgumentError("Use up to 64 letters, digits and . _ @ -");
}

async function add(name: string, flags: { store: string; role: TokenRole; workflow?: string[] }): Promise<void> {
  const workflows = flags.workflow ? [...new Set(flags.workflow.map(checkWorkflowId))] : null;
  async function addTo(store: Store, { addToken }: TokenQueries) {
    if (store.isNew) await write(process.stderr, MADE_A_STORE);
    return store.write({}, (db) => addToken(db, { name, role: flags.role, workflows }));
  }
  const token = await inStore(flags.store, addTo, true);
  if (!token) {
    throw problem("malformed", `${show(name)} is taken. A name is never used again, so that the history stays clear.`);
  }
  await write(process.stdout, `${token}\n`, { readerMayLeave: false });
}

function tokenLine({ name, role, workflows, created_at, revoked_at }: TokenEntry): string {
  const reach = workflows ? workflows.map(show).join(", ") : "every workflow";
  const state = revoked_at ? `revoked ${revoked_at}` : `added ${created_at}`;
  return `${[name, role, state, reach].join("\t")}\n`;
}

async function list(flags: { store: string }): Promise<void> {
  const entries = await inStore(flags.store, (store, { listTokens }) => store.read(listTokens));
  await finish(entries.map(tokenLine).join(""), "accepted");
}

async function revoke(name: string, flags: { store: string }): Promise<void> {
  const wasThere = await inStore(flags.store, (store, { lockOfToken, revokeToken }) =>
    store.write({ exclusive: [lockOfToken(name)] }, (db) => revokeToken(db, name), { isUrgent: true }),
  );
  if (!wasThere) throw problem("not_found", `There is no token ${show(name)}. See patchgate token list.`);
  await finish(`Revoked ${name}.\n`, "accepted");
}

export function addTokenCommands(program: Command): void {
  const group = program.command("token").description("add, list and revoke a store's tokens");
  const command = (name: string, description: string) =>
    group.command(name).description(description).addOption(withVariable(storeOption()).makeOptionMandatory());
  const repeated = (id: string, earlier: string[] = []) => [...earlier, id];
  command("add", "make a token, and print it once")
    .argument("<name>", "who holds it, as the history will say", tokenName)
    .addOption(new Option("--role <role>", "what it may do").choices(TOKEN_ROLES).makeOptionMandatory())
    .option("--workflow <id>", "confine it to this workflow (may be repeated)", repeated)
    .action(add);
  command("list", "list the tokens by name").action(list);
  command("revoke", "end a token at once, on every replica").argument("<name>", "its name", tokenName).action(revoke);
}
