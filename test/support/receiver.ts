import { once } from "node:events";
import { createServer } from "node:http";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished } from "vitest";
import { unique, WEBHOOK_SECRET } from "./store.js";

/** Takes webhooks on loopback. `answer` gives the status of the nth call in its own time, or null to cut the line. */
export async function startReceiver(answer: (nth: number) => unknown = () => 204, headers = {}) {
  const calls = [];
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray().catch(() => [])).toString();
    if (!request.complete) return;
    const call = { time: performance.now(), headers: request.headers, text, json: JSON.parse(text), status: undefined };
    call.status = await receiver.answer(calls.push(call));
    if (call.status === null) response.destroy();
    else response.writeHead(call.status, headers).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const secret = unique("secret-path");
  const verified = ({ text, headers: sent }) => new Webhook(WEBHOOK_SECRET).verify(text, sent);
  const receiver = {
    url: `http://127.0.0.1:${server.address().port}/${secret}`,
    secret,
    answer,
    calls,
    /** The events that got a 2xx, once their signatures verify, with repeats. */
    taken: () => calls.filter(({ status }) => status >= 200 && status < 300).map((call) => verified(call).data),
    /** Waits until it has taken exactly these, each first in its turn. */
    gets: (events, timeout = 20_000) =>
      expect
        .poll(() => [...new Map(receiver.taken().map((event) => [event.id, event])).values()], {
          timeout,
          interval: 200,
        })
        .toEqual(events),
  };
  return receiver;
}
