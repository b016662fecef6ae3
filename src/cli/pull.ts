// `patchgate pull`: keeps a file at a workflow's current revision, and writes only what verifies.

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { ServiceClient, workflowRoute } from "../client/service.js";
import { naming, STANDARD_INPUT } from "../formats/files.js";
import { checkBundle, checkNotBehind, revisionIn, type SignedRevision, type Trust } from "../receipts/chain.js";
import { predicateOf, receiptText } from "../receipts/receipt.js";
import type { StoredWorkflow } from "../schema/proposals.js";
import { type Problem, problem, problemIn } from "../util/errors.js";
import type { Limits } from "../util/limits.js";
import { type ClientFlags, clientCommand } from "./client.js";
import { loadDocument, loadPublicKeys } from "./files.js";
import { type Flags, KEYS_HELP, repeated, settingsFrom } from "./options.js";
import { OutFile } from "./out-file.js";
import { finish, jsonLine, write } from "./output.js";

interface PullFlags extends Flags, ClientFlags {
  key: string[];
  out: string;
  watch?: boolean;
}

/** The service answered, and what it has is not to be run. */
const isVerdict = ({ code }: Problem) => ["rejected", "retired", "store_damaged"].includes(code);

/** The revision that was pulled last. Its key may have been replaced since, so its signature is not checked again. */
async function lastPulled(file: string, limits: Limits): Promise<number> {
  if (!existsSync(file)) return 0;
  try {
    const { value } = await loadDocument("Receipt", file, limits);
    return (await naming(file, async () => predicateOf(value, limits))).revision ?? 0;
  } catch (error) {
    const risk = "Without it, an older revision could pass for the current one. Delete it to pull all the same.";
    throw problem("malformed", `${problemIn(error).detail} ${risk}`);
  }
}

async function pullOnce(client: ServiceClient, workflow: string, flags: PullFlags): Promise<SignedRevision> {
  const { limits } = settingsFrom(flags);
  const trust: Trust = { workflow, keys: await loadPublicKeys(flags.key), limits };
  const receiptPath = `${flags.out}.receipt.json`;
  const [bundleFile, receiptFile] = await Promise.all([OutFile.see(flags.out), OutFile.see(receiptPath)]);
  const floor = await lastPulled(receiptPath, limits);

  const receipt = await client.bytes(workflowRoute(workflow, "/receipt"));
  const signed = revisionIn(receipt, trust);
  const { revision } = signed.predicate;
  checkNotBehind(signed, floor);
  // By its number, since another may have been made meanwhile.
  const bundle = await client.bytes(workflowRoute(workflow, "/bundle"), { query: { revision } });
  checkBundle(bundle, signed);

  // The receipt goes first, so whoever sees the bundle change finds its receipt there.
  const files = [[receiptFile, receipt] as const, [bundleFile, bundle] as const];
  const changed = files.filter(([file, content]) => !file.holds(content));
  for (const [file] of changed) await file.checkWritable();
  for (const [file, content] of changed) await file.replace(content);
  return signed;
}

const pulledText = ({ predicate }: SignedRevision, { json }: PullFlags) =>
  json ? jsonLine(predicate) : receiptText(predicate);

const notPulled = ({ detail }: Problem) => `Not pulled: ${detail}\n`;

const POLL_MS = 1000;

/** Until it is killed. Each failure is told once, and tried again. */
async function watch(client: ServiceClient, workflow: string, flags: PullFlags): Promise<void> {
  let pulled = "";
  let told = "";
  for (;;) {
    try {
      const { answer } = await client.json<StoredWorkflow>(workflowRoute(workflow), "revision", { seconds: 10 });
      const current = `${answer.revision} ${answer.hash} ${answer.state === "retired"}`;
      if (current !== pulled) {
        pulled = "";
        await write(process.stdout, pulledText(await pullOnce(client, workflow, flags), flags));
      }
      [pulled, told] = [current, ""];
    } catch (error) {
      const text = notPulled(problemIn(error));
      if (text !== told) await write(process.stderr, text).catch(problemIn);
      told = text;
    }
    await sleep(POLL_MS);
  }
}

async function pull(workflow: string, flags: PullFlags): Promise<void> {
  if (flags.out === STANDARD_INPUT)
    throw problem("malformed", "--out must be a file, since its receipt goes beside it.");
  const client = new ServiceClient(flags);
  if (flags.watch) return watch(client, workflow, flags);
  try {
    await finish(pulledText(await pullOnce(client, workflow, flags), flags), "accepted");
  } catch (error) {
    if (!isVerdict(problemIn(error))) throw error;
    await finish(notPulled(problemIn(error)), "rejected", process.stderr);
  }
}

export function addPullCommand(program: Command): void {
  clientCommand(program, "pull", "fetch a workflow's current revision, and write it once it verifies")
    .argument("<workflow>", "its id")
    .requiredOption("--key <file>", KEYS_HELP, repeated)
    .requiredOption("--out <file>", "where to write it; its receipt goes beside it")
    .option("--watch", "go on, and pull each new revision")
    .option("--json", "print the receipt's predicate as JSON")
    .action(pull);
}
