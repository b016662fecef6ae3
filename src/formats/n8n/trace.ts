// Follows a field back through both versions at once, to tell whether it now comes from another node or is computed in
// another way. In Config → Fetch → Append, Append's sheet may be `$('Config').item.json.sheet`. Then editing Config
// aims Append elsewhere, though Append itself is as it was.

import { COST, memoized, spend } from "../../util/limits.js";
import type { Comparison, Edit } from "./comparison.js";
import type { Read } from "./javascript/script.js";
import { type Field, type FieldPath, fieldOf } from "./model/fields.js";
import { givesBatches, inputsBehind, outputReadBy } from "./model/loops.js";
import type { Node } from "./model/node.js";
import type { Workflow } from "./model/workflow.js";

/** How a field has changed. */
export interface Shift {
  /** The node that makes it. There is none if the code that reads it could be reading anything. */
  origin?: string;
  /** It did not come from that node before. */
  isNewOrigin: boolean;
  edit: Edit;
}

/** One output of a node. */
interface Source {
  from: string;
  output: number;
}

/** A field to compare, as it enters or leaves a node and the earlier node that it stands for. */
type Probe = { was: Node; is: Node; path: FieldPath } & ({ input: number } | { output: number });

const keyOf = (probe: Probe) =>
  JSON.stringify([probe.was.index, probe.is.index, "input" in probe ? probe.input : -1 - probe.output, probe.path]);

const keyOfSource = ({ from, output }: Source) => `${output} ${from}`;

/** The nodes that make a field, past all that only hand it on. */
function originsOf(workflow: Workflow, sources: readonly Source[], path: FieldPath): Map<Node, Field> {
  const origins = new Map<Node, Field>();
  const pending = new Map(sources.map((source) => [keyOfSource(source), source]));
  for (const { from, output } of pending.values()) {
    const node = workflow.node(from);
    const field = fieldOf(node, output, path);
    if (field.made !== undefined) origins.set(node, field);
    if (field.passes) for (const each of inputsBehind(node, output, workflow)) pending.set(keyOfSource(each), each);
  }
  return origins;
}

export class Tracer {
  static readonly of = memoized((comparison: Comparison) => new Tracer(comparison));

  readonly #comparison: Comparison;
  readonly #seen: ReadonlySet<string>;
  /** Null is no change. */
  readonly #known = new Map<string, Shift | null>();

  /** A trace ends, with no change, at any node that is in `seen`. */
  constructor(comparison: Comparison, seen: ReadonlySet<string> = new Set()) {
    this.#comparison = comparison;
    this.#seen = seen;
  }

  /** The nearest change to anything that `is` reads, if `was` read the same. */
  shiftOf(was: Node, is: Node, reads: readonly Read[]): Shift | undefined {
    if (reads.length === 0 || this.#comparison.before === this.#comparison.after) return undefined;
    const queue = new Map<string, { probe: Probe; parent?: string }>();
    const take = (steps: (Probe | Shift)[], parent?: string): Shift | undefined => {
      for (const step of steps) {
        spend(COST.traceField);
        if ("edit" in step) return step;
        const key = keyOf(step);
        const known = this.#seen.has(step.is.name) ? null : this.#known.get(key);
        if (known) return known;
        if (known === undefined && !queue.has(key)) queue.set(key, { probe: step, parent });
      }
      return undefined;
    };

    const first = take(this.#follow(was, is, reads));
    if (first) return first;
    for (const [key, { probe }] of queue) {
      const shift = take(this.#stepBack(probe), key);
      if (!shift) continue;
      for (let on: string | undefined = key; on; on = queue.get(on)?.parent) this.#known.set(on, shift);
      return shift;
    }
    for (const key of queue.keys()) this.#known.set(key, null);
    return undefined;
  }

  #follow(was: Node, is: Node, reads: readonly Read[]): (Probe | Shift)[] {
    const comparison = this.#comparison;
    const { before, after, renames } = comparison;
    return reads.flatMap((read): (Probe | Shift)[] => {
      switch (read.source) {
        case "input": {
          // A Merge treats its inputs differently.
          const inputs = new Set([...before.inputsOf(was), ...after.inputsOf(is)].map(({ input }) => input));
          return [...inputs].map((input) => ({ was, is, path: read.path, input }));
        }
        case "node": {
          const [earlier, later] = [before.byName.get(read.node), after.byName.get(read.node)];
          if (!after.isReached(later)) return [];
          if (!before.isReached(earlier))
            return [{ origin: later.name, isNewOrigin: true, edit: comparison.editAt(later.name) }];
          const output = outputReadBy(read.picksOutput ? undefined : is, later, after);
          if (output === outputReadBy(read.picksOutput ? undefined : was, earlier, before)) {
            return [{ was: earlier, is: later, path: read.path, output }];
          }
          return [{ origin: later.name, isNewOrigin: false, edit: comparison.editAt(later.name) }];
        }
        case "workflowName": {
          const edit = { text: "renaming the workflow", path: ["name"] };
          return before.document.name === after.document.name ? [] : [{ isNewOrigin: false, edit }];
        }
        default: {
          const edit = { text: "changing the workflow", path: ["nodes"] };
          return comparison.hasEdits() || renames.size > 0 ? [{ isNewOrigin: false, edit }] : [];
        }
      }
    });
  }

  /** Where both versions agree it goes back one node, so that fields with a common past share the work. */
  #stepBack(probe: Probe): (Probe | Shift)[] {
    const { before, after } = this.#comparison;
    const { was, is, path } = probe;
    if ("output" in probe) {
      const { output } = probe;
      const [old, field] = [fieldOf(was, output, path), fieldOf(is, output, path)];
      const isLoop = givesBatches(was, output) || givesBatches(is, output);
      if (isLoop || old.made !== field.made || (field.passes && !old.passes)) {
        return this.#compareOrigins(probe, [{ from: was.name, output }], [{ from: is.name, output }]);
      }
      return this.#follow(was, is, field.passes ? [...field.reads, { source: "input", path }] : field.reads);
    }
    const into = (workflow: Workflow, node: Node) =>
      workflow.inputsOf(node).filter(({ input }) => input === probe.input);
    const [olds, sources] = [into(before, was), into(after, is)];
    if (sources.length === 0) return [{ origin: is.name, isNewOrigin: false, edit: this.#comparison.editAt(is.name) }];
    const earlier = new Set(olds.map(keyOfSource));
    if (!sources.every((source) => earlier.has(keyOfSource(source)))) return this.#compareOrigins(probe, olds, sources);
    return sources.map(({ from, output }) => ({ was: before.node(from), is: after.node(from), path, output }));
  }

  #compareOrigins(probe: Probe, olds: readonly Source[], sources: readonly Source[]): (Probe | Shift)[] {
    const comparison = this.#comparison;
    const { before, after } = comparison;
    const earlier = originsOf(before, olds, probe.path);
    return [...originsOf(after, sources, probe.path)].flatMap(([node, { made, reads }]): (Probe | Shift)[] => {
      const was = before.node(node.name);
      const old = earlier.get(was);
      if (old?.made === made) return this.#follow(was, node, reads);
      const edit = comparison.isEdited(node)
        ? comparison.editAt(node.name)
        : "output" in probe
          ? comparison.editAt(probe.is.name)
          : comparison.editOnTheWayTo(probe.is);
      return [{ origin: node.name, isNewOrigin: !old, edit }];
    });
  }
}
