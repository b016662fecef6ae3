import { loadSigningKey } from "../files/keys.js";
import { Callers } from "../proposals/callers.js";
import { type Desk, ownVisit, visitOf } from "../proposals/desk.js";
import { type FirstToken, makeFirstTokens } from "../proposals/first-tokens.js";
import { openDesk, type StartOptions } from "../proposals/start.js";
import { sweep } from "../proposals/sweep.js";
import { checkMayWrite } from "../proposals/writing.js";
import { jsonText } from "../render/json.js";
import type { Caller } from "../schema/proposals.js";
import type { ReportSummary } from "../service/answer.js";
import type { Client } from "../service/runner.js";
import { isPostgresUrl } from "../store/location.js";
import { countPending } from "../store/proposals.js";
import { listKeys } from "../store/starts.js";
import { Store } from "../store/store.js";
import { problem } from "../support/problem.js";
import type { Reply } from "./reply.js";
import { ok, STORE_HANDLERS } from "./store-handlers.js";
import type { StoreRequest } from "./store-routes.js";

export interface KeeperOptions extends Omit<StartOptions, "key"> {
  /** A folder, or a `postgres://` URL. */
  location: string;
  signingKey?: string;
  /** The environment gives a token, so a new folder needs none of its own. */
  hasToken: boolean;
  onFault: Store["onFault"];
}

const NEEDS_KEY =
  "A PostgreSQL store needs --signing-key, since no folder can hold one. Make it with patchgate keygen FILE.";

/** The service's side of a store. This file and all that it imports are loaded only with `--store`. */
export class Keeper {
  readonly #desk: Desk;
  readonly #callers: Callers;
  #check: Promise<void> | undefined;
  /** The tokens that this start made. */
  readonly firstTokens: FirstToken[];

  private constructor(desk: Desk, firstTokens: FirstToken[]) {
    this.#desk = desk;
    this.#callers = new Callers(desk.store);
    this.firstTokens = firstTokens;
  }

  static async open({ location, signingKey, hasToken, onFault, ...forDesk }: KeeperOptions): Promise<Keeper> {
    const isFolder = !isPostgresUrl(location);
    if (!isFolder && !signingKey) throw problem("malformed", NEEDS_KEY);
    const key = signingKey ? await loadSigningKey(signingKey) : undefined;
    const store = await Store.open(location, { mayCreate: true });
    store.onFault = onFault;
    try {
      const desk = await openDesk(store, { ...forDesk, key });
      const firstTokens = isFolder && !hasToken ? await makeFirstTokens(store) : [];
      void sweep(ownVisit(desk, "sweep"), null).catch(desk.onError);
      return new Keeper(desk, firstTokens);
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  /** This start made the store. */
  get isNew(): boolean {
    return this.#desk.store.isNew;
  }

  callerWith(token: string): Promise<Caller | undefined> {
    return this.#callers.with(token);
  }

  async countPending(): Promise<number> {
    const visit = ownVisit(this.#desk, "metrics");
    await sweep(visit, null);
    return visit.read((db) => countPending(db));
  }

  /** Throws unless the store takes a write from this copy. Anyone may ask, so all who do at once share one. */
  checkStore(): Promise<void> {
    this.#check ??= this.#desk.store
      .write({}, async (db) => {
        await checkMayWrite(db, this.#desk);
        // It changes nothing, but a read-only database refuses it.
        await db.deleteFrom("newest_start").where("has_config", "<", 0).execute();
      })
      .finally(() => {
        this.#check = undefined;
      });
    return this.#check;
  }

  async keys(): Promise<Reply> {
    return ok(jsonText({ keys: await ownVisit(this.#desk, "keys").read(listKeys) }));
  }

  async answer(
    route: keyof typeof STORE_HANDLERS,
    request: StoreRequest,
    caller: Caller,
    client: Client,
  ): Promise<Reply> {
    let summary: ReportSummary | undefined;
    const visit = visitOf(this.#desk, caller, client, (heard) => {
      summary = heard;
    });
    return { ...(await STORE_HANDLERS[route](visit, request)), summary };
  }

  /** Answers all who wait, and ends the sweeps, so that the service can stop. */
  stopWaiting(): void {
    this.#desk.waiters.stop();
  }

  close(): Promise<void> {
    return this.#desk.store.close();
  }
}
