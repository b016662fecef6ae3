import type { TextChange } from "../model/differences.js";
import type { OpaqueChange } from "../model/opaque.js";
import { dotted, type Path } from "../support/pointer.js";
import { show } from "../support/words.js";
import { type Explanation, PUT_BACK, REMEDY } from "./explanation.js";

/** What every change without an order says. No call could show it. */
export function unrankedChange(name: string, { from, to }: TextChange): Omit<Explanation, "identity" | "path"> {
  const verb = from === undefined ? "is new" : to === undefined ? "is gone" : "changed";
  return {
    sentence: { unranked: `${name} ${verb}` },
    hint: REMEDY,
    witness: null,
    from: from && JSON.parse(from),
    to: to && JSON.parse(to),
  };
}

/** The same, for a value that is known by its keys. `owner` ends its name, and `base` starts its path. */
export function opaqueChange(change: OpaqueChange, base: Path, owner = ""): Omit<Explanation, "identity"> {
  return {
    ...unrankedChange(show(dotted(change.keys)) + owner, change),
    hint: change.to === undefined ? PUT_BACK : REMEDY,
    path: [...base, ...change.keys],
  };
}
