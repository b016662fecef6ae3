import { canonical } from "../json/canonical.js";
import { spellsOut } from "../model/scope.js";
import { sorted } from "../support/order.js";
import { bundleGains, oldExcesses } from "./ceiling.js";
import type { Change } from "./change.js";
import { editGains } from "./edits.js";
import { amended, type Gain } from "./gain.js";
import { newHolderGains } from "./holders.js";
import { existingNodeGains } from "./nodes.js";
import { bypasses } from "./routes/bypasses.js";
import { hazards } from "./routes/hazards.js";
import { runtimeGains } from "./runtimes/gains.js";

/** Everything that the result can do and the earlier bundle could not, whether or not a ceiling allows it. */
export function gainsOf(change: Change): Gain[] {
  const gains = mergeRepeats([
    ...bypasses(change.routes()),
    ...hazards(change.routes()),
    ...existingNodeGains(change),
    ...newHolderGains(change),
    ...bundleGains(change),
    ...editGains(change),
    ...runtimeGains(change),
    ...oldExcesses(change),
  ]);
  return withoutEchoes(gains, change);
}

/** One cause is one finding per kind, however many rules see it. */
function mergeRepeats(gains: Gain[]): Gain[] {
  const merged = new Map<string, Gain>();
  for (const gain of gains) {
    const identity = canonical([gain.kind, gain.node ?? null, gain.what]);
    const first = merged.get(identity);
    if (!first) merged.set(identity, amended(gain, { tools: gain.tools?.slice() }));
    else {
      first.excess ??= gain.excess;
      first.entry ??= gain.entry;
      first.tools ??= gain.tools && [];
      first.tools?.push(...(gain.tools ?? []));
    }
  }
  for (const gain of merged.values()) gain.tools &&= sorted(gain.tools);
  return [...merged.values()];
}

/** A tool that is new to the bundle must also join the workflow's list. The node that takes it is the finding. */
function withoutEchoes(gains: Gain[], { before }: Change): Gain[] {
  const taken = new Set(gains.map(({ node, ask }) => node !== undefined && ask?.kind === "tool" && ask.value));
  const isEcho = ({ node, ask, path, what, entry }: Gain) =>
    node === undefined &&
    entry === undefined &&
    path[0] === "workflow" &&
    ask?.kind === "tool" &&
    what !== null &&
    taken.has(ask.value) &&
    !spellsOut(before.asked, ask);
  return gains.filter((gain) => !isEcho(gain));
}
