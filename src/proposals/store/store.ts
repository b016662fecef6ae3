// The database, on SQLite or PostgreSQL. It holds text, and reads none of it. It is loaded only with `--store`.

import { type Engine, faultAtStart, faultInRequest, isLockTimeout, type Locks } from "./engine.js";
import {
  databaseIn,
  isPostgresUrl,
  lostDatabase,
  makePrivate,
  noStoreAt,
  refuseMangledLocation,
  secretsIn,
} from "./location.js";
import { migrate, schemaVersionOf } from "./migrations.js";
import type { Db } from "./tables.js";

type Queries<T> = (db: Db) => Promise<T>;

/** Milliseconds for which an urgent write goes on trying for its locks: longer than a judgement holds them. */
const URGENT_PATIENCE = 20_000;

async function openEngine(location: string, mayCreate: boolean): Promise<Engine> {
  refuseMangledLocation(location);
  if (isPostgresUrl(location)) return (await import("./postgres.js")).openPostgres(location);
  return (await import("./sqlite.js")).openSqlite(databaseIn(location, mayCreate));
}

/** Makes the tables of a new store, if that is allowed. True if it did. */
async function createIfAbsent(engine: Engine, location: string, mayCreate: boolean): Promise<boolean> {
  const secrets = secretsIn(location);
  if ((await engine.transaction("read", (db) => schemaVersionOf(db, engine))) > 0) return false;
  if (secrets.length > 0) throw lostDatabase(location, secrets);
  if (!mayCreate) throw noStoreAt(location);
  if (!isPostgresUrl(location)) makePrivate(location);
  return engine.transaction("write", async (db) => (await migrate(db, engine)) === 0);
}

/** The database. Whatever goes wrong in it comes out as a problem. */
export class Store {
  readonly #engine: Engine;
  readonly location: string;
  /** It was made when it was opened. */
  readonly isNew: boolean;
  /** Hears the database's code for each fault. */
  onFault: (code: string) => void = () => {};

  private constructor(engine: Engine, location: string, isNew: boolean) {
    this.#engine = engine;
    this.location = location;
    this.isNew = isNew;
  }

  /**
   * From a folder or a `postgres://` URL. An older schema is left as it is, since a service may be running on it.
   */
  static async open(location: string, { mayCreate = false } = {}): Promise<Store> {
    let engine: Engine | undefined;
    try {
      engine = await openEngine(location, mayCreate);
      return new Store(engine, location, await createIfAbsent(engine, location, mayCreate));
    } catch (error) {
      await engine?.close();
      throw faultAtStart(error);
    }
  }

  /** Checks the database, migrates it and runs `work`, with no other writer. If that throws, all is undone. */
  async start<T>(work: Queries<T>): Promise<T> {
    const engine = this.#engine;
    try {
      await engine.prepareToServe();
      return await engine.transaction("write", async (db) => {
        await migrate(db, engine);
        const result = await work(db);
        if (!isPostgresUrl(this.location)) makePrivate(this.location);
        return result;
      });
    } catch (error) {
      throw faultAtStart(error);
    }
  }

  /** On one state of the store. Writers may have to wait for it, so `work` does nothing slow. */
  read<T>(work: Queries<T>): Promise<T> {
    return this.#engine.transaction("read", work).catch((error) => {
      throw faultInRequest(error, this.onFault);
    });
  }

  /** One durable transaction, under these locks. */
  async write<T>(locks: Locks, work: Queries<T>, { isUrgent = false } = {}): Promise<T> {
    const engine = this.#engine;
    for (const since = Date.now(); ; ) {
      try {
        return await engine.transaction("write", (db) => engine.lock(db, locks).then(() => work(db)));
      } catch (error) {
        const triesAgain = isUrgent && isLockTimeout(error) && Date.now() - since < URGENT_PATIENCE;
        if (!triesAgain) throw faultInRequest(error, this.onFault);
      }
    }
  }

  close(): Promise<void> {
    return this.#engine.close();
  }
}
