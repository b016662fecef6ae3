import { type Command, InvalidArgumentError, Option } from "commander";
import { checkWorkflowId } from "../proposals/bounds.js";
import { TOKEN_ROLES, type TokenRole } from "../schema/orders.js";
import { refuseMissingStore } from "../store/folder.js";
import type { Db } from "../store/tables.js";
import type { TokenEntry } from "../store/tokens.js";
import { problem } from "../support/problem.js";
import { show } from "../support/words.js";
import { storeOption, withVariable } from "./options.js";
import { finish } from "./output.js";
import { write } from "./streams.js";

type TokenQueries = typeof import("../store/tokens.js");

async function inStore<T>(location: string, work: (queries: TokenQueries, db: Db) => Promise<T>): Promise<T> {
  const queries = await import("../store/tokens.js");
  const store = await (await import("../store/store.js")).Store.open(location);
  return store.write("tokens", (db) => work(queries, db)).finally(() => store.close());
}

function tokenName(text: string): string {
  if (/^[A-Za-z0-9._@-]{1,64}$/.test(text)) return text;
  throw new InvalidArgumentError("Use up to 64 letters, digits and . _ @ -");
}

async function add(name: string, flags: { store: string; role: TokenRole; workflow?: string[] }): Promise<void> {
  const workflows = flags.workflow ? [...new Set(flags.workflow.map(checkWorkflowId))] : null;
  const token = await inStore(flags.store, ({ addToken }, db) => addToken(db, { name, role: flags.role, workflows }));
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

async function list({ store }: { store: string }): Promise<void> {
  refuseMissingStore(store);
  const entries = await inStore(store, ({ listTokens }, db) => listTokens(db));
  await finish(entries.map(tokenLine).join(""), "accepted");
}

async function revoke(name: string, { store }: { store: string }): Promise<void> {
  refuseMissingStore(store);
  if (!(await inStore(store, ({ revokeToken }, db) => revokeToken(db, name)))) {
    throw problem("not_found", `There is no token ${show(name)}. See patchgate token list.`);
  }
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
  command("revoke", "end a token at once, on every copy").argument("<name>", "its name", tokenName).action(revoke);
}
