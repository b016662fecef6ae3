import { type Answer, draft, type Job } from "./answer.js";
import { answerMcpJob, MCP_PATH } from "./mcp.js";
import type { WorkerMessage } from "./worker-process.js";

const CHUNK = 1 << 20;
const encoder = new TextEncoder();
const buffer = new Uint8Array(CHUNK);

/** Waiting until a message has left keeps chunks from piling up in memory. */
const tell = (message: WorkerMessage) => new Promise((resolve) => process.send?.(message, resolve));

async function send(text: string): Promise<void> {
  for (let start = 0; start < text.length; ) {
    const { read, written } = encoder.encodeInto(text.slice(start), buffer);
    start += read;
    await tell({ chunk: buffer.subarray(0, written) });
  }
}

/** The body goes ahead in chunks, so that neither process ever holds a large report as one string. */
async function work(job: Job): Promise<Omit<Answer, "body">> {
  const { body, ...head } = job.path === MCP_PATH ? await answerMcpJob(job) : draft(job);
  let text = "";
  for (const part of typeof body === "string" ? [body] : body) {
    text += part;
    if (text.length < CHUNK) continue;
    await send(text);
    text = "";
  }
  await send(text);
  return head;
}

// A supervisor may signal every process of the service at once. The request in hand must still finish.
process.on("SIGTERM", () => {});

process.on("message", (job: Job) =>
  work(job).then(
    (head) => tell({ head }),
    (failure: Error) => tell({ failure }),
  ),
);
