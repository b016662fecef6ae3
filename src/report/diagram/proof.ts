import type { Finding } from "../../schema/findings.js";

/** What a drawing shows of one finding. */
export interface DrawnProof extends Pick<Finding, "node_id" | "pointer"> {
  route: string[];
  /** The gates that the route skips. A flow has none. */
  gates: string[];
}

export function proofOf({ node_id, pointer, witness }: Finding): DrawnProof {
  if (witness && "route" in witness) return { node_id, pointer, ...witness };
  return { node_id, pointer, route: witness && "flow" in witness ? witness.flow : [], gates: [] };
}
