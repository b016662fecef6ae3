import { LARGE_BODY } from "../service/runner.js";
import { checkLimit, type Limits } from "../support/limits.js";
import { problem } from "../support/problem.js";

/**
 * Reads a body within the limit. `onLarge` is called once, before a large one is buffered, and may refuse it.
 * Hono's own bodyLimit would halve the throughput of small requests.
 */
export async function readBody(
  request: Request,
  declared: string | undefined,
  limits: Limits,
  onLarge: () => void,
): Promise<Uint8Array> {
  const cutOff = () => {
    throw problem("malformed", "The connection ended before the body did.");
  };
  if (declared !== undefined) {
    checkLimit("maxBytes", Number(declared), limits);
    if (Number(declared) > LARGE_BODY) onLarge();
    return new Uint8Array(await request.arrayBuffer().catch(cutOff));
  }
  const reader = request.body?.getReader();
  const chunks = [] as Uint8Array[];
  for (let total = 0; reader; ) {
    const { value } = await reader.read().catch(cutOff);
    if (!value) break;
    if (total <= LARGE_BODY && total + value.length > LARGE_BODY) onLarge();
    total += value.length;
    checkLimit("maxBytes", total, limits);
    chunks.push(value);
  }
  return Buffer.concat(chunks);
}

/** Lets go of each chunk once it is sent. */
export const streamOf = (chunks: Uint8Array[]): ReadableStream<Uint8Array> =>
  new ReadableStream({
    pull(controller) {
      const chunk = chunks.shift();
      if (chunk) controller.enqueue(chunk);
      else controller.close();
    },
  });
