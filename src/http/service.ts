import type { Context } from "hono";
import type { Settings } from "../report/settings.js";
import type { Runner } from "../service/runner.js";
import type { Identity, Tokens } from "./auth.js";
import { readBody } from "./body.js";
import type { Observers } from "./exchange.js";
import type { Keeper } from "./keeper.js";
import type { Reply, ReplyHead } from "./reply.js";
import type { Task } from "./tasks.js";

export interface Service extends Tokens, Observers {
  settings: Settings;
  corsOrigins: readonly string[];
  runner: Runner<Task, ReplyHead>;
  /** Gives a signal that aborts once the answer is sent, or its client has gone. */
  watchClient: (context: Context) => AbortSignal;
  /** Only with a store. */
  keeper?: Keeper;
}

export interface Endpoint {
  method: "GET" | "POST";
  path: string;
  /** It needs no token. */
  isOpen?: boolean;
  /** What it does depends on who calls, so it cannot go on when the store cannot say. */
  needsCaller?: boolean;
  /** Refuses a request, whatever its method. */
  screen?: (context: Context, service: Service) => void;
  respond: (context: Context, service: Service, identity: Identity) => Reply | Promise<Reply>;
}

/** Reads a request's body. A large one holds a place in the workers' queue until `work` is done. */
export async function withBody(
  { req }: Context,
  { runner, settings }: Service,
  work: (body: Uint8Array) => Promise<Reply>,
): Promise<Reply> {
  let leave = () => {};
  try {
    const body = await readBody(req.raw, req.header("content-length"), settings.limits, () => {
      leave = runner.admit();
    });
    return await work(body);
  } finally {
    leave();
  }
}
