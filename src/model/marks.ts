import type { MarkLists } from "../schema/config.js";
import { member } from "../support/values.js";
import type { NodeModel } from "./node.js";
import { Patterns } from "./patterns.js";

/** What the operator says of tools and steps, which a bundle cannot say of itself. */
export class Marks {
  static readonly NONE = new Marks({});

  static of(lists: MarkLists | undefined): Marks {
    return lists ? new Marks(lists) : Marks.NONE;
  }

  readonly routine: Patterns;
  readonly private: Patterns;
  readonly outward: Patterns;
  readonly #protect: MarkLists["protect"];

  private constructor({ tools = {}, protect }: MarkLists) {
    this.routine = Patterns.of(tools.routine);
    this.private = Patterns.of(tools.private);
    this.outward = Patterns.of(tools.outward);
    this.#protect = protect;
  }

  /** A pattern is routine only if all that it may match is. */
  isRoutine(tool: string): boolean {
    return this.routine.covers(tool);
  }

  /** It holds some tools, and all of them are routine. */
  holdsOnlyRoutine({ holds }: NodeModel): boolean {
    return !this.routine.isEmpty && !holds.isEmpty && holds.all.every((tool) => this.isRoutine(tool));
  }

  /** The ids that are protected in the bundle with this id, whether or not it has such nodes. */
  protectedIn(bundleId: string | undefined): readonly string[] {
    return member(this.#protect, bundleId ?? "") ?? [];
  }
}
