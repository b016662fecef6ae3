// Runs the service as a process: it listens, opens the store, logs, and stops in good order.

import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { setFlagsFromString } from "node:v8";
import { createAdaptorServer } from "@hono/node-server";
import type { Hono, MiddlewareHandler } from "hono";
import { type Logger, pino } from "pino";
import { collectDefaultMetrics } from "prom-client";
import { problem } from "../util/errors.js";
import { show } from "../util/text.js";
import { buildApp } from "./app.js";
import { checkTokens, fromEnvironment } from "./auth.js";
import type { Service } from "./context.js";
import { Metrics } from "./metrics.js";
import { packageFile } from "./page.js";
import { type PoolOptions, WorkerPool } from "./pool.js";
import { answerTooLong, logTextOf, type ReplyHead } from "./reply.js";
import { watchClient } from "./request.js";
import type { StoreApi, StoreApiOptions } from "./store-api.js";
import { replyIfQuick, type Task } from "./tasks.js";

interface ServeOptions
  extends Pick<Service, "settings" | "corsOrigins" | "token" | "reviewerToken">,
    Pick<StoreApiOptions, "key" | "flags" | "dailyQuota" | "webhooks">,
    PoolOptions {
  host: string;
  port: number;
  /** Seconds that a client has to send its request, to sit idle, and to finish once the service is stopping. */
  timeout: number;
  /** A folder, or a `postgres://` URL. */
  store?: string;
  publicUrl?: string;
  /** For the log's first lines. */
  warnings: string[];
}

type Pool = WorkerPool<Task, ReplyHead>;

const LISTEN_FAULTS: Record<string, string> = {
  EADDRINUSE: "the port is already in use. Stop what uses it, or pick another with --port",
  EACCES: "permission is denied. Pick a port above 1023 with --port",
  EADDRNOTAVAIL: "this machine has no such address. Check --host",
  ENOTFOUND: "there is no such host. Check --host",
};

/** Milliseconds before the end at which the requests still in hand get their 503, and at which the process exits. */
const TIME_TO_REFUSE = 400;
const TIME_TO_EXIT = 100;

const isLoopback = (address: string) => /^(127\.|::1$|::ffff:127\.)/.test(address);

async function listen({ host, port, timeout }: ServeOptions, fetch: Hono["fetch"]): Promise<Server> {
  const serverOptions = {
    requestTimeout: timeout * 1000,
    headersTimeout: Math.min(timeout * 1000, 10_000),
    // Longer than the minute for which load balancers keep an idle connection, or they would reuse a closed one.
    keepAliveTimeout: 75_000,
    connectionsCheckingInterval: 1000,
  };
  const server = createAdaptorServer({ fetch, serverOptions }) as Server;
  // This one also ends a client that stops reading its answer.
  server.setTimeout(2 * timeout * 1000);
  await once(server.listen(port, host), "listening").catch(({ code, message }) => {
    throw problem("busy", `Cannot listen on ${show(host)}:${port}: ${LISTEN_FAULTS[code] ?? message}.`);
  });
  return server;
}

const needsStore: MiddlewareHandler = async () => {
  throw problem("no_store", "This route needs a store. Start the service with --store FOLDER, or set PATCHGATE_STORE.");
};

/** Opens the store, if there is one, and makes the app that answers at this address. */
async function open(options: ServeOptions, { address, port }: AddressInfo, pool: Pool, logger: Logger) {
  const { store: location, key, flags, dailyQuota, webhooks, settings, token, reviewerToken } = options;
  const listeningUrl = `http://${address.includes(":") ? `[${address}]` : address}:${port}`;
  const publicUrl = options.publicUrl ?? listeningUrl;
  const metrics = new Metrics();
  const hasToken = Boolean(token || reviewerToken);
  const storeApi =
    location === undefined
      ? undefined
      : await (await import("./store-api.js")).StoreApi.open({
          location,
          key,
          flags,
          dailyQuota,
          settings,
          hasToken,
          reviewersOutsideStore: reviewerToken ? [fromEnvironment("reviewer")] : [],
          publicUrl,
          webhooks,
          runner: pool,
          onStatus: (status, count) => metrics.recordStatus(status, count),
          onUndelivered: (failure) => logger[failure.skipped ? "error" : "warn"](failure),
          onFault: (code) => logger.error({ store_fault: code }),
          onError: (error) => logger.error({ error: logTextOf(error) }),
        });
  if (storeApi) metrics.watchPending(() => storeApi.countPending());
  collectDefaultMetrics({ register: metrics.registry });
  const service: Service = {
    ...options,
    isFirstRun: isLoopback(address) && !flags.config && !flags.ceiling && !options.publicUrl,
    store: storeApi,
    runner: pool,
    watchClient: ({ env }) => watchClient(env),
    metrics,
    log: (line) => (line.error ? logger.error(line) : logger.info(line)),
  };
  const handlers = storeApi && (await import("./store-handlers.js")).storeHandlers(storeApi);
  const app = buildApp(service, (name) => handlers?.[name] ?? needsStore);
  logger.info(`patchgate is listening on ${listeningUrl}`);
  if (storeApi) announce(storeApi, publicUrl, logger);
  for (const warning of [...options.warnings, ...(storeApi?.warnings ?? [])]) logger.warn(warning);
  if (!hasToken && !storeApi && !isLoopback(address)) {
    logger.warn("Warning: listening beyond loopback with no token. Set PATCHGATE_TOKEN.");
  }
  return { app, storeApi };
}

/** Serves until SIGTERM or SIGINT, then finishes the requests in hand. */
export async function serve(options: ServeOptions): Promise<void> {
  // A start makes its rules the store's, and other replicas stand aside. So all that could stop it comes before that.
  checkTokens(options);
  // With no store, large bodies only pass through, and V8 would mark this small heap again after every few of them.
  // With one, the heap holds large texts too, and would grow by a third.
  if (options.store === undefined) setFlagsFromString("--no-incremental-marking");
  const logger = openLog();
  const workerFile = packageFile("dist", "worker.js");
  const pool = new WorkerPool(options, { workerFile, answerIfQuick: replyIfQuick, answerTooLong });
  let opened: Awaited<ReturnType<typeof open>> | undefined;
  const server = await listen(options, (request, env) =>
    opened ? opened.app.fetch(request, env) : opening.then(({ app }) => app.fetch(request, env)),
  );
  const opening = open(options, server.address() as AddressInfo, pool, logger);
  try {
    opened = await opening;
    await new Promise((resolve) => process.once("SIGTERM", resolve).once("SIGINT", resolve));
    opened.storeApi?.stopWaiting();
    await drain(server, pool, options.timeout * 1000);
  } finally {
    server.close().closeAllConnections();
    pool.close();
    await opened?.storeApi?.close();
  }
}

/** A log is kept and passed on, so a token goes only to a terminal. */
function announce({ isNew, firstTokens }: StoreApi, publicUrl: string, logger: Logger): void {
  if (isNew) logger.info("There was no store, so a new, empty one was made.");
  for (const { role, token, file } of firstTokens) {
    logger.info(`The ${role}'s token is in ${file}`);
    if (role === "reviewer" && process.stdout.isTTY) process.stdout.write(`Sign in at ${publicUrl}/#token=${token}\n`);
  }
}

async function drain(server: Server, pool: Pool, timeout: number): Promise<void> {
  // A silent database or a stalled reader of the log would keep the process alive. The store survives any end.
  setTimeout(() => process.exit(), timeout - TIME_TO_EXIT).unref();
  setTimeout(() => pool.close(), timeout - TIME_TO_REFUSE).unref();
  // A kept-alive connection goes idle only after its answer, so once is not enough.
  setInterval(() => server.closeIdleConnections(), 50).unref();
  await once(server.close(), "close");
}

/** Characters that may wait for a reader of the log who has stalled. */
const MOST_WAITING = 4 * 2 ** 20;

/**
 * JSON lines on standard error. Those that cannot be written are dropped. pino's own destination would try them again
 * for ever, and a full disk would freeze the service.
 */
function openLog(): Logger {
  const { stderr } = process;
  let lines = "";
  const flush = () => {
    if (lines && stderr.writableLength < MOST_WAITING) stderr.write(lines);
    lines = "";
  };
  const write = (line: string) => {
    // One call to the system for all the requests of a round, which is much of a small request's cost.
    if (!lines) setImmediate(flush);
    lines += line;
  };
  // The command's own listener would make a lost line a failed run.
  stderr.removeAllListeners("error").on("error", () => {});
  const logger = pino({ base: undefined, timestamp: pino.stdTimeFunctions.isoTime }, { write });
  // Node prints its warnings as plain text.
  process.removeAllListeners("warning").on("warning", ({ message }) => logger.warn(message));
  process.once("exit", flush);
  return logger;
}
