import { setTimeout as sleep } from "node:timers/promises";
import { type Command, Option } from "commander";
import { ServiceClient } from "../client/service.js";
import { LAST_REVISION, LONGEST_WAIT } from "../proposals/limits.js";
import type { ProposalStatus } from "../schema/orders.js";
import type { Proposal } from "../schema/proposals.js";
import { PatchgateError, problem, problemIn } from "../util/errors.js";
import { stringifyAsWritten } from "../util/json/spelling.js";
import { showWords, visible } from "../util/text.js";
import { type ClientFlags, clientCommand } from "./client.js";
import { loadDocument, loadWorkflow } from "./files.js";
import { type Flags, fromOption, settingsFrom, someWords, wholeNumber } from "./options.js";
import { EXIT, write } from "./output.js";

interface ProposeFlags extends Flags, ClientFlags {
  patch?: string;
  bundle?: string;
  baseRevision?: number;
  note?: string;
  wait?: number;
  approve?: string;
}

interface Answered {
  answer: Proposal;
  text: string;
}

const STILL_HELD = 3;
const EXIT_OF: Partial<Record<ProposalStatus, number>> = { applied: 0, unchanged: 0, pending: STILL_HELD };

async function changeOf(flags: ProposeFlags) {
  const { limits } = settingsFrom(flags);
  if (flags.patch !== undefined) return { patch: (await loadDocument("PatchOrList", flags.patch, limits)).value };
  if (flags.bundle !== undefined) return { bundle: (await loadWorkflow(flags.bundle, flags.from, limits)).value };
  throw problem("malformed", "There is no change to propose. Give --patch or --bundle.");
}

function proposalText({ status, headline, revision, decision, url }: Proposal): string {
  const lines = [
    `${status}: ${headline}`,
    revision !== null && `It is revision ${revision}.`,
    decision && `Decided by ${decision.by}${decision.reason ? `: ${showWords(decision.reason)}` : "."}`,
    url,
  ];
  return lines.flatMap((line) => (line ? `${visible(line)}\n` : [])).join("");
}

/** A service that restarts meanwhile has lost nothing, so the wait goes on. */
async function decided(client: ServiceClient, held: Answered, seconds: number): Promise<Answered> {
  const deadline = Date.now() + seconds * 1000;
  let latest = held;
  while (latest.answer.status === "pending" && Date.now() < deadline) {
    const wait = Math.min(Math.ceil((deadline - Date.now()) / 1000), LONGEST_WAIT);
    latest = await client
      .json<Proposal>(`proposals/${held.answer.id}`, "status", { query: { wait }, seconds: wait + 10 })
      .catch((error) => (problemIn(error).code === "busy" ? latest : Promise.reject(error)));
    // One that is stopping answers at once.
    if (latest.answer.status === "pending") await sleep(Math.max(0, Math.min(1000, deadline - Date.now())));
  }
  return latest;
}

/** The service names the field, where the user has a flag. */
function inOwnWords(error: unknown): never {
  const { errors, ...refusal } = problemIn(error);
  if (errors?.[0]?.pointer !== "/base_revision") throw error;
  const detail = "The workflow exists, so --bundle needs --base-revision: the revision that your file started from.";
  throw new PatchgateError({ ...refusal, detail });
}

async function propose(workflow: string, flags: ProposeFlags): Promise<void> {
  const client = new ServiceClient(flags);
  const post = (route: string, body: object) => client.submit(route, stringifyAsWritten(body));
  const request = { workflow, ...(await changeOf(flags)), base_revision: flags.baseRevision, note: flags.note };
  let latest = await post("proposals", request).catch(inOwnWords);
  const { id, status, review_hash } = latest.answer;
  // Someone has to be given the link while this waits, or if the approval is refused.
  const showHeld = () => write(process.stderr, proposalText(latest.answer));
  if (status === "pending" && flags.wait) {
    await showHeld();
    latest = await decided(client, latest, flags.wait);
  }
  if (status === "pending" && flags.approve) {
    const approving = post(`proposals/${id}/approve`, { review_hash, reason: flags.approve });
    latest = await approving.catch((error) => showHeld().then(() => Promise.reject(error)));
  }
  await write(process.stdout, flags.json ? `${latest.text}\n` : proposalText(latest.answer));
  process.exitCode = EXIT_OF[latest.answer.status] ?? EXIT.rejected;
}

export function addProposeCommand(program: Command): void {
  const approve = new Option("--approve <reason>", "as a reviewer, also approve it, where you may approve your own");
  clientCommand(program, "propose", "propose a change to a running service; exits 3 while it is held")
    .argument("<workflow>", "its id")
    .addOption(new Option("--patch <file>", "the patch").conflicts(["bundle", "from"]))
    .option("--bundle <file>", "the whole new version")
    .addOption(fromOption())
    .option("--base-revision <n>", "the revision that the change started from", wholeNumber(1, LAST_REVISION))
    .option("--note <text>", "for the reviewer")
    .option("--wait <seconds>", "wait so long for a person to decide", wholeNumber(0))
    .addOption(approve.argParser(someWords).conflicts("wait"))
    .option("--json", "print the proposal as JSON")
    .action(propose);
}
