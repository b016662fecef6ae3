import { once } from "node:events";
import { connect } from "node:net";
import { onTestFinished } from "vitest";
import { fixture } from "./cases.js";
import { startService } from "./processes.js";

export const route = "/v1/patches/validate";
export const small = fixture("requests/rejected.json");
export const large = { ...small, bundle: { ...small.bundle, metadata: { padding: "x".repeat(200_000) } } };

/** A service that lasts for one test. */
export async function start(args?, env?, nodeArgs?) {
  const service = await startService(args, env, nodeArgs);
  onTestFinished(service.kill);
  const post = (body, more?) => fetch(service.url + route, { method: "POST", body: JSON.stringify(body), ...more });
  /** Sends only the head of a request, and keeps what comes back. */
  const begin = async (head) => {
    const socket = connect(service.port, "127.0.0.1").on("error", () => {});
    let received = "";
    socket.on("data", (chunk) => {
      received += chunk;
    });
    const closed = new Promise((resolve) => socket.on("close", resolve));
    socket.write(`POST ${route} HTTP/1.1\r\nHost: test\r\nExpect: 100-continue\r\n${head}\r\n\r\n`);
    await once(socket, "data");
    onTestFinished(() => void socket.destroy());
    return { socket, closed, received: () => received };
  };
  return { ...service, post, begin };
}
