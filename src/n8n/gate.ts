// Asks patchgate whether a version may go on, and words the answer for whoever is stopped.

import type { Asking } from "../client/http.js";
import { type ServiceClient, workflowRoute } from "../client/service.js";
import type { ProposalStatus } from "../schema/orders.js";
import type { DryRunReport, Proposal } from "../schema/proposals.js";
import { PatchgateError } from "../util/errors.js";
import { showAsSpelt, showWords } from "../util/text.js";
import type { Version } from "./workflows.js";

/** The editor shows a message as HTML, where a node's name could plant a link. Its API and its log show it as text. */
const withoutMarkup = (text: string) => text.replaceAll("<", "\\u003c").replace(/&(?=#|\w+;)/g, "\\u0026");

/** What n8n shows in place of the action. */
export class Stopped extends Error {
  // Without these, n8n's API would hide the message behind a 500. The editor takes a 409 for someone else's edit.
  readonly httpStatusCode = 400;
  readonly errorCode = 400;

  constructor(why: string) {
    super(withoutMarkup(`patchgate ${why}`));
    // n8n logs the stack of each error that a hook throws, and this one is no fault.
    this.stack = this.message;
  }
}

/** How a message speaks of each thing that can be stopped. */
const ACTIONS = {
  publish: { doing: "Publishing", outcome: "it is not published", again: "publish it again" },
  // After a failure, the editor shows the workflow as unpublished until it is reloaded.
  republish: {
    doing: "Publishing",
    outcome: "the version that was published goes on running",
    again: "publish it again, or send the same change again",
  },
  settings: {
    doing: "Changing the settings of",
    outcome: "the workflow goes on running as it was, and the new settings are not saved",
    again: "save them again, or send the same change again",
  },
  run: { doing: "Running a draft of", outcome: "this draft does not run", again: "run it again" },
};

export interface Attempt extends Version {
  action: keyof typeof ACTIONS;
  /** n8n's user, where n8n tells. */
  user?: string | null;
  /** n8n's id for the graph. Its history shows the start of it. */
  versionId?: string;
  /** When it began to wait. */
  since: number;
}

/** For all the requests of one attempt. Someone is watching a spinner, or their client has a limit of its own. */
const SECONDS = 15;

/** A conflict means that another revision landed between the two requests. */
const MOST_TRIES = 3;

const isInForce = (status: ProposalStatus) => status === "applied" || status === "unchanged";

/** The link cannot be clicked in the editor, so it comes last, where it is easy to copy. */
function whyNot({ status, headline, seen_before, url }: Proposal, { action }: Attempt): string {
  const { outcome, again } = ACTIONS[action];
  if (status !== "pending") return `refused this change, so ${outcome}. ${headline} More is at ${url}`;
  const earlier = seen_before?.reason ? ` Their reason was ${showWords(seen_before.reason)}.` : "";
  return `held this change for a reviewer, so ${outcome}. ${headline}${earlier} Once it is approved, ${again}. The review is at ${url}`;
}

function noteOf({ action, document, versionId, user }: Attempt): string {
  const what = `${ACTIONS[action].doing} ${showWords(document.name ?? "")} in n8n`;
  return `${[what, versionId && `version ${versionId}`, user && `by ${showAsSpelt(user)}`].filter(Boolean).join(", ")}.`;
}

/** Each method returns if the attempt may go on, and otherwise throws. */
export class Gate {
  readonly #service: () => ServiceClient;

  /** `service` throws if the hook was not told how to reach it. */
  constructor(service: () => ServiceClient) {
    this.#service = service;
  }

  /** Makes it the revision in force, or leaves it for a reviewer. */
  async propose(attempt: Attempt): Promise<void> {
    const proposal = await this.#ask(attempt, async (service, asking) => {
      const { workflow, document: bundle } = attempt;
      for (let tries = 1; ; tries++) {
        const base_revision = (await service.workflow(workflow, asking))?.revision;
        const body = JSON.stringify({ workflow, bundle, base_revision, note: noteOf(attempt) });
        const { answer } = await service.submit("proposals", body, asking);
        if (answer.status !== "conflict" || tries === MOST_TRIES) return answer;
      }
    });
    if (!isInForce(proposal.status)) throw new Stopped(whyNot(proposal, attempt));
  }

  /** A harmless draft leaves no trace. Any other is proposed, since one that n8n cannot publish has no other way in. */
  async runDraft(attempt: Attempt): Promise<void> {
    if (!isInForce((await this.#dryRun(attempt)).would_be)) await this.propose(attempt);
  }

  /** For a graph that n8n does not keep as a draft, so that approving it would lead nowhere. */
  async runOther(attempt: Attempt): Promise<void> {
    const { would_be, capability_delta, earlier_reasons } = await this.#dryRun(attempt);
    if (isInForce(would_be)) return;
    const [reason] = [...capability_delta.widening, ...earlier_reasons];
    const what = "stopped this run. It needs a reviewer, and is of neither the published version nor a saved draft.";
    throw new Stopped([what, reason?.detail, "Run one of those in its place."].filter(Boolean).join(" "));
  }

  #dryRun(attempt: Attempt): Promise<DryRunReport> {
    return this.#ask(attempt, async (service, asking) => {
      const request = { ...asking, query: { view: "verdict" }, body: JSON.stringify({ bundle: attempt.document }) };
      return (await service.json<DryRunReport>(workflowRoute(attempt.workflow, "/validate"), "would_be", request))
        .answer;
    });
  }

  async #ask<T>({ action, since }: Attempt, work: (service: ServiceClient, asking: Asking) => Promise<T>): Promise<T> {
    try {
      return await work(this.#service(), { seconds: SECONDS, since });
    } catch (error) {
      if (!(error instanceof PatchgateError)) throw error;
      throw new Stopped(`could not judge this change, so ${ACTIONS[action].outcome}. ${error.message}`);
    }
  }
}
