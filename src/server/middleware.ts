// The steps before and after a handler that Hono has no middleware for, or none that is quick enough.

import { randomUUID } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { MiddlewareHandler } from "hono";
import { lazy } from "../util/collections.js";
import { fault, malformed } from "../util/errors.js";
import { chooseFrom, show, visible } from "../util/text.js";
import { type Access, authenticator, confined } from "./auth.js";
import type { Env, Service } from "./context.js";
import { readBody } from "./request.js";

/** Gives a request its id, and afterwards counts and logs it. */
export function observe({ metrics, log }: Service, route: string): MiddlewareHandler<Env> {
  return async (c, next) => {
    const started = performance.now();
    const sentId = c.req.header("x-request-id");
    const request_id = sentId && /^[\w.:-]{1,64}$/.test(sentId) ? sentId : randomUUID();
    c.set("requestId", request_id);
    await next();
    const ms = performance.now() - started;
    const { status } = c.res;
    const { summary, proposalStatus: proposal_status, error } = c.get("reply") ?? {};
    metrics.record(route, status, ms / 1000, summary);
    const workflow = c.get("workflow");
    log?.({
      request_id,
      method: c.req.method,
      route,
      status,
      ms: Math.round(ms * 10) / 10,
      actor: c.get("caller")?.name,
      workflow: workflow && visible(workflow),
      ...summary,
      proposal_status,
      error,
    });
  };
}

/** Gives the middleware for each level of access. It refuses a request, or notes who sent it. */
export function authentication(service: Service): (access: Access) => MiddlewareHandler<Env> {
  const { settings, store, reviewerToken, watchClient } = service;
  const authenticate = authenticator({ ...service, findStored: store && ((token) => store.callerWith(token)) });
  const hasSeveralCallers = Boolean(store || reviewerToken);
  return (access) => async (c, next) => {
    const caller = await authenticate(c.req, access);
    c.set("caller", caller);
    c.set("client", { ended: lazy(() => watchClient(c)), name: hasSeveralCallers ? (caller?.name ?? "") : undefined });
    c.set("settings", caller?.workflows ? confined(settings, caller.workflows) : settings);
    return next();
  };
}

/** A misspelt filter that was passed over would give a wrong answer that looks right. So would one of two values. */
export function onlyParameters(known: readonly string[]): MiddlewareHandler<Env> {
  return (c, next) => {
    const start = c.req.url.indexOf("?");
    const names = start === -1 ? [] : [...new URLSearchParams(c.req.url.slice(start)).keys()];
    for (const [index, name] of names.entries()) {
      if (!known.includes(name)) {
        const hint = known.length > 0 ? chooseFrom(name, known) : "This route takes none.";
        throw malformed([fault([], `There is no query parameter ${show(name)} here.`, hint)]);
      }
      if (names.indexOf(name) < index) throw malformed([fault([], `The query has ${name} twice.`, "Send it once.")]);
    }
    return next();
  };
}

/** A longer request should not wait for others. Their answers would all be in memory at once, which is slower. */
export const SMALL_BODY = 8 * 1024;

let turn: Promise<void> | undefined;

/**
 * Waits for the other requests of this turn of the event loop. They are then judged one straight after another, while
 * the processor still has the rules' code at hand, which takes an eighth less time.
 */
export function endOfTurn(): Promise<void> {
  turn ??= nextTurn().then(() => {
    turn = undefined;
  });
  return turn;
}

/** Reads the body. A large one takes a place in the workers' queue before it is buffered, until it is answered. */
export function admitBody({ runner, settings }: Service): MiddlewareHandler<Env> {
  return async (c, next) => {
    let leave: (() => void) | undefined;
    const admit = () => {
      leave = runner.admit(c.get("client"));
      c.set("client", { ...c.get("client"), hasPlace: true });
    };
    try {
      c.set("body", await readBody(c.req, settings.limits, admit));
      await next();
    } finally {
      leave?.();
    }
  };
}
