import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import { destination, type Logger, pino } from "pino";
import { collectDefaultMetrics } from "prom-client";
import { packageFile } from "../files/package.js";
import { type PoolOptions, WorkerPool } from "../service/pool.js";
import { problem } from "../support/problem.js";
import { show } from "../support/words.js";
import { buildApp } from "./app.js";
import { watchClient } from "./client.js";
import type { Keeper } from "./keeper.js";
import { Metrics } from "./metrics.js";
import { answerTooLong, type ReplyHead } from "./reply.js";
import type { Service } from "./service.js";
import { replyIfQuick, type Task } from "./tasks.js";

export interface ServeOptions
  extends Omit<Service, "runner" | "watchClient" | "metrics" | "log" | "keeper">,
    PoolOptions {
  host: string;
  port: number;
  /** Seconds that a client has to send its request, to sit idle, and to finish once the service is stopping. */
  timeout: number;
  /** A folder, or a `postgres://` URL. */
  store?: string;
  signingKey?: string;
  publicUrl?: string;
}

const LISTEN_FAULTS: Record<string, string> = {
  EADDRINUSE: "the port is already in use. Stop what uses it, or pick another with --port",
  EACCES: "permission is denied. Pick a port above 1023 with --port",
  EADDRNOTAVAIL: "this machine has no such address. Check --host",
  ENOTFOUND: "there is no such host. Check --host",
};

/** Milliseconds for the requests that are still waiting at the end to get their 503. */
const TIME_TO_REFUSE = 500;

const isLoopback = (address: string) => /^(127\.|::1$|::ffff:127\.)/.test(address);

/** Serves until SIGTERM or SIGINT, then finishes the requests in hand. */
export async function serve(options: ServeOptions): Promise<void> {
  const { host, port, token } = options;
  const timeout = options.timeout * 1000;
  const logger = pino(
    { base: undefined, timestamp: pino.stdTimeFunctions.isoTime },
    destination({ fd: 2, sync: false }),
  );
  const pool = new WorkerPool(options, {
    workerFile: packageFile("dist", "worker.js"),
    answerIfQuick: replyIfQuick,
    answerTooLong,
  });
  const metrics = new Metrics();
  let keeper: Keeper | undefined;
  let listeningUrl = "";
  const publicUrl = () => options.publicUrl ?? listeningUrl;
  try {
    if (options.store) {
      const opened = await (await import("./keeper.js")).Keeper.open({
        location: options.store,
        signingKey: options.signingKey,
        settings: options.settings,
        hasToken: Boolean(token || options.reviewerToken),
        runner: pool,
        publicUrl,
        onStatus: (status) => metrics.recordStatus(status),
        onFault: (code) => logger.error({ store_fault: code }),
      });
      metrics.watchPending(() => opened.countPending());
      keeper = opened;
    }
    const app = buildApp({
      ...options,
      keeper,
      runner: pool,
      watchClient: ({ env }) => watchClient(env),
      metrics,
      log: (line) => (line.error ? logger.error(line) : logger.info(line)),
    });
    const serverOptions = {
      requestTimeout: timeout,
      headersTimeout: Math.min(timeout, 10_000),
      // Longer than the minute for which load balancers keep an idle connection, or they would reuse a closed one.
      keepAliveTimeout: 75_000,
      connectionsCheckingInterval: 1000,
    };
    const server = createAdaptorServer({ fetch: app.fetch, serverOptions }) as Server;
    // This one also ends a client that stops reading its answer.
    server.setTimeout(2 * timeout);
    await once(server.listen(port, host), "listening").catch(({ code, message }) => {
      throw problem("busy", `Cannot listen on ${show(host)}:${port}: ${LISTEN_FAULTS[code] ?? message}.`);
    });
    const stopped = new Promise((resolve) => process.once("SIGTERM", resolve).once("SIGINT", resolve));
    collectDefaultMetrics({ register: metrics.registry });
    const { address, port: actualPort } = server.address() as AddressInfo;
    listeningUrl = `http://${address.includes(":") ? `[${address}]` : address}:${actualPort}`;
    logger.info(`patchgate is listening on ${listeningUrl}`);
    announce(keeper?.firstTokens ?? [], publicUrl(), logger);
    if (!token && !isLoopback(address))
      logger.warn("Warning: listening beyond loopback with no token. Set PATCHGATE_TOKEN.");
    await stopped;
    keeper?.stopWaiting();
    await drain(server, pool, timeout);
  } finally {
    pool.close();
    await keeper?.close();
  }
}

/** A log is kept and passed on, so a token goes only to a terminal. */
function announce(firstTokens: Keeper["firstTokens"], publicUrl: string, logger: Logger): void {
  for (const { role, token, file } of firstTokens) {
    logger.info(`The ${role}'s token is in ${file}`);
    if (role === "reviewer" && process.stdout.isTTY) process.stdout.write(`Sign in at ${publicUrl}/#token=${token}\n`);
  }
}

async function drain(server: Server, pool: WorkerPool<Task, ReplyHead>, timeout: number): Promise<void> {
  const closed = once(server.close(), "close");
  // A kept-alive connection goes idle only after its answer, so one sweep is not enough.
  const sweeper = setInterval(() => server.closeIdleConnections(), 50);
  const lastCall = setTimeout(() => pool.close(), timeout);
  const deadline = setTimeout(() => server.closeAllConnections(), timeout + TIME_TO_REFUSE);
  await closed;
  clearInterval(sweeper);
  clearTimeout(lastCall);
  clearTimeout(deadline);
}
