import { setMaxListeners } from "node:events";
import type { HttpBindings } from "@hono/node-server";
import { problem } from "../support/problem.js";

const ENDED = problem("malformed", "The connection ended before the answer was ready.");

/**
 * A signal that aborts once the answer is sent, or its client has gone. From here on the client may stay silent for as
 * long as its answer takes, since the wait is ours.
 */
export function watchClient({ incoming: { socket }, outgoing }: HttpBindings): AbortSignal {
  if (socket.destroyed) return AbortSignal.abort(ENDED);
  const control = new AbortController();
  const end = () => {
    socket.off("close", end);
    control.abort(ENDED);
  };
  // Of several requests sent down one connection, only the first hears that it has closed.
  setMaxListeners(0, socket);
  socket.once("close", end);
  outgoing.once("close", end);
  outgoing.on("timeout", () => outgoing.headersSent && socket.destroy());
  return control.signal;
}
