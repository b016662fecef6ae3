import { setMaxListeners } from "node:events";
import { Callers, checkMayWrite } from "../proposals/access.js";
import { Delivery, type DeliveryFailure } from "../proposals/delivery.js";
import { LAST_REVISION } from "../proposals/limits.js";
import { propose } from "../proposals/propose.js";
import { proposalJson, revisionJson, stateOf, workflowsJson } from "../proposals/read.js";
import { awaitProposal, sweep } from "../proposals/reevaluate.js";
import { backgroundContext, contextOf, type ProposalService, type RequestContext } from "../proposals/service.js";
import {
  type FirstToken,
  idleKeyWarnings,
  makeFirstTokens,
  openService,
  type StartOptions,
} from "../proposals/start.js";
import { isPostgresUrl } from "../proposals/store/location.js";
import { countPending } from "../proposals/store/proposals.js";
import { listKeys } from "../proposals/store/starts.js";
import { Store } from "../proposals/store/store.js";
import type { Bearer } from "../proposals/store/tokens.js";
import type { ProposalStatus } from "../schema/orders.js";
import type { Caller, KeyList } from "../schema/proposals.js";
import { problem } from "../util/errors.js";
import type { Client } from "../util/runner.js";
import type { StoreCall } from "./mcp/tools.js";
import { numberIn, rangeIn, waitIn } from "./request.js";
import { receiversOf, type WebhookOptions } from "./webhooks.js";

export interface StoreApiOptions extends Omit<StartOptions, "receivers"> {
  /** A folder, or a `postgres://` URL. */
  location: string;
  webhooks: WebhookOptions;
  /** The environment gives a token, so a new folder needs none of its own. */
  hasToken: boolean;
  onFault: Store["onFault"];
  onUndelivered: (failure: DeliveryFailure) => void;
}

const NEEDS_KEY =
  "A PostgreSQL store needs --signing-key, since no folder can hold one. Make it with patchgate keygen FILE.";

/** The service's side of a store. This file and all that it imports are loaded only with `--store`. */
export class StoreApi {
  readonly #service: ProposalService;
  readonly #callers: Callers;
  #check: Promise<void> | undefined;
  /** The tokens that this start made. */
  readonly firstTokens: FirstToken[];
  readonly warnings: string[];
  readonly #stopping = new AbortController();
  readonly #deliveries: Promise<void>[];

  private constructor(service: ProposalService, firstTokens: FirstToken[], warnings: string[], deliveries: Delivery[]) {
    this.#service = service;
    this.#callers = new Callers(service.store);
    this.firstTokens = firstTokens;
    this.warnings = warnings;
    setMaxListeners(0, this.#stopping.signal);
    this.#deliveries = deliveries.map((delivery) => delivery.run(this.#stopping.signal, service.onError));
  }

  static async open(options: StoreApiOptions): Promise<StoreApi> {
    const { location, hasToken, webhooks, onFault, onUndelivered, ...forService } = options;
    const isFolder = !isPostgresUrl(location);
    if (!isFolder && !forService.key) throw problem("malformed", NEEDS_KEY);
    const receivers = receiversOf(webhooks, options.publicUrl);

    const store = await Store.open(location, { mayCreate: true });
    store.onFault = onFault;
    try {
      const service = await openService(store, { ...forService, receivers: receivers.map(({ hash }) => hash) });
      const firstTokens = isFolder && !hasToken ? await makeFirstTokens(store) : [];
      void sweep(backgroundContext(service, "sweep"), null).catch(service.onError);
      const deliveries = receivers.map((receiver) => new Delivery(store, receiver, onUndelivered));
      return new StoreApi(service, firstTokens, await idleKeyWarnings(service), deliveries);
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  /** This start made the store. */
  get isNew(): boolean {
    return this.#service.store.isNew;
  }

  callerWith(token: string): Promise<Bearer | undefined> {
    return this.#callers.with(token);
  }

  async countPending(): Promise<number> {
    const context = backgroundContext(this.#service, "metrics");
    await sweep(context, null);
    return context.read((db) => countPending(db));
  }

  /** Throws unless the store takes a write from this replica. Anyone may ask, so all who do at once share one. */
  checkStore(): Promise<void> {
    this.#check ??= this.#service.store
      .write({}, async (db) => {
        await checkMayWrite(db, this.#service);
        // It changes nothing, but a read-only database refuses it.
        await db.deleteFrom("newest_start").where("has_config", "<", 0).execute();
      })
      .finally(() => {
        this.#check = undefined;
      });
    return this.#check;
  }

  keys(): Promise<KeyList["keys"]> {
    return backgroundContext(this.#service, "keys").read(listKeys);
  }

  contextOf(caller: Bearer, client: Client, log: RequestContext["log"]): RequestContext {
    return contextOf(this.#service, caller, client, log);
  }

  /** An agent asks for all the parts of a large document at once. They wait here, so as not to overflow its queue. */
  readInTurn<T>({ name }: Caller, read: () => Promise<T>): Promise<T> {
    return this.#service.mutex.run(`parts for ${name}`, read, { atOnce: 4 });
  }

  /** What an MCP tool asks for, as JSON. */
  async answer(
    context: RequestContext,
    call: StoreCall,
  ): Promise<{ json: string; status?: ProposalStatus; isNew?: boolean }> {
    if (call.route === "listWorkflows") return { json: await workflowsJson(context, rangeIn(call.query)) };
    if (call.route === "state") return { json: JSON.stringify(await stateOf(context, call.id)) };
    if (call.route === "revision") {
      return { json: await revisionJson(context, call.id, numberIn(call.query, "revision", 1, LAST_REVISION)) };
    }
    const { proposal, isNew } =
      call.route === "propose"
        ? await propose(context, Buffer.from(call.body))
        : { proposal: await awaitProposal(context, call.id, waitIn(call.query)), isNew: false };
    return { json: proposalJson(this.#service, proposal), status: proposal.status, isNew };
  }

  /** Answers all who wait, and ends the sweeps and the webhooks, so that the service can stop. */
  stopWaiting(): void {
    this.#stopping.abort();
    this.#service.waiters.stop();
  }

  async close(): Promise<void> {
    this.stopWaiting();
    // Each saves how far it got.
    await Promise.all(this.#deliveries);
    await this.#service.store.close();
  }
}
