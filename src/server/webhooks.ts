// What a webhook and Slack are sent. A URL is a secret, so no message here quotes one.

import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { Webhook } from "standardwebhooks";
import type { Receiver } from "../proposals/delivery.js";
import { eventJson, eventOf } from "../proposals/events.js";
import type { EventRow } from "../proposals/store/tables.js";
import { withoutOperations } from "../report/render/phrases.js";
import { VERSION } from "../report/report.js";
import { problem } from "../util/errors.js";
import { jsonWith, sha256 } from "../util/json/print.js";
import { show } from "../util/text.js";

export interface WebhookOptions {
  urls: string[];
  slackUrls: string[];
  secret?: string;
}

interface Message {
  body: string;
  headers?: Record<string, string>;
}

/** Milliseconds for an answer. */
const PATIENCE = 15_000;

/** Gives why the message was not taken. Unlike `fetch`, this follows no redirect, and takes a password in the URL. */
async function post(url: URL, { body, headers }: Message, signal: AbortSignal): Promise<string | undefined> {
  const sending = (url.protocol === "https:" ? httpsRequest : httpRequest)(url, {
    method: "POST",
    headers: { "content-type": "application/json", "user-agent": `patchgate/${VERSION}`, ...headers },
    signal,
  });
  const timer = setTimeout(() => sending.destroy(Object.assign(new Error(), { code: "ETIMEDOUT" })), PATIENCE);
  sending.once("close", () => clearTimeout(timer)).on("error", () => {});
  try {
    const [answer] = (await once(sending.end(body), "response")) as [IncomingMessage];
    const { statusCode = 0 } = answer.resume();
    // Only the status counts, and a body that never ends would keep a socket for each event.
    setImmediate(() => answer.complete || sending.destroy());
    return statusCode >= 200 && statusCode < 300 ? undefined : `status ${statusCode}`;
  } catch (error) {
    // Its message may name the host.
    return (error as NodeJS.ErrnoException).code ?? "no answer";
  }
}

/** By the Standard Webhooks specification. */
function signed(signer: Webhook, publicUrl: string, event: EventRow): Message {
  const body = jsonWith({ type: event.type, timestamp: event.at }, { data: eventJson(publicUrl, event) });
  // A store that is restored from a backup gives out ids again, and a receiver would take those events for repeats.
  const id = `evt_${event.id}_${Date.parse(event.at)}`;
  const now = new Date();
  const timestamp = String(Math.floor(now.getTime() / 1000));
  const headers = { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": signer.sign(id, now, body) };
  return { body, headers };
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

const escaped = (text: string) => text.replace(/[&<>]/g, (char) => ENTITIES[char] ?? char);

/** Slack makes a mention of `<!channel>`, and a link of what looks like an address, even a bare domain. */
const inert = (text: string) =>
  escaped(text)
    .replaceAll("://", "[:]//")
    .replace(/(?<=[\p{L}\p{N}])\.(?=\p{L})/gu, "[.]");

function forSlack(publicUrl: string, event: EventRow): Message {
  const { actor, workflow, summary, url } = eventOf(publicUrl, event);
  const words = `A change to ${show(workflow)} by ${actor} waits for a person: ${withoutOperations(summary)}`;
  return { body: JSON.stringify({ text: `${inert(words)}\n${escaped(url ?? "")}`, mrkdwn: false }) };
}

function urlsOf(texts: string[], flag: string): URL[] {
  return [...new Set(texts)].map((text) => {
    if (/^https?:\/\/\S+$/i.test(text) && URL.canParse(text)) return new URL(text);
    throw problem(
      "malformed",
      `A ${flag} is no http:// or https:// URL. It is not shown here, since it may be a secret.`,
    );
  });
}

/** The specification asks for at least 24 bytes. */
const SECRET = /^whsec_(?:[A-Za-z\d+/]{4}){8,}(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/;

function signerOf(secret = ""): Webhook {
  if (SECRET.test(secret.trim())) return new Webhook(secret);
  const cause = secret ? "is not whsec_ and 24 or more bytes in base64" : "is not set";
  const remedy = 'Make one with: echo "whsec_$(openssl rand -base64 32)"';
  throw problem("malformed", `--webhook signs with PATCHGATE_WEBHOOK_SECRET, which ${cause}. ${remedy}`);
}

/** It refuses a URL or a secret that could not work. */
export function receiversOf({ urls, slackUrls, secret }: WebhookOptions, publicUrl: string): Receiver[] {
  const receivers = (flag: string, texts: string[], messageOf: (event: EventRow) => Message): Receiver[] =>
    urlsOf(texts, flag).map((url, index) => ({
      name: `${flag} ${index + 1}`,
      hash: sha256(`${flag} ${url}`),
      send: (event, signal) => post(url, messageOf(event), signal),
    }));
  const signer = urls.length > 0 && signerOf(secret);
  const slack = receivers("--slack-webhook", slackUrls, (event) => forSlack(publicUrl, event));
  return [
    ...(signer ? receivers("--webhook", urls, (event) => signed(signer, publicUrl, event)) : []),
    ...slack.map((receiver): Receiver => ({ ...receiver, type: "proposal.held" })),
  ];
}
