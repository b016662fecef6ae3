import { type Command, InvalidArgumentError, Option } from "commander";
import { checkWorkflowId } from "../proposals/limits.js";
import type { Store } from "../proposals/store/store.js";
import type { TokenEntry } from "../proposals/store/tokens.js";
import { TOKEN_ROLES, type TokenRole } from "../schema/orders.js";
import { show } from "../util/text.js";
import { endIn } from "../util/time.js";
import { repeated, storeOption, withVariable } from "./options.js";
import { finish, write } from "./output.js";

type Tokens = typeof import("../proposals/tokens.js");

async function inStore<T>(at: string, work: (store: Store, tokens: Tokens) => Promise<T>, mayCreate = false) {
  const tokens = await import("../proposals/tokens.js");
  const store = await (await import("../proposals/store/store.js")).Store.open(at, { mayCreate });
  return work(store, tokens).finally(() => store.close());
}

const MADE_A_STORE = "There was no store, so a new one was made. The token works only with this same --store.\n";

function tokenName(text: string): string {
  if (/^[A-Za-z0-9._@-]{1,64}$/.test(text)) return text;
  throw new InvalidArgumentError("Use up to 64 letters, digits and . _ @ -");
}

function end(text: string): string {
  const now = Date.now();
  const time = endIn(text, now);
  if (!time)
    throw new InvalidArgumentError("Use a span such as 90d, 12h, 15m or 30s, or a last day such as 2027-03-31.");
  if (Date.parse(time) <= now) throw new InvalidArgumentError("The token would have ended already.");
  return time;
}

const printSecret = (secret: string) => write(process.stdout, `${secret}\n`, { readerMayLeave: false });

interface AddFlags {
  store: string;
  role: TokenRole;
  workflow?: string[];
  expires?: string;
}

async function add(name: string, flags: AddFlags): Promise<void> {
  const workflows = flags.workflow ? [...new Set(flags.workflow.map(checkWorkflowId))] : null;
  async function addTo(store: Store, { addToken }: Tokens) {
    if (store.isNew) await write(process.stderr, MADE_A_STORE);
    return store.write({}, (db) => addToken(db, { name, role: flags.role, workflows, expires_at: flags.expires }));
  }
  await printSecret(await inStore(flags.store, addTo, true));
}

function stateOf({ created_at, expires_at, revoked_at }: TokenEntry): string {
  if (revoked_at) return `revoked ${revoked_at}`;
  if (expires_at && Date.parse(expires_at) < Date.now()) return `expired ${expires_at}`;
  return `added ${created_at}${expires_at ? `, until ${expires_at}` : ""}`;
}

function tokenLine(token: TokenEntry): string {
  const reach = token.workflows ? token.workflows.map(show).join(", ") : "every workflow";
  return `${[token.name, token.role, stateOf(token), reach].join("\t")}\n`;
}

async function list(flags: { store: string }): Promise<void> {
  const entries = await inStore(flags.store, (store, { listTokens }) => listTokens(store));
  await finish(entries.map(tokenLine).join(""), "accepted");
}

async function rotate(name: string, flags: { store: string }): Promise<void> {
  await printSecret(await inStore(flags.store, (store, { rotateToken }) => rotateToken(store, name)));
}

async function revoke(name: string, flags: { store: string }): Promise<void> {
  await inStore(flags.store, (store, { revokeToken }) => revokeToken(store, name));
  await finish(`Revoked ${name}.\n`, "accepted");
}

export function addTokenCommands(program: Command): void {
  const group = program.command("token").description("add, list, rotate and revoke a store's tokens");
  const command = (name: string, description: string) =>
    group.command(name).description(description).addOption(withVariable(storeOption()).makeOptionMandatory());
  command("add", "make a token, and print it once")
    .argument("<name>", "who holds it, as the history will say", tokenName)
    .addOption(new Option("--role <role>", "what it may do").choices(TOKEN_ROLES).makeOptionMandatory())
    .option("--workflow <id>", "confine it to this workflow (may be repeated)", repeated)
    .option("--expires <end>", "end it after a span such as 90d, or with this day in UTC", end)
    .action(add);
  command("list", "list the tokens by name").action(list);
  command("rotate", "print a new secret for a token, and end the old one")
    .argument("<name>", "its name", tokenName)
    .action(rotate);
  command("revoke", "end a token at once, on every replica").argument("<name>", "its name", tokenName).action(revoke);
}
