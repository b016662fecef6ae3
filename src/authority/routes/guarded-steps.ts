import { type Graph, type Link, leadingTo, ledToFrom, type Vertex } from "../../model/graph.js";
import { lazy } from "../../support/collections.js";
import type { Comparison } from "../comparison.js";
import { highImpactSteps } from "../impact.js";
import { checkRoutes, isPassing } from "./checks.js";
import type { Pass } from "./passes.js";
import type { Routes } from "./routes.js";

/** The most links to search for single checks. Beyond that a check guards its nearest step, and none takes over from it. */
const MOST_SEARCHED = 500_000;

const anyLink = () => true;
const leavesNoGate = ({ from }: Link) => !from?.node.isGate;

/** The high-impact steps that a check guards: those that could not be reached without its pass, or an exemption from it. */
export class GuardedSteps {
  readonly #routes: Routes;
  /** Of the earlier bundle. One that has since given up its tools is left out. */
  readonly #steps: Vertex[];
  readonly #stepsInResult: Vertex[];
  readonly #nearest = lazy(() => this.#nearestSteps(anyLink));
  readonly #nearestUngated = lazy(() => this.#nearestSteps(leavesNoGate));

  readonly #stillAhead = lazy(() => this.#aheadInResult(anyLink));
  readonly #stillAheadUngated = lazy(() =>
    this.#aheadInResult(({ from }) => !(from?.node.isGate && this.#routes.earlier(from)?.node.isGate)),
  );
  #allowance = MOST_SEARCHED;

  constructor(comparison: Comparison) {
    const routes = checkRoutes(comparison);
    const highImpact = highImpactSteps(comparison);
    this.#routes = routes;
    this.#stepsInResult = routes.after.vertices.filter((vertex) => highImpact.toolsOf(vertex).length > 0);
    this.#steps = this.#stepsInResult
      .filter((vertex) => highImpact.had(vertex.node))
      .map((vertex) => routes.earlier(vertex) as Vertex);
  }

  /** The id of one such step, unless the check no longer leads to any. Mostly the nearest will do, which takes no search. */
  oneOf(id: string, { throughNoGate = false } = {}): string | undefined {
    const ahead = throughNoGate ? this.#stillAheadUngated() : this.#stillAhead();
    if (!ahead.has(this.#routes.after.byId.get(id) as Vertex)) return undefined;
    const check = this.#routes.before.byId.get(id) as Vertex;
    const nearest = throughNoGate ? this.#nearestUngated() : this.#nearest();
    const near = this.#passedTo(check).flatMap((vertex) => nearest.get(vertex) ?? []);
    if (near.length === 0) return undefined;
    const dominators = this.#routes.guards().dominators();
    const step = near.find((each) => dominators.needsPassOf(check, each));
    if (step || !this.#maySearch()) return (step ?? near[0])?.id;
    return this.#allOf(check, throughNoGate ? leavesNoGate : anyLink)[0]?.id;
  }

  /** Whether a new check guards every step that an earlier one did. Only the earlier one's exemptions go round it. */
  guardsAsMuch(newId: string, id: string): boolean {
    if (!this.#maySearch()) return false;
    const { before, after, reach } = this.#routes;
    const check = before.byId.get(id) as Vertex;
    const passing = new Set(check.outgoing.filter((link) => this.#isAnswer(link)).map(({ branch }) => branch));
    const excuses = this.#exemptionsFrom(check);
    const isWithheld = ({ index, from, branch }: Link) =>
      from?.id === newId ? isPassing(branch) || passing.has(branch) : excuses(reach().labels[index]);
    const reached = reachedWithout(after, isWithheld);
    return this.#allOf(check, anyLink).every((step) => !reached(after.byId.get(step.id) as Vertex));
  }

  #maySearch(): boolean {
    this.#allowance -= this.#routes.after.links.length;
    return this.#allowance >= 0;
  }

  #aheadInResult(follow: (link: Link) => boolean): Set<Vertex> {
    return leadingTo(this.#stepsInResult, follow);
  }

  #isAnswer({ index }: Link): boolean {
    return this.#routes.guards().reach.labels[index]?.kind === "answer";
  }

  #passedTo({ outgoing }: Vertex): Vertex[] {
    return outgoing.filter((link) => this.#isAnswer(link)).map(({ to }) => to);
  }

  /** For each node, the nearest step that it leads to. */
  #nearestSteps(follow: (link: Link) => boolean): Map<Vertex, Vertex> {
    const nearest = new Map(this.#steps.map((step) => [step, step]));
    leadingTo(this.#steps, (link) => {
      if (!follow(link) || nearest.has(link.from as Vertex)) return false;
      nearest.set(link.from as Vertex, nearest.get(link.to) as Vertex);
      return true;
    });
    return nearest;
  }

  #allOf(check: Vertex, follow: (link: Link) => boolean): Vertex[] {
    const { labels } = this.#routes.guards().reach;
    const excuses = this.#exemptionsFrom(check);
    const isWithheld = (link: Link) => (link.from === check && this.#isAnswer(link)) || excuses(labels[link.index]);
    const reached = reachedWithout(this.#routes.before, isWithheld);
    const behind = ledToFrom(this.#passedTo(check), follow);
    return this.#steps.filter((step) => behind.has(step) && !reached(step));
  }

  /** An exemption is named for one gate, and may go round several. So any counts that parts from the way to the check. */
  #exemptionsFrom(check: Vertex): (pass: Pass | undefined) => boolean {
    const dominators = this.#routes.guards().dominators();
    const ahead = lazy(() => leadingTo([check]));
    return (pass) => {
      if (pass?.kind !== "exemption") return false;
      const { gate, giver, link } = pass;
      return gate === check.id || ((!giver || ahead().has(giver)) && !dominators.dominates(link.to, check));
    };
  }
}

function reachedWithout(graph: Graph, isWithheld: (link: Link) => boolean): (vertex: Vertex) => boolean {
  const trail = graph.search({ follow: (link) => !isWithheld(link), joinsWait: true });
  return ({ index }) => trail[index] !== undefined;
}
