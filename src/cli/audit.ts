// `patchgate audit`: prints a service's events, and checks its history against the keys.

import { type Command, InvalidArgumentError, Option } from "commander";
import { ServiceClient, workflowRoute } from "../client/service.js";
import {
  type Claim,
  checkBundle,
  checkClaim,
  checkFollows,
  revisionIn,
  type SignedRevision,
  type Trust,
} from "../receipts/chain.js";
import type { AuditEvent, StoredWorkflow } from "../schema/proposals.js";
import { remember } from "../util/collections.js";
import { problemIn } from "../util/errors.js";
import { jsonText } from "../util/json/print.js";
import { plural, show } from "../util/text.js";
import { TIME_HINT, timeIn } from "../util/time.js";
import { type ClientFlags, clientCommand } from "./client.js";
import { loadPublicKeys } from "./files.js";
import { type Flags, KEYS_HELP, repeated, settingsFrom } from "./options.js";
import { EXIT, write } from "./output.js";

const FORMATS = ["text", "csv", "json"] as const;

interface AuditFlags extends Omit<Flags, "format">, ClientFlags {
  workflow?: string;
  since?: string;
  until?: string;
  format?: (typeof FORMATS)[number];
  key?: string[];
}

type Pages = AsyncIterable<AuditEvent[]>;

async function* rendered(pages: Pages, format: AuditFlags["format"]): AsyncGenerator<string> {
  const { eventLine, eventsCsv } = await import("../report/render/events.js");
  if (format === "csv") return yield* eventsCsv(pages);
  let lead = '{"items":[';
  for await (const page of pages) {
    yield format === "json" ? lead + jsonText(page).slice(1, -1) : page.map(eventLine).join("");
    lead = ",";
  }
  if (format === "json") yield "]}\n";
}

/** What the printed events say of each revision, by workflow. */
type Claims = Map<string, Map<number, Claim>>;

async function* noting(claims: Claims, pages: Pages): Pages {
  for await (const page of pages) {
    for (const { workflow, revision, actor, approved_by, reason } of page) {
      if (workflow === null || revision === null) continue;
      remember(claims, workflow, () => new Map()).set(revision, { author: actor, approved_by, reason });
    }
    yield page;
  }
}

/** The last revision of each workflow, retired or not. One that only an event knows of counts too. */
async function lastRevisions(client: ServiceClient, claims: Claims, only?: string): Promise<Map<string, number>> {
  const listed: Pick<StoredWorkflow, "id" | "revision">[] = [];
  if (only !== undefined) listed.push((await client.json<StoredWorkflow>(workflowRoute(only), "revision")).answer);
  for (const state of only === undefined ? [undefined, "retired"] : []) {
    for await (const page of client.pages<StoredWorkflow>("workflows", { state })) listed.push(...page);
  }
  const last = new Map(listed.map(({ id, revision }) => [only ?? id, revision]));
  for (const [id, byRevision] of claims) {
    for (const revision of byRevision.keys()) last.set(id, Math.max(revision, last.get(id) ?? 0));
  }
  return last;
}

/** The first revision that does not hold, and why. Undefined if the chain is whole. */
async function breakIn(client: ServiceClient, trust: Trust, last: number, claims?: Map<number, Claim>) {
  let previous: SignedRevision | undefined;
  for (let revision = 1; revision <= last; revision++) {
    const partOf = (part: string) => client.bytes(workflowRoute(trust.workflow, part), { query: { revision } });
    try {
      const [receipt, bundle] = await Promise.all([partOf("/receipt"), partOf("/bundle")]);
      const signed = revisionIn(receipt, trust);
      checkFollows(signed, previous);
      checkBundle(bundle, signed);
      const claim = claims?.get(revision);
      if (claim) checkClaim(signed, claim);
      previous = signed;
    } catch (error) {
      const { code, detail } = problemIn(error);
      if (!["rejected", "store_damaged", "not_found"].includes(code)) throw error;
      return { revision, detail };
    }
  }
  return undefined;
}

async function audit(flags: AuditFlags): Promise<void> {
  const { workflow: only, since, until } = flags;
  const format = flags.json ? "json" : (flags.format ?? "text");
  const keys = flags.key && (await loadPublicKeys(flags.key));
  const client = new ServiceClient(flags);
  const claims: Claims = new Map();
  const pages = client.pages<AuditEvent>("events", { workflow: only, since, until });
  for await (const part of rendered(keys ? noting(claims, pages) : pages, format)) await write(process.stdout, part);
  if (!keys) return;

  const { limits } = settingsFrom({ ...flags, format: undefined });
  const say = (line: string) => write(format === "text" ? process.stdout : process.stderr, `${line}\n`);
  let isBroken = false;
  for (const [workflow, last] of await lastRevisions(client, claims, only)) {
    const found = await breakIn(client, { workflow, keys, limits }, last, claims.get(workflow));
    isBroken ||= found !== undefined;
    await say(
      found
        ? `Broken: ${show(workflow)}, at revision ${found.revision}. ${found.detail}`
        : `Verified: ${show(workflow)}, ${plural(last, "revision")}.`,
    );
  }
  process.exitCode = isBroken ? EXIT.rejected : EXIT.accepted;
}

const time = (ofDay: "first" | "last") => (text: string) => {
  const found = timeIn(text, ofDay);
  if (found) return found;
  throw new InvalidArgumentError(TIME_HINT);
};

export function addAuditCommand(program: Command): void {
  clientCommand(program, "audit", "print who changed what, newest first; with --key, verify every revision")
    .option("--workflow <id>", "only this workflow's events, and its chain")
    .option("--since <day>", "only from this day or time on", time("first"))
    .option("--until <day>", "only up to this day or time", time("last"))
    .addOption(new Option("--format <format>", "how to print them (default: text)").choices(FORMATS))
    .addOption(new Option("--json", "short for --format json").conflicts("format"))
    .option("--key <file>", KEYS_HELP, repeated)
    .action(audit);
}
