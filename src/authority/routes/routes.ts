import { sha256 } from "../../json/canonical.js";
import { type Graph, type Link, pathOfLink, type Vertex } from "../../model/graph.js";
import type { NodeModel } from "../../model/node.js";
import { lazy, remember } from "../../support/collections.js";
import { sorted } from "../../support/order.js";
import type { Path } from "../../support/pointer.js";
import { show, showAll } from "../../support/words.js";
import type { Gain } from "../gain.js";
import { Guards, type Passes } from "./guards.js";
import { isEnd } from "./passes.js";
import { Reach } from "./reach.js";

/** Witnesses may name this many nodes in all, and four more for each node of the graph, so that reports stay linear. */
const WITNESS_ALLOWANCE = 20_000;

/** The result's routes, labelled with the earlier bundle's passes. */
export class Routes {
  readonly before: Graph;
  readonly after: Graph;
  /** Whether every run goes exactly as it did. */
  readonly isUnchanged: boolean;
  /** Existing nodes that nothing could reach before, and something can now. */
  readonly woken = new Set<NodeModel>();
  readonly guards = lazy(() => Guards.of(this.before));
  readonly reach = lazy(() => {
    const earlier = this.guards();
    const result = Guards.of(this.after);
    const labels = this.after.links.map((link) => earlier.passOn(link, link.from && this.earlier(link.from), result));
    return new Reach(this.after, labels);
  });
  readonly #earlierVertices: (Vertex | undefined)[];
  readonly #earlierLinks: (Link | undefined)[];
  readonly #names = new Map<Passes, string>();
  #allowance: number;

  constructor(before: Graph, after: Graph) {
    this.before = before;
    this.after = after;
    this.#allowance = WITNESS_ALLOWANCE + 4 * after.vertices.length;
    this.#earlierVertices = after.vertices.map(({ id }) => before.byId.get(id));
    this.#earlierLinks = new Array(after.links.length).fill(undefined);
    this.#pair(before.starts, after.starts);
    for (const vertex of after.vertices) this.#pair(this.earlier(vertex)?.outgoing ?? [], vertex.outgoing);
    this.isUnchanged =
      before.links.length === after.links.length &&
      this.#earlierLinks.every(Boolean) &&
      after.vertices.every((vertex) => runsAlike(this.earlier(vertex), vertex));
    if (this.isUnchanged) return;
    for (const vertex of after.vertices) {
      const old = this.earlier(vertex);
      if (old && !before.runs(old) && after.runs(vertex)) this.woken.add(vertex.node);
    }
  }

  /** Each earlier link stands for one link at most: a join counts a repeated edge twice. */
  #pair(earlier: readonly Link[], links: readonly Link[]): void {
    const keyOf = ({ to, branch, trigger }: Link) => JSON.stringify([to.id, branch, trigger]);
    const isSame = (old?: Link, link?: Link) =>
      old && link && old.to.id === link.to.id && old.branch === link.branch && old.trigger === link.trigger;
    let shared = 0;
    for (; isSame(earlier[shared], links[shared]); shared++)
      this.#earlierLinks[links[shared]?.index ?? 0] = earlier[shared];
    if (shared === earlier.length || shared === links.length) return;
    const unpaired = new Map<string, Link[]>();
    for (const old of earlier.slice(shared).reverse()) remember(unpaired, keyOf(old), () => []).push(old);
    for (const link of links.slice(shared)) this.#earlierLinks[link.index] = unpaired.get(keyOf(link))?.pop();
  }

  earlier({ index }: Vertex): Vertex | undefined {
    return this.#earlierVertices[index];
  }

  earlierLink({ index }: Link): Link | undefined {
    return this.#earlierLinks[index];
  }

  isAdded(link: Link): boolean {
    return this.earlierLink(link) === undefined;
  }

  /** A link is also new if its source could not be reached earlier, or if it no longer gives its pass. */
  isNew(link: Link): boolean {
    const old = this.earlierLink(link);
    if (!old || (old.from && !this.before.runs(old.from))) return true;
    const pass = this.guards().reach.labels[old.index];
    return pass !== undefined && pass !== this.reach().labels[link.index];
  }

  /** Whether the earlier bundle has any gate at all. Without one, nothing needs a pass. */
  readonly hadGates = lazy(() => this.before.vertices.some(({ node }) => node.isGate));

  needsNoPass(id: string): boolean {
    const vertex = this.after.byId.get(id);
    return vertex !== undefined && (this.hadGates() ? this.reach().runsWithNoPass(vertex) : this.after.runs(vertex));
  }

  /** For each node, the last added link on the way to it: the likely cause of its being reached. */
  readonly lastAddedLinks = lazy(() => {
    const causes = new Map<string, Path>();
    const follow = (link: Link) => {
      const cause = this.isAdded(link) ? pathOfLink(link) : link.from && causes.get(link.from.id);
      if (cause) causes.set(link.to.id, cause);
      return true;
    };
    this.after.search({ follow, joinsWait: true });
    return causes;
  });

  /** If a node of the result can run without a pass that an earlier holder needed, what makes the finding. */
  skippedPassesOf(holder: string, id: string): ((tool: string) => Gain) | undefined {
    const old = this.before.byId.get(holder);
    const vertex = this.after.byId.get(id);
    if (!old || !vertex || !this.hadGates()) return undefined;
    const skipped = this.guards()
      .needsOf(old)
      .find((passes) => this.reach().runsWithout(vertex, passes));
    if (!skipped) return undefined;
    return (tool) => {
      const gain = this.bypass(`use ${show(tool)}`, skipped, () => this.reach().routeWithout(vertex, skipped));
      return { ...gain, what: ["holder", gain.what], hint: `Put it behind the gates that ${show(holder)} is behind.` };
    };
  }

  /** A route through one gate that does not get its pass, while the allowance lasts. */
  witnessThrough(link: Link, gate: string): Gain["route"] {
    const toSource = this.#allowance > 0 && link.from ? this.reach().routeWithout(link.from) : [];
    this.#allowance -= toSource.length;
    return toSource.length > 0 ? { route: [...toSource, link].map(({ to }) => to.id), gates: [gate] } : undefined;
  }

  /** Words a bypass, with its route as the witness while the allowance lasts. */
  bypass(action: string, skipped: Passes, findRoute: () => Link[]): Gain {
    const links = this.#allowance > 0 ? findRoute() : [];
    const route = links.map(({ to }) => to.id);
    const passes = new Set(links.map(({ index }) => this.reach().labels[index]));
    const missed = links.length > 0 ? this.guards().gatesOf(skipped, { nodes: new Set(route), passes }) : [];
    const gates = missed.length > 0 ? missed : this.guards().gatesOf(skipped);
    this.#allowance -= route.length + missed.length;
    return {
      kind: "approval_bypass",
      ability: `${action} without ${showAll(gates) || "waiting for its inputs"}`,
      what: remember(this.#names, skipped, () => sha256(sorted([...skipped].map(({ name }) => name)).join())),
      path: [],
      route: route.length > 0 && gates.length > 0 ? { route, gates } : undefined,
    };
  }
}

function runsAlike(old: Vertex | undefined, vertex: Vertex): boolean {
  if (!old || old.node === vertex.node) return true;
  const was = old.node;
  const is = vertex.node;
  return was.kind === is.kind && was.isGate === is.isGate && old.needs === vertex.needs && isEnd(old) === isEnd(vertex);
}
