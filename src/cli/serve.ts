import { type Command, InvalidArgumentError, Option } from "commander";
import type { Settings } from "../formats/settings.js";
import { problem } from "../util/errors.js";
import { baseUrl } from "./client.js";
import { loadSigningKey, readBytes } from "./files.js";
import * as options from "./options.js";

interface OperatorFlags extends options.Flags {
  ceiling?: string;
}

interface ServeFlags extends OperatorFlags {
  host: string;
  port: number;
  corsOrigin?: string[];
  workers: number;
  queue: number;
  workerHeap: number;
  timeout: number;
  store?: string;
  signingKey?: string;
  publicUrl?: string;
  webhook?: string[];
  slackWebhook?: string[];
  dailyQuota: number;
  noConfig?: boolean;
  dropFlags?: boolean;
}

async function pinnedSettings(flags: OperatorFlags, warn?: (warning: string) => unknown): Promise<Settings> {
  const settings = await options.configuredSettings(flags, warn);
  if (flags.ceiling === undefined) return settings;
  if (settings.pinnedCeiling) {
    throw problem("malformed", "The config names a ceiling, and so does --ceiling or PATCHGATE_CEILING. Keep one.");
  }
  return { ...settings, pinnedCeiling: await options.loadCeiling(flags.ceiling, settings.limits) };
}

function origins(text: string, earlier?: string[]): string[] {
  return options.commaList(text, earlier).map((origin) => {
    if (origin === "*" || /^https?:\/\/[^/]+\/?$/.test(origin)) return origin.replace(/\/$/, "");
    throw new InvalidArgumentError("Use a scheme and a host, such as https://review.example.com.");
  });
}

/** A variable holds several with white space between. They are checked later, since an error here would quote one. */
const urlList = (text: string, earlier: string[] = []) => [...earlier, ...text.trim().split(/\s+/)];

async function serve(flags: ServeFlags): Promise<void> {
  const { config, ceiling, failOn = [], noConfig = false, dropFlags = false } = flags;
  // Tokens have no flag, because other users of a machine can read a command line.
  const { PATCHGATE_TOKEN: token, PATCHGATE_REVIEWER_TOKEN: reviewerToken } = process.env;
  const { webhook: urls = [], slackWebhook: slackUrls = [] } = flags;
  if (!flags.store && urls.length + slackUrls.length > 0) {
    throw problem("malformed", "A webhook sends the events of a store, and there is none. Add --store.");
  }
  const warnings: string[] = [];
  const settings = await pinnedSettings(flags, (warning) => warnings.push(warning));
  await (await import("../server/serve.js")).serve({
    ...flags,
    heapMiB: flags.workerHeap,
    corsOrigins: flags.corsOrigin ?? [],
    token,
    reviewerToken,
    settings,
    warnings,
    webhooks: { urls, slackUrls, secret: process.env.PATCHGATE_WEBHOOK_SECRET },
    flags: { config: config !== undefined, ceiling: ceiling !== undefined, failOn, noConfig, dropFlags },
    dailyQuota: flags.dailyQuota * 2 ** 20,
    key: flags.store && flags.signingKey ? await loadSigningKey(flags.signingKey) : undefined,
  });
}

async function mcp(flags: OperatorFlags): Promise<void> {
  const settings = await pinnedSettings(flags);
  (await import("../server/mcp/stdio.js")).serveOverStdio(settings, (path) => readBytes(path, settings.limits));
}

/** Kubernetes sets `PATCHGATE_PORT=tcp://…` in every pod, if there is a Service named patchgate. */
function ignoreServiceLink(): void {
  if (/^(tcp|udp|sctp):\/\//.test(process.env.PATCHGATE_PORT ?? "")) delete process.env.PATCHGATE_PORT;
}

/** It has no variable, which would stay set and excuse the next slip. */
function noConfigOption(): Option {
  const option = new Option("--no-config", "mean to start a store without the config or ceiling that it last had");
  // Commander would take it for the opposite of --config, and let the later of the two win.
  option.negate = false;
  return option.conflicts("config");
}

const CEILING_HELP = "the most that any bundle may ask for; a request's own may only narrow it";

export function addServerCommands(program: Command): void {
  ignoreServiceLink();
  const command = (name: string, description: string, own: Option[]) => {
    const made = program.command(name).description(description);
    const ceiling = new Option("--ceiling <file>", CEILING_HELP);
    for (const option of [options.configOption(), ceiling, options.allowOption(), options.failOnOption(), ...own])
      made.addOption(options.withVariable(option));
    return options.withLimits(made);
  };
  const number = (flag: string, description: string, fallback: number, least: number, most?: number) =>
    new Option(`${flag} <n>`, description).default(fallback).argParser(options.wholeNumber(least, most));
  command("serve", "serve the API, MCP and the review app", [
    new Option("--host <host>", "the address to listen on").default("127.0.0.1").argParser(options.notEmpty),
    number("--port", "the port", 8787, 0, 65_535),
    new Option("--cors-origin <origin>", "let this origin's pages call the API (may be repeated)").argParser(origins),
    options.storeOption(),
    new Option("--signing-key <file>", "the key that signs receipts, from patchgate keygen").argParser(
      options.notEmpty,
    ),
    new Option("--public-url <url>", "the base of links; by default the listening address").argParser(baseUrl),
    new Option("--webhook <url>", "send every event here, signed (may be repeated)").argParser(urlList),
    new Option("--slack-webhook <url>", "tell Slack of each held proposal (may be repeated)").argParser(urlList),
    number("--daily-quota", "MiB that one token may add to the store in a day", 256, 1),
    number("--workers", "processes for large requests", 2, 1, 256),
    number("--queue", "large requests that may wait for a worker", 16, 0),
    number("--worker-heap", "MiB of heap for each worker", 512, 16),
    number("--timeout", "seconds for a client to send its request", 30, 1, 3600),
  ])
    .addOption(noConfigOption())
    .option("--drop-flags", "mean to start a store without the --ceiling or --fail-on that it last had")
    .action(serve);
  command("mcp", "serve the MCP tools over standard input and output", []).action(mcp);
}
