import type { BundleModel } from "../model/bundle.js";
import type { NodeModel } from "../model/node.js";
import { lazy } from "../support/collections.js";
import { ParentCeiling } from "./parent-ceiling.js";
import { Routes } from "./routes/routes.js";

/** Two bundles under comparison. */
export class Comparison {
  readonly before: BundleModel;
  readonly after: BundleModel;
  readonly parent: ParentCeiling;
  /** The result has no earlier version, and `before` is an empty stand-in. */
  readonly isNewBundle: boolean;
  readonly added: NodeModel[] = [];
  /** The existing nodes that may differ. All others are the same object on both sides. */
  readonly kept: { was: NodeModel; is: NodeModel }[] = [];
  readonly routes: () => Routes;

  constructor(before: BundleModel, after: BundleModel, parent = ParentCeiling.NONE, isNewBundle = false) {
    this.before = before;
    this.after = after;
    this.parent = parent;
    this.isNewBundle = isNewBundle;
    for (const is of after.nodes) {
      const was = before.node(is.id);
      if (!was) this.added.push(is);
      else if (was !== is) this.kept.push({ was, is });
    }
    this.routes = lazy(() => new Routes(before.graph, after.graph));
  }

  get touched(): NodeModel[] {
    return [...this.kept.map(({ is }) => is), ...this.added];
  }
}
