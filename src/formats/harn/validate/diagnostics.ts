import type { Diagnostic } from "../../../schema/reports.js";
import { COST, spend } from "../../../util/limits.js";
import { chooseFrom, show, showAsSpelt, suggester } from "../../../util/text.js";
import { dotted, isBlank, nearest, type Path, pointerTo } from "../../../util/values.js";
import type { BundleModel } from "../model/bundle.js";

interface More {
  node?: string | null;
  hint?: string;
  /** Harn's name for the place, where that is not the place itself. */
  path?: string;
}

/** Collects a bundle's errors and warnings. */
export class Diagnostics {
  readonly errors: Diagnostic[] = [];
  readonly warnings: Diagnostic[] = [];
  /** Without it no warning is kept, so a costly search for one may be skipped. */
  readonly wantsWarnings: boolean;
  readonly #model: BundleModel;
  readonly #suggestNode: (id: string) => string | undefined;

  constructor(model: BundleModel, wantsWarnings: boolean) {
    this.wantsWarnings = wantsWarnings;
    this.#model = model;
    this.#suggestNode = suggester(() => model.graph.byId.keys());
  }

  error(code: string, place: Path, message: string, more?: More): void {
    this.errors.push(this.#make("error", code, place, message, more));
  }

  warn(code: string, place: Path, message: string, more?: More): void {
    if (this.wantsWarnings) this.warnings.push(this.#make("warning", code, place, message, more));
  }

  #make(severity: Diagnostic["severity"], code: string, place: Path, message: string, more: More = {}): Diagnostic {
    const { path = dotted(place), node = null, hint = null } = more;
    const pointer = pointerTo(nearest(this.#model.spec, place));
    spend(COST.diagnostic + 2 * (path.length + pointer.length + (node?.length ?? 0)));
    return { severity, code, path, pointer, message, node_id: node, hint };
  }

  /** Tells whether the text is there. */
  notBlank(place: Path, text: string | null | undefined, more?: More): boolean {
    if (isBlank(text)) this.error("blank", place, `${showAsSpelt(dotted(place))} is blank.`, more);
    return !isBlank(text);
  }

  /** The text is there, and is not among those seen so far. */
  unique(place: Path, text: string | undefined, seen: Set<string | undefined>): void {
    if (this.notBlank(place, text) && seen.has(text)) {
      this.error("duplicate", place, `${show(text)} is used twice.`, { hint: "Give each its own name." });
    }
    seen.add(text);
  }

  oneOf(place: Path, value: unknown, valid: readonly string[], node?: string): void {
    if (valid.includes(value as string)) return;
    const message = `${show(place.at(-1))} cannot be ${show(value)}.`;
    this.error("unknown_value", place, message, { node, hint: chooseFrom(value, valid) });
  }

  unknownStep(id: string): void {
    const isAdded = this.#model.node(id) !== undefined;
    const message = `The config protects ${show(id)}, which ${isAdded ? "this change adds" : "is no node of this bundle"}.`;
    const hint = isAdded ? "It is protected from the next change on." : this.#suggestNode(id);
    this.warn("unknown_protected_step", ["workflow", "nodes"], message, { hint: hint ?? "Correct the id in protect." });
  }

  knownNode(place: Path, id: string, path?: string): void {
    if (this.#model.node(id)) return;
    const message = id === "" ? `${showAsSpelt(dotted(place))} names no node.` : `There is no node ${show(id)}.`;
    this.error("unknown_node", place, message, { node: id, path, hint: this.#suggestNode(id) });
  }
}
