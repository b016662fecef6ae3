import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";

/** Sends a request, and reads the answer without keeping it. `fetch` would add milliseconds of its own to each. */
export async function send(
  url: string,
  body?: Uint8Array | string,
  token?: string,
): Promise<{ status?: number; bytes: number }> {
  const headers = token === undefined ? {} : { authorization: `Bearer ${token}` };
  const sent = request(url, { method: body === undefined ? "GET" : "POST", headers }).end(body);
  const [response] = (await once(sent, "response")) as [IncomingMessage];
  let bytes = 0;
  for await (const chunk of response) bytes += chunk.length;
  return { status: response.statusCode, bytes };
}
