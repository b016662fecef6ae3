import workerpool from "workerpool";
import { type Answer, draft, type Job } from "./answer.js";
import { MCP_PATH } from "./mcp.js";
import { runHere } from "./runner.js";

const CHUNK = 1 << 20;
const [encoder, chunk] = [new TextEncoder(), new Uint8Array(CHUNK)];

async function send(text: string): Promise<void> {
  for (let start = 0; start < text.length; ) {
    const { read, written } = encoder.encodeInto(text.slice(start), chunk);
    start += read;
    workerpool.workerEmit(chunk.subarray(0, written));
    // Waiting until an empty message has left keeps the chunks from piling up in memory.
    await new Promise((resolve) => process.send?.({}, resolve));
  }
}

/** The body goes ahead in chunks, so that neither process ever holds a large report as one string. */
async function work(job: Job): Promise<Answer<string>> {
  const made = job.path === MCP_PATH ? await runHere(job) : draft(job);
  let text = "";
  for (const part of typeof made.body === "string" ? [made.body] : made.body) {
    text += part;
    if (text.length < CHUNK) continue;
    await send(text);
    text = "";
  }
  return { ...made, body: text };
}

// A supervisor may signal every process of the service at once. The request in hand must still finish.
process.on("SIGTERM", () => {});

workerpool.worker({ work });
