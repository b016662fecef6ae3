import { parseStored } from "../input/json/stored.js";
import { sha256 } from "../json/canonical.js";
import { PatchgateError, problem } from "../support/problem.js";

/** What a tool asks of the store. It is a request to a route, so that both give one answer. */
export interface RouteCall {
  route: "listWorkflows" | "bundle" | "propose" | "proposal";
  id?: string;
  query?: Record<string, string>;
  body?: string;
}

/** The JSON of each call's answer by its key, or of its problem by `refused` and its key. */
export type RouteAnswers = Record<string, string>;

/** Gives the answers that are known, and notes the calls that are still to be made. */
export class RouteCaller {
  readonly wanted = new Map<string, RouteCall>();
  readonly #answers: RouteAnswers;

  constructor(answers: RouteAnswers) {
    this.#answers = answers;
  }

  ask<T>(call: RouteCall): T {
    const key = sha256(JSON.stringify(call));
    const { [key]: answer, [`refused ${key}`]: refusal } = this.#answers;
    if (answer !== undefined) return parseStored<T>(answer);
    if (refusal !== undefined) throw new PatchgateError(JSON.parse(refusal));
    this.wanted.set(key, call);
    throw problem("busy", "This call waits for the store.");
  }
}
