import { loadSigningKey } from "../files/keys.js";
import { type Desk, type DeskVisit, openDesk } from "../proposals/desk.js";
import { type FirstToken, makeFirstTokens, ownKeyOf } from "../proposals/first-start.js";
import type { ProposalTask } from "../proposals/judging/tasks.js";
import { jsonText } from "../render/json.js";
import type { Caller } from "../schema/proposals.js";
import type { ReportSummary } from "../service/answer.js";
import { type AnswerBody, type Runner, runWithStored, textOfBody } from "../service/runner.js";
import { listKeys } from "../store/copies.js";
import { isPostgresUrl } from "../store/folder.js";
import { countPending } from "../store/proposals.js";
import { Store } from "../store/store.js";
import { callerWith } from "../store/tokens.js";
import { lazy } from "../support/collections.js";
import { PatchgateError, problem } from "../support/problem.js";
import type { Reply, ReplyHead } from "./reply.js";
import { ok, STORE_HANDLERS } from "./store-handlers.js";
import type { StoreRequest } from "./store-routes.js";

export interface KeeperOptions extends Pick<Desk, "settings" | "publicUrl" | "onStatus"> {
  /** A folder, or a `postgres://` URL. */
  location: string;
  signingKey?: string;
  /** The environment gives a token, so a new folder needs none of its own. */
  hasToken: boolean;
  runner: Runner<ProposalTask, ReplyHead>;
  onFault: Store["onFault"];
}

const NEEDS_KEY =
  "A PostgreSQL store needs --signing-key, since no folder can hold one. Make it with patchgate keygen FILE.";

/** The service's side of a store. This file and all that it imports are loaded only with `--store`. */
export class Keeper {
  readonly #desk: Desk;
  readonly #runner: KeeperOptions["runner"];
  /** The tokens that this start made. */
  readonly firstTokens: FirstToken[];

  private constructor(desk: Desk, runner: KeeperOptions["runner"], firstTokens: FirstToken[]) {
    this.#desk = desk;
    this.#runner = runner;
    this.firstTokens = firstTokens;
  }

  static async open({ location, signingKey, hasToken, runner, onFault, ...forDesk }: KeeperOptions): Promise<Keeper> {
    const isFolder = !isPostgresUrl(location);
    if (!isFolder && !signingKey) throw problem("malformed", NEEDS_KEY);
    const givenKey = signingKey ? await loadSigningKey(signingKey) : undefined;
    const store = await Store.open(location);
    store.onFault = onFault;
    try {
      const desk = await openDesk({ ...forDesk, store, key: givenKey ?? (await ownKeyOf(location)) });
      return new Keeper(desk, runner, isFolder && !hasToken ? await makeFirstTokens(store, location) : []);
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  callerWith(token: string): Promise<Caller | undefined> {
    return this.#desk.store.read((db) => callerWith(db, token));
  }

  countPending(): Promise<number> {
    return this.#desk.store.read((db) => countPending(db));
  }

  checkStore(): Promise<void> {
    return this.#desk.store.check();
  }

  async keys(): Promise<Reply> {
    return ok(jsonText({ keys: await this.#desk.store.read(listKeys) }));
  }

  async answer(
    route: keyof typeof STORE_HANDLERS,
    request: StoreRequest,
    caller: Caller,
    signal: () => AbortSignal,
  ): Promise<Reply> {
    let summary: ReportSummary | undefined;
    const onReport: DeskVisit["onReport"] = (heard) => {
      summary = heard;
    };
    const visit: DeskVisit = {
      desk: this.#desk,
      caller,
      run: (task) => this.#run(task, signal, onReport),
      dataFrom: (task) => this.#dataFrom(task, signal),
      reserve: (bytes) => this.#runner.reserve(bytes, signal),
      signal,
      onReport,
    };
    return { ...(await STORE_HANDLERS[route](visit, request)), summary };
  }

  /** Answers all who wait, so that the service can stop. */
  stopWaiting(): void {
    this.#desk.waiters.stop();
  }

  close(): Promise<void> {
    return this.#desk.store.close();
  }

  /** Its bytes stop counting as unsent when the task ends, since a caller who waits may set off many. */
  async #dataFrom<T>(task: ProposalTask, callerGone: () => AbortSignal): Promise<T> {
    const done = new AbortController();
    const ended = lazy(() => AbortSignal.any([callerGone(), done.signal]));
    return JSON.parse(textOfBody(await this.#run(task, ended).finally(() => done.abort())));
  }

  async #run(task: ProposalTask, signal: () => AbortSignal, onReport?: DeskVisit["onReport"]): Promise<AnswerBody> {
    const { status, body, summary } = await runWithStored(this.#runner, task, signal);
    if (status !== 200) throw new PatchgateError(JSON.parse(textOfBody(body)));
    if (summary) onReport?.(summary);
    return body;
  }
}
