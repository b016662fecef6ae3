// `patchgate n8n`: what an owner runs before the hook is turned on.

import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { type Command, Option } from "commander";
import { ServiceClient } from "../client/service.js";
import { type Adoption, adopt } from "../n8n/adopt.js";
import { publishedWorkflows } from "../n8n/api.js";
import { instanceSections } from "../report/render/overview.js";
import { sectionsText } from "../report/render/text.js";
import type { Caller } from "../schema/proposals.js";
import { problem } from "../util/errors.js";
import { joined, plural, show, visible } from "../util/text.js";
import { baseUrl, type ClientFlags, clientCommand } from "./client.js";
import { type Flags, notEmpty, settingsFrom, withVariable } from "./options.js";
import { finish, jsonLine, paintFor, write } from "./output.js";

interface AdoptFlags extends Flags, ClientFlags {
  n8nUrl: string;
  n8nKeyFile: string;
  approve?: boolean;
}

const STATUSES: Record<Adoption["status"], string> = {
  approved: "approved",
  pending: "held for a reviewer",
  known: "known already",
  failed: "not adopted",
};

function progressText({ workflow, name, status, detail, url }: Adoption, number: number, total: number): string {
  const lines = [`${number}/${total} ${show(name)} (${show(workflow)}): ${STATUSES[status]}. ${detail}`];
  if (url && status !== "approved") lines.push(`    ${url}`);
  return lines.map((line) => `${visible(line)}\n`).join("");
}

function summaryText(adoptions: Adoption[]): string {
  if (adoptions.length === 0) return "n8n has no published workflow that this key can see.\n";
  const having = (status: string) => adoptions.filter((each) => each.status === status);
  const counts = Object.entries(STATUSES).flatMap(([status, words]) => {
    const { length } = having(status);
    return length > 0 ? `${length} ${words}` : [];
  });
  const next = having("pending").length > 0 ? " Approve what is held before you turn the hook on." : "";
  const lead = `\n${plural(adoptions.length, "published workflow")}: ${joined(counts, counts.length)}.${next}`;
  const described = adoptions.flatMap(({ name, overview }) => (overview ? { name, overview } : []));
  const failures = having("failed").map(({ name, detail }) => `${show(name)}: ${visible(detail)}`);
  return sectionsText(
    lead,
    [...instanceSections(described), ["Not adopted, and still running", failures]],
    paintFor(process.stdout),
  );
}

async function checkRole(service: ServiceClient, approves: boolean): Promise<void> {
  const { role } = (await service.json<Caller>("me", "role")).answer;
  if (approves && role !== "reviewer")
    throw problem("forbidden", "--approve needs a reviewer's token in --token-file.");
  if (role === "viewer")
    throw problem("forbidden", "A viewer's token cannot propose. Give an agent's or a reviewer's.");
}

async function adoptAll(flags: AdoptFlags): Promise<void> {
  const adopter = {
    service: new ServiceClient(flags),
    settings: settingsFrom(flags),
    approves: flags.approve === true,
  };
  await checkRole(adopter.service, adopter.approves);
  const published = await publishedWorkflows(flags.n8nUrl, flags.n8nKeyFile);
  const adoptions: Adoption[] = [];
  for (const listed of published) {
    const adoption = await adopt(adopter, listed);
    adoptions.push(adoption);
    await write(
      flags.json ? process.stderr : process.stdout,
      progressText(adoption, adoptions.length, published.length),
    );
    // It may have been no fault of the workflow's. If the service or the token is gone, the rest would fail too.
    if (adoption.status === "failed") await checkRole(adopter.service, adopter.approves);
  }
  const text = flags.json ? jsonLine({ workflows: adoptions }) : summaryText(adoptions);
  await finish(text, adoptions.some(({ status }) => status === "failed") ? "rejected" : "accepted");
}

async function printHook(): Promise<void> {
  const hook = await readFile(createRequire(import.meta.url).resolve("patchgate/n8n-hook"));
  await write(process.stdout, hook, { readerMayLeave: false });
}

export function addN8nCommands(program: Command): void {
  const n8n = program.command("n8n").description("guard a live n8n");
  const required = (flag: string, description: string) =>
    withVariable(new Option(flag, description)).makeOptionMandatory();
  clientCommand(n8n, "adopt", "propose each published workflow that has no revision yet; exits 1 if one is refused")
    .addOption(required("--n8n-url <url>", "n8n").argParser(baseUrl))
    .addOption(required("--n8n-key-file <file>", "the file that holds a key to n8n's API").argParser(notEmpty))
    .option("--approve", "as a reviewer, also approve them as they are")
    .option("--json", "print what became of each as JSON, and the progress on standard error")
    .action(adoptAll);
  n8n.command("hook").description("print the file that n8n's EXTERNAL_HOOK_FILES is to name").action(printHook);
}
