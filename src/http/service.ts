import type { Context } from "hono";
import type { Settings } from "../report/settings.js";
import type { Caller } from "../schema/proposals.js";
import type { Client, Runner } from "../service/runner.js";
import { lazy } from "../support/collections.js";
import type { Access, AccessOptions } from "./auth.js";
import { readBody } from "./body.js";
import type { Observers } from "./exchange.js";
import type { Keeper } from "./keeper.js";
import type { Reply, ReplyHead } from "./reply.js";
import type { Task } from "./tasks.js";

export interface Service extends Omit<AccessOptions, "findStored">, Observers {
  settings: Settings;
  corsOrigins: readonly string[];
  runner: Runner<Task, ReplyHead>;
  /** Gives a signal that aborts once the answer is sent, or its client has gone. */
  watchClient: (context: Context) => AbortSignal;
  /** Only with a store. */
  keeper?: Keeper;
}

/** Who sent a request, and the settings that hold for them. */
interface Sender {
  /** Whom its token names, if anyone. */
  caller?: Caller;
  client: Client;
  settings: Settings;
}

export function senderOf(context: Context, service: Service, caller: Caller | undefined): Sender {
  const { settings, keeper, reviewerToken, watchClient } = service;
  const hasSeveralCallers = Boolean(keeper || reviewerToken);
  return {
    caller,
    client: { ended: lazy(() => watchClient(context)), name: hasSeveralCallers ? (caller?.name ?? "") : undefined },
    settings: caller?.workflows ? { ...settings, confinedTo: caller.workflows } : settings,
  };
}

export interface Endpoint {
  method: "GET" | "POST";
  path: string;
  access: Access;
  /** The query parameters that it takes. If it lists them, any other is refused. */
  query?: readonly string[];
  /** Refuses a request, whatever its method. */
  screen?: (context: Context, service: Service) => void;
  respond: (context: Context, service: Service, sender: Sender) => Reply | Promise<Reply>;
}

/** Reads a request's body. A large one holds a place in the workers' queue until `work` is done. */
export async function withBody(
  { req }: Context,
  { runner, settings }: Service,
  client: Client,
  work: (body: Uint8Array, client: Client) => Promise<Reply>,
): Promise<Reply> {
  let leave: (() => void) | undefined;
  try {
    const body = await readBody(req.raw, req.header("content-length"), settings.limits, () => {
      leave = runner.admit(client);
    });
    return await work(body, leave ? { ...client, hasPlace: true } : client);
  } finally {
    leave?.();
  }
}
