import { sameJson } from "../json/spelling.js";
import type { NodeModel } from "../model/node.js";
import { isOnScale } from "../model/scope.js";
import { remember } from "../support/collections.js";
import { valueAt } from "../support/pointer.js";
import type { Gain, TermGain } from "./gain.js";
import { kindOf } from "./kinds.js";
import { destinationOf, fieldOf, isOmission } from "./terms/traits.js";

/** The workflow's gains of one kind in one field. */
interface FieldGains {
  /** Each of these accounts for a node's gain that reaches the same terms. */
  exact: Map<string, TermGain>;
  /** This one accounts for any: it lifts the field, or moves it on its scale. */
  sweeping?: TermGain;
}

const fieldAndKindOf = (gain: TermGain) => [kindOf(gain), ...fieldOf(gain)].join();

/** The gains of the workflow's own policies. Each is found once, however many nodes inherit it. */
export class WorkflowGains {
  readonly #gains: TermGain[];
  readonly #byField = new Map<string, FieldGains>();
  readonly #heirs = new Map<TermGain, string>();

  constructor(gains: TermGain[]) {
    this.#gains = gains;
    for (const gain of gains) {
      const field = remember(this.#byField, fieldAndKindOf(gain), () => ({ exact: new Map() }));
      if (field.sweeping) continue;
      if (isOmission(gain) || isOnScale(kindOf(gain))) field.sweeping = gain;
      else remember(field.exact, destinationOf(gain), () => gain);
    }
  }

  /** Drops a node's gain exactly when its own field is as it was, and a gain of the workflow accounts for it. */
  withoutInherited(gains: TermGain[], was: NodeModel, is: NodeModel): TermGain[] {
    return gains.filter((gain) => {
      const source = this.#sourceOf(gain);
      if (!source || !sameJson(valueAt(was.spec, fieldOf(gain)), valueAt(is.spec, fieldOf(gain)))) return true;
      remember(this.#heirs, source, () => is.id);
      return false;
    });
  }

  withHeirs(): Gain[] {
    return this.#gains.map((gain) => ({ heir: this.#heirs.get(gain), ...gain }));
  }

  #sourceOf(gain: TermGain): TermGain | undefined {
    const field = this.#byField.get(fieldAndKindOf(gain));
    const exact = field?.exact.size ? field.exact.get(destinationOf(gain)) : undefined;
    return exact ?? field?.sweeping;
  }
}
