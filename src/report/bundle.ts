import { oldExcesses } from "../authority/asks.js";
import { Comparison } from "../authority/comparison.js";
import { decide } from "../authority/decide.js";
import { Guards } from "../authority/routes/guards.js";
import { preview } from "../bundle/preview.js";
import { validate } from "../bundle/validate.js";
import { causesOf } from "../explain/causes.js";
import { explainRuling } from "../explain/rulings.js";
import { hashOf } from "../json/canonical.js";
import { BundleModel } from "../model/bundle.js";
import { describeAsPolicy, describeTerms } from "../model/describe.js";
import type { Graph, Vertex } from "../model/graph.js";
import { Marks } from "../model/marks.js";
import type { Bundle } from "../schema/bundle.js";
import type { Preview, ValidationReport } from "../schema/bundle-reports.js";
import type { CeilingReport, Decision, NodeAuthority } from "../schema/findings.js";
import type { BundleRequest, CeilingRequest, DecideRequest } from "../schema/requests.js";
import { spendOnText, withBudget } from "../support/budget.js";
import { sorted } from "../support/order.js";
import { type Ceilings, ceilingsOf } from "./ceilings.js";
import { diagramAround } from "./diagram/around.js";
import type { Diagram } from "./diagram/diagram.js";
import { Findings } from "./findings.js";
import { listDataFlows } from "./flows.js";
import { type Judged, outcomeOfCeiling, outcomeOfDecision, outcomeOfValidation } from "./outcome.js";
import type { Settings } from "./settings.js";

// The answers about one bundle.

const about = <T>(bundle: Bundle, { limits }: Settings, answer: (model: BundleModel) => T): T =>
  withBudget(limits, () => answer(new BundleModel(bundle, limits)));

export function validationOf({ bundle }: BundleRequest, settings: Settings): Judged<ValidationReport> {
  const protectedIds = Marks.of(settings.marks).protectedIn(bundle.id);
  const answer = about(bundle, settings, (model) =>
    validate(model, { unknownSteps: protectedIds.filter((id) => !model.node(id)) }).report(),
  );
  return { outcome: outcomeOfValidation(answer), answer };
}

export function previewOf({ bundle }: BundleRequest, settings: Settings): Judged<Preview> {
  const answer = about(bundle, settings, preview);
  return { outcome: outcomeOfValidation(answer.validation), answer };
}

export function decisionOf({ bundle, call }: DecideRequest, settings: Settings): Judged<Decision> {
  const answer = about(bundle, settings, (model) => explainRuling(decide(model, call), call));
  return { outcome: outcomeOfDecision(answer), answer };
}

export function ceilingReportOf({ bundle, parent_ceiling }: CeilingRequest, settings: Settings): Judged<CeilingReport> {
  const answer = about(bundle, settings, (model) =>
    ceilingReport(model, ceilingsOf(parent_ceiling, settings), Marks.of(settings.marks)),
  );
  return { outcome: outcomeOfCeiling(answer), answer };
}

/** Its graph, round the node at this place in the ceiling report's list, or else round the entry. */
export function diagramOfBundle({ bundle }: BundleRequest, around: number, settings: Settings): Diagram {
  const marks = Marks.of(settings.marks);
  return about(bundle, settings, (model) => diagramAround(new Comparison(model, model, { marks }), around));
}

function ceilingReport(model: BundleModel, { parent, described }: Ceilings, marks: Marks): CeilingReport {
  const comparison = new Comparison(model, model, { parent, marks });
  const findings = new Findings(comparison);
  return {
    target_kind: "workflow_bundle",
    target_label: model.spec.id ?? "",
    parent: described(),
    requested: describeAsPolicy(model.asked),
    violations: causesOf(comparison, oldExcesses(comparison)).map((cause) => findings.ofGain(cause)),
    bundle_hash: hashOf(model.spec),
    nodes: nodeAuthorities(comparison),
    ...listDataFlows(comparison),
  };
}

/** An exemption stands for a gate and passes none, so a gate that one goes round is in neither list. */
function gatesBefore(graph: Graph, vertex: Vertex): Pick<NodeAuthority, "gates" | "gates_any"> {
  const guards = Guards.of(graph);
  const ids = sorted(guards.needsOf(vertex).flatMap((passes) => guards.gatesOf(passes)));
  const nearest = ids.map((id) => graph.byId.get(id) as Vertex);
  const always = new Set(nearest.filter((gate) => guards.needsGate(vertex, gate)));
  const others = nearest.filter((gate) => !always.has(gate));
  const needsOne = others.length > 1 && guards.needsOneOf(vertex, others);
  return { gates: [...always].map(({ id }) => id), gates_any: needsOne ? others.map(({ id }) => id) : [] };
}

function nodeAuthorities({ after: { graph }, protectedSteps }: Comparison): NodeAuthority[] {
  return graph.vertices.map((vertex) => {
    const { id, kind, holds, terms } = vertex.node;
    const authority = {
      id,
      kind,
      reachable: graph.runs(vertex),
      tools: sorted(holds.all),
      limits: describeTerms(terms),
      ...gatesBefore(graph, vertex),
      protected: protectedSteps.has(id),
    };
    // Every node repeats what it inherits, so a small bundle can have a huge answer.
    spendOnText(authority);
    return authority;
  });
}
