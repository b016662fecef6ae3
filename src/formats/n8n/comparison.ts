// Two versions of a workflow side by side: which node is which, and which edit lies behind what has changed.

import { covers } from "../../graph/patterns.js";
import type { N8nWorkflow } from "../../schema/document.js";
import { difference, groupBy, lazy } from "../../util/collections.js";
import { sameJson } from "../../util/json/spelling.js";
import { memoized, spend } from "../../util/limits.js";
import { show } from "../../util/text.js";
import { omit, type Path } from "../../util/values.js";
import type { Policy } from "../format.js";
import type { Origin } from "../settings.js";
import type { Node } from "./model/node.js";
import { type Difference, differencesOf, keyOfAll, ValueReader } from "./model/parameters.js";
import { type Connection, keyOfConnection, Workflow } from "./model/workflow.js";

/** One thing that a change does, in words, and where the result has it. */
export interface Edit {
  text: string;
  path: Path;
}

/** An export has no id that is kept, so a workflow goes by its stored id, or else by its name. */
export const idOf = (document: N8nWorkflow, origin?: Origin): string => origin?.id || (document.name ?? "");

type KeyOf = (node: Node, workflow: Workflow) => string | undefined;

const contentOf = (node: Node) => JSON.stringify([node.spec.type, node.operation, keyOfAll(node.parameters, "shape")]);

const sourcesOf = (node: Node, workflow: Workflow) =>
  workflow.incoming(node).map(({ from, output }) => `${output} ${contentOf(workflow.node(from))}`);

/** The ways to tell a renamed node, the surest first. No pairing is unsafe, since the rules compare what they pair. */
const RENAME_KEYS: KeyOf[] = [
  ({ spec: { id, type } }) => (id ? JSON.stringify([type, id]) : undefined),
  (node, workflow) => JSON.stringify([contentOf(node), sourcesOf(node, workflow).sort()]),
  contentOf,
  (node) => (node.effect || node.kind === "trigger" ? node.signatureBy("shape") : undefined),
];

/** The later name of each renamed node, by its earlier one. */
function renamesOf(before: Workflow, after: Workflow): Map<string, string> {
  const onlyIn = (one: Workflow, other: Workflow) =>
    [...one.byName.values()].filter(({ name }) => !other.byName.has(name));
  const [gone, come] = [new Set(onlyIn(before, after)), new Set(onlyIn(after, before))];
  const renames = new Map<string, string>();
  for (const keyOf of RENAME_KEYS) {
    if (gone.size === 0 || come.size === 0) break;
    const candidates = groupBy([...gone].reverse(), (node) => keyOf(node, before));
    candidates.delete(undefined);
    for (const node of come) {
      const earlier = candidates.get(keyOf(node, after))?.pop();
      if (!earlier) continue;
      renames.set(earlier.name, node.name);
      gone.delete(earlier);
      come.delete(node);
    }
  }
  return renames;
}

/** The keys of a node that say nothing of what it does, or that are compared in another form. */
const APART = ["name", "id", "position", "notes", "notesInFlow", "parameters", "credentials"];

export class Comparison {
  /** With each renamed node, and each reference to one, under its later name. */
  readonly before: Workflow;
  readonly after: Workflow;
  readonly renames: ReadonlyMap<string, string>;
  readonly policy: Policy;
  /** The earlier version's, under which the operator protects nodes. */
  readonly id: string;

  constructor(before: N8nWorkflow, after: N8nWorkflow, policy: Policy) {
    const reader = new ValueReader();
    const asWritten = new Workflow(before, reader, policy.limits);
    this.after = after === before ? asWritten : new Workflow(after, reader, policy.limits);
    this.renames = renamesOf(asWritten, this.after);
    this.policy = policy;
    this.id = idOf(before, policy.origin);
    // A reference that led nowhere must not pass for one to the node that has now taken that name.
    const taken = new Set(this.renames.values());
    const nameNow = (name: string) => this.renames.get(name) ?? (taken.has(name) ? `\0${name}` : name);
    this.before = taken.size === 0 ? asWritten : new Workflow(before, reader.renaming(nameNow), policy.limits, nameNow);
  }

  /** The node that it was, if that was live. One that was not is new when it becomes live. */
  earlier({ name }: Node): Node | undefined {
    return this.before.liveNode(name);
  }

  /** The same, unless it now does something else. */
  readonly self = memoized((node: Node): Node | undefined => {
    const was = this.earlier(node);
    return was?.hasTypeOf(node) && covers(was.operation, node.operation) ? was : undefined;
  });

  readonly #bySignature = lazy(() =>
    groupBy(
      this.before.live.filter(({ reachesOut }) => reachesOut),
      (node) => node.signature(),
    ),
  );

  /** For a new tool: the earlier ones with its operation, credentials, targets and code. */
  readonly twins = memoized((node: Node): readonly Node[] =>
    node.effect && !this.self(node) ? (this.#bySignature().get(node.signature()) ?? []) : [],
  );

  /** The earlier nodes that it is judged against: itself, or else its twins. */
  selves(node: Node): readonly Node[] {
    const self = this.self(node);
    return self ? [self] : this.twins(node);
  }

  /** Tells whether a node, or an earlier twin of it, was among these. */
  wasAmong(earlier: readonly Node[]): (node: Node) => boolean {
    const nodes = new Set(earlier);
    const signatures = lazy(() => new Set(earlier.map((node) => node.signature())));
    return (node) => {
      const self = this.self(node);
      return self ? nodes.has(self) : this.twins(node).length > 0 && signatures().has(node.signature());
    };
  }

  /** A community node may call itself anything, and a request that may stray is not held to the host in its name. */
  isRoutine({ tools, isCommunity, request }: Node): boolean {
    const { labels } = this.policy;
    return tools.length > 0 && !isCommunity && !request?.mayStray && tools.every((tool) => labels.isRoutine(tool));
  }

  /** Whether an approval or a guard ahead of the node matters. */
  needsGuarding(node: Node): boolean {
    return this.after.isLive(node) && node.reachesOut && !this.isRoutine(node);
  }

  /** Whether a node differs from the one of its name in more than its place, its notes and its labels. */
  readonly isEdited = memoized((node: Node): boolean => {
    const was = this.before.byName.get(node.name);
    if (was === node) return false;
    if (!was || was.operation !== node.operation || was.signature() !== node.signature()) return true;
    const [keys, laterKeys] = [was, node].map(({ spec }) => omit(spec, ...APART));
    return differencesOf(was.meaningful(), node.meaningful()).length > 0 || !sameJson(keys, laterKeys);
  });

  /** The parameters that differ, counting the wording that `$fromAI` gives a model. */
  rewordingOf(node: Node): Difference[] {
    const was = this.before.byName.get(node.name);
    if (!was || was === node) return [];
    return differencesOf(
      was.meaningful(),
      node.meaningful(),
      ({ key, scripts }) => key + scripts.map(({ wording }) => wording).join(),
    );
  }

  /** Among the connections that a run can take. */
  readonly rewiring = lazy(() => difference(this.before.connections, this.after.connections, keyOfConnection));

  readonly isRewired = lazy((): boolean => {
    const { added, removed } = this.rewiring();
    const isNewStart = (trigger: Node) => !this.#earlierTriggers().has(trigger.name);
    return added.length + removed.length > 0 || this.after.triggers.some(isNewStart);
  });

  readonly #earlierTriggers = lazy(() => new Set(this.before.triggers.map(({ name }) => name)));

  wasTrigger({ name }: Node): boolean {
    return this.#earlierTriggers().has(name);
  }

  /** Without any, every run goes as it did, and the rules about routes have nothing to look for. */
  readonly hasEdits = lazy((): boolean => {
    const matters = (node: Node) => this.after.isReached(node) || this.earlier(node) !== undefined;
    return this.isRewired() || [...this.after.byName.values()].some((node) => matters(node) && this.isEdited(node));
  });

  /** What was done to the node of this name, or else to the way there. */
  editAt(name: string): Edit {
    const node = this.after.byName.get(name);
    if (!node) return { text: `removing ${show(name)}`, path: ["nodes"] };
    return this.#editOf(node) ?? this.editOnTheWayTo(node);
  }

  #editOf(node: Node): Edit | undefined {
    const was = this.before.byName.get(node.name);
    const edit = (what: string) => ({ text: `${what} ${show(node.name)}`, path: ["nodes", node.index] });
    if (!was) return edit("adding");
    if (was.isDisabled !== node.isDisabled) return edit(node.isDisabled ? "disabling" : "enabling");
    return this.isEdited(node) ? edit("editing") : undefined;
  }

  /** The nearest change to the routes that lead to a node, or to the one that passes these nodes. */
  editOnTheWayTo(node: Node, route: readonly string[] = []): Edit {
    const names = new Set(route);
    const isOnRoute = (name: string) => names.size === 0 || names.has(name);
    const ahead = new Set([node]);
    for (const each of ahead) {
      spend(1 + this.after.incoming(each).length);
      for (const connection of this.after.incoming(each).filter(({ from }) => isOnRoute(from))) {
        const source = this.after.node(connection.from);
        if (!this.#written().has(keyOfConnection(connection))) return this.#editOfConnection(connection);
        if (source.isDisabled !== this.before.byName.get(source.name)?.isDisabled) return this.editAt(source.name);
        ahead.add(source);
      }
    }
    return { text: `changing the way to ${show(node.name)}`, path: ["connections"] };
  }

  readonly #written = lazy(() => new Set(this.before.written.map(keyOfConnection)));

  #editOfConnection({ from, to, path }: Connection): Edit {
    const added = [from, to].find((name) => !this.before.byName.has(name));
    if (added !== undefined) return this.editAt(added);
    return { text: `connecting ${show(from)} to ${show(to)}`, path };
  }
}
