// Publishing, and saving the settings of what is published, which comes to the same.
//
// n8n fires `update`, saves, fires `afterUpdate`, and only then `activate`. Settings have no versions, so by that time
// they would be live. They are therefore taken out of the save, and written here once they have passed.

import { AsyncLocalStorage } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Database } from "./database.js";
import { type Gate, Stopped } from "./gate.js";
import { type Settings, versionOf, type WorkflowRow } from "./workflows.js";

/** One request's save. */
interface Save {
  settings: Settings;
  /** Set while its settings wait for `activate`. */
  row?: WorkflowRow;
}

/** Milliseconds within which n8n has recorded a publishing that was let through. */
const TIME_TO_LAND = 5000;

export class Publishing {
  readonly #gate: Gate;
  /** `update` is not told the workflow's id, and a map by version would confuse saves that race. */
  readonly #saves = new AsyncLocalStorage<Save>();
  readonly #turns = new Map<string, Promise<unknown>>();
  readonly #landing = new Map<string, Promise<unknown>>();

  constructor(gate: Gate) {
    this.#gate = gate;
  }

  /** Nothing may be awaited before this, or the request would not keep what is remembered. */
  beforeSave(fields: { settings?: Settings }): void {
    this.#saves.enterWith({ settings: fields.settings });
    delete fields.settings;
  }

  async afterSave(database: Database, row: WorkflowRow): Promise<void> {
    const save = this.#saves.getStore();
    if (!save) throw new Stopped("could not save the settings. Put its hook first in EXTERNAL_HOOK_FILES.");
    if (save.settings === undefined || isDeepStrictEqual(save.settings, row.settings)) return;
    // n8n has seen the difference too, so it goes on to publish.
    if (row.activeVersionId) save.row = row;
    else await this.#writeUnpublished(database, row, save.settings);
  }

  /** These need no judging, unless a publishing that was judged with the earlier ones gets there first. */
  #writeUnpublished(database: Database, row: WorkflowRow, settings: Settings): Promise<void> {
    return this.#inTurn(row.id, async () => {
      await this.#landing.get(row.id);
      if ((await database.summary(row.id))?.activeVersionId) {
        throw new Stopped("did not save the settings, since the workflow was published meanwhile. Save them again.");
      }
      await database.writeSettings(row, settings);
    });
  }

  /** The candidate's own nodes have their defaults filled in, so what is proposed is read from the database. */
  publish(database: Database, { id, activeVersionId }: WorkflowRow, user?: string | null): Promise<void> {
    const since = Date.now();
    const versionId = activeVersionId ?? "";
    const waiting = this.#takeSettings(id);
    return this.#inTurn(id, async () => {
      const [stored, graph] = await Promise.all([database.summary(id), database.graph(id, versionId)]);
      if (!stored || !graph) throw new Stopped("cannot find the version that is to be published, so it is not.");
      const version = versionOf({ ...stored, activeVersionId, settings: (waiting ?? stored).settings }, graph);
      const action = waiting ? "settings" : stored.activeVersionId ? "republish" : "publish";
      await this.#gate.propose({ ...version, action, versionId, user, since });
      if (waiting) await database.writeSettings(waiting.row, waiting.settings);
      keepUntilSettled(this.#landing, id, sleep(TIME_TO_LAND, undefined, { ref: false }));
    });
  }

  /** Whatever a request starts inherits its save, so that is used once, and only for its own workflow. */
  #takeSettings(id: string): Required<Save> | undefined {
    const save = this.#saves.getStore();
    if (save?.row?.id !== id) return undefined;
    const { row, settings } = save;
    delete save.row;
    return { row, settings };
  }

  /** One at a time for each workflow, so that each is judged with the settings that the one before it left. */
  #inTurn(id: string, work: () => Promise<void>): Promise<void> {
    const turn = Promise.allSettled([this.#turns.get(id)]).then(work);
    keepUntilSettled(this.#turns, id, turn);
    return turn;
  }
}

function keepUntilSettled(promises: Map<string, Promise<unknown>>, id: string, promise: Promise<unknown>): void {
  promises.set(id, promise);
  void Promise.allSettled([promise]).then(() => promises.get(id) === promise && promises.delete(id));
}
