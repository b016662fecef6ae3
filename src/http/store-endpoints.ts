import type { Context } from "hono";
import { type Client, LARGE_BODY } from "../service/runner.js";
import { problem } from "../support/problem.js";
import { noToken } from "./auth.js";
import type { Reply } from "./reply.js";
import { type Endpoint, withBody } from "./service.js";
import { STORE_ROUTES, type StoreRoute, type StoreRouteName } from "./store-routes.js";

const NO_STORE = "This route needs a store. Start the service with --store FOLDER, or set PATCHGATE_STORE.";

/** Decoded once, from the URL as it was sent, so that the ids `a/b` and `a%2Fb` stay apart. */
function idIn({ req }: Context, path: string): string {
  const parts = path.split("/");
  if (!parts.includes(":id")) return "";
  const sent = new URL(req.url).pathname.split("/").at(parts.indexOf(":id") - parts.length) ?? "";
  try {
    return decodeURIComponent(sent);
  } catch {
    throw problem("malformed", "The id in the path is not percent-encoded UTF-8.");
  }
}

/** A large answer waits for its reader as bytes. As a string it could take twice the room, all of it on the heap. */
const sendable = (reply: Reply): Reply =>
  typeof reply.body === "string" && reply.body.length > LARGE_BODY
    ? { ...reply, body: [Buffer.from(reply.body)] }
    : reply;

const stored = (name: StoreRouteName, { method, path, takes, query = [], isOpen }: StoreRoute): Endpoint => ({
  method,
  path,
  access: isOpen ? "anyone" : "token",
  query,
  respond(context, service, { caller, client }) {
    const { keeper } = service;
    if (!keeper) throw problem("no_store", NO_STORE);
    if (name === "keys") return keeper.keys();
    const { req } = context;
    if (!caller) throw noToken();
    const request = { id: idIn(context, path), query: req.query(), ifNoneMatch: req.header("if-none-match") };
    const answer = (body: Uint8Array, admitted: Client) =>
      keeper.answer(name, { ...request, body }, caller, admitted).then(sendable);
    return takes ? withBody(context, service, client, answer) : answer(new Uint8Array(), client);
  },
});

const READY: Endpoint = {
  method: "GET",
  path: "/readyz",
  access: "anyone",
  async respond(_context, { keeper }): Promise<Reply> {
    await keeper?.checkStore();
    return { status: 200, headers: { "content-type": "application/json" }, body: '{"status":"ok"}' };
  },
};

export const STORE_ENDPOINTS: Endpoint[] = [
  ...Object.entries(STORE_ROUTES).map(([name, route]) => stored(name as StoreRouteName, route)),
  READY,
];
