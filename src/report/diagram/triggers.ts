import type { Comparison } from "../../authority/comparison.js";
import { sameJson } from "../../json/spelling.js";
import type { Trigger } from "../../schema/bundle.js";
import { groupBy } from "../../support/collections.js";
import { type DiagramTrigger, MOST_TRIGGERS } from "./diagram.js";
import type { DrawnProof } from "./proof.js";

export const plainTrigger = ({ id = "", kind = "", node_id }: Trigger, entry: string): DiagramTrigger => ({
  id,
  kind,
  to: node_id ?? entry,
  status: "same",
  findings: [],
  isBypass: false,
});

/** The triggers that are new or changed, with those first that a finding is about. */
export function changedTriggers({ before, after }: Comparison, proofs: DrawnProof[]): DiagramTrigger[] {
  const earlier = groupBy(before.spec.triggers ?? [], ({ id }) => id);
  const oldStarts = new Set(before.graph.starts.map(({ to }) => to.id));
  const changed = (after.spec.triggers ?? []).flatMap((trigger, position): DiagramTrigger[] => {
    const namesakes = earlier.get(trigger.id) ?? [];
    if (namesakes.some((old) => sameJson(old, trigger))) return [];
    const plain = plainTrigger(trigger, after.entry);
    const begins = ({ route, gates }: DrawnProof) =>
      gates.length > 0 && route[0] === plain.to && !oldStarts.has(plain.to);
    const isAbout = ({ pointer }: DrawnProof) => `${pointer}/`.startsWith(`/triggers/${position}/`);
    const findings = proofs.flatMap((proof, index) => (begins(proof) || isAbout(proof) ? [index] : []));
    return [{ ...plain, status: namesakes.length > 0 ? "changed" : "added", findings, isBypass: proofs.some(begins) }];
  });
  const interest = ({ isBypass, findings }: DiagramTrigger) => Number(isBypass) * 2 + Number(findings.length > 0);
  return changed.sort((one, other) => interest(other) - interest(one)).slice(0, MOST_TRIGGERS);
}
