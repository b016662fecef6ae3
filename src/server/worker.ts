import type { Sized, Work } from "../util/runner.js";
import type { WorkerMessage } from "./pool.js";
import { replyTo } from "./tasks.js";

const CHUNK = 1 << 20;
const encoder = new TextEncoder();
const buffer = new Uint8Array(CHUNK);

/** Waiting until a message has left keeps chunks from piling up in memory. */
const tell = (message: WorkerMessage<unknown>) => new Promise((resolve) => process.send?.(message, resolve));

async function send(text: string): Promise<void> {
  for (let start = 0; start < text.length; ) {
    const { read, written } = encoder.encodeInto(text.slice(start), buffer);
    start += read;
    await tell({ chunk: buffer.subarray(0, written) });
  }
}

/** A long body goes ahead in chunks, so that neither process ever holds it as one string. Gives what is left. */
async function sendAhead(parts: Iterable<string>): Promise<Uint8Array> {
  let text = "";
  for (const part of parts) {
    text += part;
    if (text.length < CHUNK) continue;
    await send(text);
    text = "";
  }
  return encoder.encode(text);
}

/** Makes this process a worker: it works out each task that the pool sends. */
function workForPool<Task extends Sized, Head>(work: Work<Task, Head>): void {
  // A supervisor may signal every process of the service at once. The request in hand must still finish.
  process.on("SIGTERM", () => {});

  process.on("message", async (task: Task) => {
    try {
      const { body, ...head } = await work(task);
      await tell({ chunk: await sendAhead(body), head });
    } catch (failure) {
      await tell({ failure: failure as Error });
    }
  });
}

workForPool(replyTo);
