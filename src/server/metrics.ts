import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { ReportSummary } from "../report/answer.js";
import { KINDS } from "../schema/kinds.js";
import { PROPOSAL_STATUSES, type ProposalStatus, VERDICTS } from "../schema/orders.js";

export class Metrics {
  readonly registry = new Registry();
  readonly #verdicts = new Counter({
    name: "patchgate_verdicts_total",
    help: "Reports, by verdict.",
    labelNames: ["verdict"],
    registers: [this.registry],
  });
  readonly #kinds = new Counter({
    name: "patchgate_widenings_total",
    help: "Reports with a widening of each kind.",
    labelNames: ["kind"],
    registers: [this.registry],
  });
  readonly #statuses = new Counter({
    name: "patchgate_proposals_total",
    help: "Proposals that took each status at this replica.",
    labelNames: ["status"],
    registers: [this.registry],
  });
  readonly #durations = new Histogram({
    name: "patchgate_request_duration_seconds",
    help: "Time to answer, by route and status.",
    labelNames: ["route", "status"],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10],
    registers: [this.registry],
  });

  /** A series that appeared at 1 would hide that first event from `increase()`. */
  constructor() {
    for (const verdict of VERDICTS) this.#verdicts.inc({ verdict }, 0);
    for (const kind of Object.keys(KINDS)) this.#kinds.inc({ kind }, 0);
    for (const status of PROPOSAL_STATUSES) this.#statuses.inc({ status }, 0);
  }

  recordStatus(status: ProposalStatus, count = 1): void {
    this.#statuses.inc({ status }, count);
  }

  /** The number is read from the store at each scrape, and is NaN while that fails. */
  watchPending(count: () => Promise<number>): void {
    new Gauge({
      name: "patchgate_proposals_pending",
      help: "Proposals that wait for a person, in the whole store.",
      registers: [this.registry],
      async collect() {
        this.set(await count().catch(() => Number.NaN));
      },
    });
  }

  record(route: string, status: number, seconds: number, summary?: ReportSummary): void {
    this.#durations.observe({ route, status }, seconds);
    if (!summary) return;
    this.#verdicts.inc({ verdict: summary.verdict });
    for (const kind of summary.kinds) this.#kinds.inc({ kind });
  }
}
