import { lazy, remember, sortedUnique } from "../util/collections.js";
import { COST, memoized, spend } from "../util/limits.js";
import { Dominators } from "./dominators.js";
import { doesWork, everyChoice, type Finder, findWaysRound, type WaysRound } from "./exemptions.js";
import { type Graph, type Link, leadingTo, type Vertex } from "./graph.js";
import { answerOf, choiceOf, type LinkPasses, type Pass, type Passes } from "./passes.js";
import { Reach } from "./reach.js";

const setOfOne = memoized((pass: Pass): Passes => new Set([pass]));

/** The passes that one graph gives, and which of them each of its nodes needs. */
export class Guards {
  static readonly of = memoized((graph: Graph) => new Guards(graph, findWaysRound));
  /** For a runtime whose branches all run at once, where no way round a gate can be taken as meant. */
  static readonly withNoExemptions = memoized(
    (graph: Graph) => new Guards(graph, () => ({ all: new Map(), ofChoices: new Map() })),
  );
  static readonly withEveryChoice = memoized((graph: Graph) => new Guards(graph, everyChoice));

  readonly reach: Reach;
  /** Its passes are the gates' answers. */
  readonly dominators: () => Dominators;
  /** The same, with only conditions and triggers as exemptions. Fingerprints are made from that reading. */
  readonly withChoicesOnly: () => Guards;
  readonly #waysRound: WaysRound;
  readonly #graph: Graph;
  readonly #passes = new Map<string, Pass>();
  readonly #answers = new Map<Vertex, Map<string | null, Pass | null>>();
  readonly #guardedJoins = new Set<Vertex>();
  readonly #lastPasses = new Map<Vertex, Passes>();
  readonly #joinNeeds = new Map<Vertex, Passes[]>();
  readonly #answersOfGates = new Map<string, Passes>();
  readonly #gates = new Map<Passes, string[]>();

  private constructor(graph: Graph, waysRoundIn: Finder) {
    const answers = graph.links.map((link) => this.#answerOn(link, link.from));
    const isPass = ({ index }: Link) => answers[index] !== undefined;
    this.dominators = lazy(() => new Dominators(graph, { isPass }));
    this.#graph = graph;
    const { all, ofChoices } = waysRoundIn(graph, isPass, this.dominators);
    this.#waysRound = all;
    this.withChoicesOnly = lazy(() => {
      const isSame = all.size === ofChoices.size && [...all.values()].every((gate) => gate !== null);
      return isSame ? this : new Guards(graph, () => ({ all: ofChoices, ofChoices }));
    });
    const label = (): LinkPasses =>
      graph.links.map((link) => answers[link.index] ?? this.passOn(link, link.from, () => this));
    this.reach = new Reach(graph, this.hasExemptions ? label() : answers);
    for (const vertex of graph.vertices) if (vertex.needs > 1 && this.isGuarded(vertex)) this.#guardedJoins.add(vertex);
    if (this.#guardedJoins.size > 0) this.reach = new Reach(graph, label());
  }

  /**
   * The pass of this graph that a link of a later graph gives. `source` is the link's source in this graph. A gate or
   * an exemption gives its pass only if it is still a gate, or still a way round one, in `result`.
   */
  passOn(link: Link, source: Vertex | undefined, result: () => Guards): Pass | undefined {
    const answer = this.#answerOn(link, source);
    if (answer) return answer;
    if (this.hasExemptions && (!link.from || (source && link.branch !== null))) {
      const choice = choiceOf(link);
      const gate = this.#waysRound.get(choice);
      if (gate != null && (result().isWayRound(choice) || this.#isDisarmed(link, source, result())))
        return this.#pass({ name: choice, kind: "exemption", link, giver: source, gate });
    }
    return source && this.#guardedJoins.has(source)
      ? this.#pass({ name: JSON.stringify([source.id, "join", 0]), kind: "join", link, giver: source, gate: undefined })
      : undefined;
  }

  /**
   * The branch is no way round in the result only because it was made safer. For "merge on timeout": the merge is gone,
   * it has lost its tools, or a new gate now stands before it.
   */
  #isDisarmed({ to }: Link, source: Vertex | undefined, result: Guards): boolean {
    if (source === undefined || source.node.isCondition) return false;
    const { work, strippedWork } = this.#nodesAheadIn(result);
    return !work.has(to) || strippedWork.has(to);
  }

  /** The nodes that lead to work with no new gate's pass, and those that lead to a stripped step with no pass. */
  readonly #nodesAheadIn = memoized((result: Guards) => {
    const earlier = (vertex: Vertex | undefined) => vertex && this.#graph.byId.get(vertex.id);
    const isPass = (link: Link) => result.#answerOn(link, link.from) !== undefined;
    const { vertices } = result.#graph;
    const stripped = vertices.filter((vertex) => vertex.node.holds.isEmpty && earlier(vertex)?.node.doesWork);
    return {
      work: leadingTo(vertices.filter(doesWork), (link) => !isPass(link) || earlier(link.from) !== undefined),
      strippedWork: leadingTo(stripped, (link) => !isPass(link)),
    };
  });

  /** Whether the pass is an exemption that only runs with its gate's yes can take, such as one that a retry makes. */
  followsOwnGate({ kind, giver, gate }: Pass): boolean {
    const avoided = kind === "exemption" && this.#graph.byId.get(gate ?? "");
    return Boolean(avoided && giver && this.dominators().needsPassOf(avoided, giver));
  }

  #answerOn(link: Link, source: Vertex | undefined): Pass | undefined {
    const { from, branch } = link;
    if (!source?.isGate || !from?.isGate) return undefined;
    const pass = remember(
      remember(this.#answers, source, () => new Map()),
      branch,
      () => {
        const answer = answerOf(source, branch);
        if (answer === undefined) return null;
        const name = JSON.stringify([source.id, "gate", answer]);
        return this.#pass({ name, kind: "answer", link, giver: source, gate: source.id });
      },
    );
    return pass ?? undefined;
  }

  #pass(pass: Pass): Pass {
    return remember(this.#passes, pass.name, () => pass);
  }

  get hasExemptions(): boolean {
    return this.#waysRound.size > 0;
  }

  isWayRound(choice: string): boolean {
    return this.#waysRound.has(choice);
  }

  /** Whether a branch of this node is an exemption. */
  hasExemption({ outgoing }: Vertex): boolean {
    return this.hasExemptions && outgoing.some((link) => this.#waysRound.get(choiceOf(link)) != null);
  }

  /** The same, but a branch that has a gate of its own counts too. */
  hasWayRound({ outgoing }: Vertex): boolean {
    return outgoing.some((link) => this.isWayRound(choiceOf(link)));
  }

  /** Every pass that a gate gives. */
  readonly answersOf = memoized((gate: Vertex): Passes => {
    const passes = gate.outgoing.flatMap(({ index }) => this.reach.linkPasses[index] ?? []);
    return new Set(passes.filter(({ kind }) => kind === "answer"));
  });

  /** Whether every run that gets to the node has a pass from this gate. */
  needsGate(vertex: Vertex, gate: Vertex): boolean {
    if (this.dominators().needsPassOf(gate, vertex)) return true;
    return this.#guardedJoins.size > 0 && this.needsOneOf(vertex, [gate]);
  }

  /** The same for a pass from any one of these gates. */
  needsOneOf(vertex: Vertex, gates: readonly Vertex[]): boolean {
    // One set for the same gates, so that what is found for one node serves the next.
    const answers = remember(this.#answersOfGates, gates.map(({ index }) => index).join(), () => {
      return new Set(gates.flatMap((gate) => [...this.answersOf(gate)]));
    });
    return !this.reach.runsWithout(vertex, answers);
  }

  /** It can be reached, but not with every pass withheld. */
  isGuarded(vertex: Vertex): boolean {
    return this.reach.runs(vertex) && !this.reach.runsWithNoPass(vertex);
  }

  /**
   * What a run must collect to get here: one pass from each of these sets. After "a or b", that is one set of two.
   * After a join that waits for a and b, it is two sets of one.
   */
  needsOf(vertex: Vertex): Passes[] {
    if (!this.isGuarded(vertex)) return [];
    if (vertex.needs > 1) return remember(this.#joinNeeds, vertex, () => this.#needsOfJoin(vertex));
    return [this.#lastPassesOf(vertex)];
  }

  #needsOfJoin({ incoming, needs }: Vertex): Passes[] {
    const { linkPasses } = this.reach;
    const exemptions = incoming.flatMap((link) => (link.from ? [] : (linkPasses[link.index] ?? [])));
    const inputs = incoming.filter(({ from }) => from && this.reach.runs(from));
    if (inputs.length < needs) return [new Set(exemptions)];
    const ofInputs = inputs.flatMap(({ index, from }): Passes[] => {
      const pass = linkPasses[index];
      if (pass) return [new Set([pass])];
      return from && this.isGuarded(from) ? [this.#lastPassesOf(from)] : [];
    });
    return [...new Set(ofInputs)].map((passes) =>
      exemptions.length > 0 ? new Set([...passes, ...exemptions]) : passes,
    );
  }

  /** The passes that lead to a guarded node with no other pass in between. Nodes share a set wherever they can. */
  #lastPassesOf(target: Vertex): Passes {
    const known = this.#lastPasses.get(target);
    if (known) return known;
    const region = new Set([target]);
    const direct = new Set<Pass>();
    const inherited = new Set<Passes>();
    for (const { incoming } of region) {
      spend(COST.gatherLink * incoming.length);
      for (const { index, from } of incoming) {
        if (from && !this.reach.runs(from)) continue;
        const pass = this.reach.linkPasses[index];
        const earlier = from && this.#lastPasses.get(from);
        if (pass) direct.add(pass);
        else if (earlier) inherited.add(earlier);
        else if (from) region.add(from);
      }
    }
    const parts = [...[...direct].map(setOfOne), ...inherited];
    const [only] = new Set(parts).size === 1 ? parts : [];
    const passes = only ?? new Set([...direct, ...[...inherited].flatMap((each) => [...each])]);
    spend(only ? 1 : COST.pass * passes.size);
    for (const vertex of only || passes.size === 1 ? region : [target]) this.#lastPasses.set(vertex, passes);
    return passes;
  }

  /**
   * The gates to name for these passes. A join's pass stands for the gates before the join. Given a route, the passes
   * that it collects are left out, and an exemption whose node it misses also stands for the gates before that node.
   */
  gatesOf(passes: Passes, route?: { nodes: ReadonlySet<string>; passes: ReadonlySet<Pass | undefined> }): string[] {
    const find = () => {
      const pending = new Set(passes);
      const gates = [] as string[];
      for (const pass of pending) {
        spend(COST.pass);
        const { giver, gate } = pass;
        if (route?.passes.has(pass)) continue;
        if (gate !== undefined) gates.push(gate);
        if (!giver || (gate !== undefined && (!route || route.nodes.has(giver.id)))) continue;
        for (const earlier of this.needsOf(giver)) for (const each of earlier) pending.add(each);
      }
      return sortedUnique(gates);
    };
    return route ? find() : remember(this.#gates, passes, find);
  }
}
