// Turns causes and notices into facts, each with its sentence, hint and proof.

import { exampleOf } from "../../graph/patterns.js";
import { type FindingKind, NOTICES, ONE_FIELD_HINT, WIDENINGS } from "../../schema/kinds.js";
import { DECISIONS, rank } from "../../schema/orders.js";
import type { Operation } from "../../schema/patch.js";
import type { Diagnostic, Finding, Witness } from "../../schema/reports.js";
import type { Call } from "../../schema/requests.js";
import { Authors } from "../../util/json/draft.js";
import { isJsonPatch } from "../../util/json/patch.js";
import { COST, spend, spendOnText } from "../../util/limits.js";
import { show, showAll, showAsSpelt } from "../../util/text.js";
import { nearest, type Path, pathOf, pointerTo } from "../../util/values.js";
import type { Fact } from "../format.js";
import { orElse } from "../permissions.js";
import { allowanceOf, type Cause, routineToolOf } from "./causes.js";
import type { Comparison } from "./comparison.js";
import { decide } from "./decide.js";
import type { BundleModel } from "./model/bundle.js";
import { type NodeModel, POLICY_FIELDS } from "./model/node.js";
import { type Source, sourceOf } from "./model/runtime-settings.js";
import { explainNotice, isRisk, type Notice } from "./notices/index.js";
import { lostNode } from "./patch/draft.js";
import { permissionOf } from "./rules/index.js";
import { byWayOf, type Explanation, pathIn } from "./rules/rule.js";

/** A fact, with the cause that a repair works from. A notice has none. */
export interface BundleFact extends Fact {
  cause?: Cause;
}

/** What every fact is made from. */
interface Statement extends Pick<Explanation, "identity" | "from" | "to" | "suspects"> {
  kind: FindingKind;
  sentence: string;
  node: string | undefined;
  path: Path;
}

/** Gives each explanation its sentence, its pointer, the operation that caused it and its source. */
export class FactWriter {
  readonly #comparison: Comparison;
  readonly #authors: Authors;
  readonly #operations: readonly Operation[];

  constructor(comparison: Comparison, authors = Authors.NONE, operations: readonly Operation[] = []) {
    this.#operations = operations;
    this.#comparison = comparison;
    this.#authors = authors;
  }

  ofGain(cause: Cause): BundleFact {
    const comparison = this.#comparison;
    const { kind, gain, explanation, excess, grant, tools } = cause;
    const { identity, path, from, to, witness } = explanation;
    const suspects = gain.reachedBy ? [gain.reachedBy] : explanation.suspects;
    const sentence = gainSentence(cause);
    const fact = this.#fact({ kind, sentence, identity, node: gain.node, path, from, to, suspects });
    if (witness && !("calls" in witness)) spendOnText(witness);
    fact.preexisting = excess === "preexisting";
    if (fact.preexisting) fact.op_index = null;
    fact.waivable = excess === undefined;
    fact.hint = hintOf(cause, comparison, fact.source, this.#operations[fact.op_index ?? -1]?.op);
    fact.allowed_by = allowanceOf(cause, comparison);
    // A grant is more than a mention of the tool, so its entry counts.
    fact.qualifier = grant ?? tools;
    fact.witness = () => witnessOf(cause, comparison);
    fact.cause = cause;
    return fact;
  }

  /** A gain of the reverse comparison. Its path is in the earlier bundle, where a list index means another item. */
  ofLoss(cause: Cause): BundleFact {
    const { kind, gain, explanation, tools } = cause;
    const { identity, path, from, to } = explanation;
    const index = path.findIndex((key) => typeof key === "number");
    const statement = { kind, sentence: lossSentence(cause), identity, node: gain.node, path, from: to, to: from };
    const fact = this.#fact(statement, index < 0 ? path : path.slice(0, index));
    fact.waivable = false;
    fact.qualifier = ["lost", tools];
    return fact;
  }

  ofNotice(notice: Notice): BundleFact {
    spend(COST.finding);
    const { kind } = notice;
    const { sentence, identity, node, path, from, to, suspects, hint } = explainNotice(notice, this.#comparison);
    const fact = this.#fact({ kind, sentence, identity, node, path, from, to, suspects });
    fact.risky = isRisk(notice);
    fact.hint = hint ?? NOTICES[kind].remedy;
    if (notice.kind === "unheld_grant" && "tool" in notice) fact.unheldTool = notice.tool;
    return fact;
  }

  /** Names the JSON Patch operation behind an error, since its pointer may be far from the error's. */
  blame(error: Diagnostic): void {
    const lost = error.node_id === null ? undefined : this.#authors.at(lostNode(error.node_id));
    const author = this.#authors.of(pathOf(error.pointer)) ?? lost;
    const operation = this.#operations[author ?? -1];
    if (operation && isJsonPatch(operation)) error.op_index = author;
  }

  #fact(statement: Statement, placeNow = statement.path): BundleFact {
    const { kind, sentence, identity, node, path, from, to } = statement;
    spendOnText([node, placeNow, from, to]);
    const { before, after } = this.#comparison;
    const source = sourceOf([after.spec, before.spec], path);
    return {
      kind,
      detail: source ? withSource(sentence, source) : sentence,
      from: from ?? null,
      to: to ?? null,
      node_id: node ?? null,
      pointer: pointerTo(nearest(after.spec, placeNow)),
      op_index: this.#operationBehind(statement, placeNow),
      preexisting: false,
      risky: false,
      waivable: true,
      hint: null,
      identity,
      source,
    };
  }

  /**
   * The operation that wrote the first of these: a suspect, the finding's own place, its node's policies, or the edge
   * that made it reachable.
   */
  #operationBehind({ suspects = [], node, from, to }: Statement, path: Path): number | null {
    if (this.#authors.all.size === 0) return null;
    const policies = node === undefined ? [] : POLICY_FIELDS.map((field) => pathIn({ node }, field));
    const reachedBy = node === undefined ? undefined : this.#comparison.reachedBy(node);
    for (const place of [...suspects, path, ...policies, ...(reachedBy ? [reachedBy] : [])]) {
      const author = this.#authors.behind(place, [to, from]);
      if (author !== undefined) return author;
    }
    return null;
  }
}

/** One plain sentence on what is newly possible. */
function gainSentence(cause: Cause): string {
  const { gain, explanation } = cause;
  const { sentence } = explanation;
  if ("says" in sentence) return sentence.says;
  if ("can" in sentence)
    return `${actorOf(cause)} can now ${sentence.can}${circumstanceOf(cause)}${sentence.consequence?.() ?? ""}.`;
  const holding = cause.tools && gain.holding ? `, which newly has ${showAll(cause.tools)}` : "";
  const place = gain.node === undefined ? "In the bundle" : `On ${show(gain.node)}${holding}`;
  return `${place}, ${sentence.unranked}, and what that allows cannot be ranked.`;
}

/** The same for a gain of the reverse comparison, as something given up. */
function lossSentence(cause: Cause): string {
  const { sentence } = cause.explanation;
  return (
    sentence.loss ?? ("can" in sentence ? `${actorOf(cause)} can no longer ${sentence.can}.` : gainSentence(cause))
  );
}

/** A sentence with the setting behind it, in an imported runtime's own file. */
const withSource = (sentence: string, { key, file }: Source): string =>
  `${sentence.slice(0, -1)} (${showAsSpelt(key)} in ${showAsSpelt(file)}).`;

/** Without a node, a gain in a policy is the workflow's. */
function actorOf({ gain, explanation }: Cause): string {
  if (gain.node !== undefined) return show(gain.node);
  return String(explanation.path[1]).endsWith("_policy") ? "The workflow" : "The bundle";
}

/** The route that it takes; or else, for a new holder, its tools and whose limit it exceeds. */
function circumstanceOf({ gain: { holding }, explanation: { sentence }, tools = [] }: Cause): string {
  const way = "route" in sentence ? byWayOf(sentence.route) : "";
  if (way || !holding) return way;
  if (holding.like === undefined)
    return ` while it has ${showAll(tools)}, which the workflow's own limits did not allow`;
  return `, unlike ${show(holding.like)}, which had ${showAll(tools)} before`;
}

const EXCESS_HINT =
  "The ceiling does not cover this, so no waiver can. Leave it out, or have it added to the ceiling, which must also list what the bundle already has.";

const DENIED_ROUTINE_HINT =
  "It is routine, but tool_policy denies it, or a tool that it covers. Name only tools that are not denied.";

const WITHIN_BOUND_HINT =
  "Leave it out, or ask a person to approve it. It is within the ceiling, but that only bounds.";

const ALLOWED_RISK_HINT =
  "A ceiling cannot name one scope or command, so it allows any. Ask a person to approve this one.";

/** A ceiling allows a connector scope or a command by a capability, and cannot name the one. So that is a risk. */
export function riskOfAllowing(gain: BundleFact): BundleFact[] {
  if (!gain.allowed_by || (gain.kind !== "connector_scope" && gain.kind !== "command_gate")) return [];
  return [
    { ...gain, risky: true, hint: ALLOWED_RISK_HINT, allowed_by: undefined, witness: undefined, cause: undefined },
  ];
}

/** What to do about a gain, which `operation` caused if it is a patch's. */
function hintOf(cause: Cause, comparison: Comparison, source: Finding["source"], operation?: Operation["op"]): string {
  const { kind, gain, explanation, excess } = cause;
  if (excess) return EXCESS_HINT;
  if (routineToolOf(gain, comparison) !== undefined) return DENIED_ROUTINE_HINT;
  if (typeof explanation.hint === "string") return explanation.hint;
  // An imported file has keys of its own, so the bundle's would mislead.
  const earlier = source ? undefined : earlierSettingOf(cause);
  const like = gain.holding?.like;
  if (earlier && like !== undefined) return `Give it what ${show(like)} has in ${earlier.setting}.`;
  const isWithinBound = comparison.parent.onlyBounds && permissionOf(gain) !== undefined && kind !== "autonomy_tier";
  if (!earlier || explanation.hint === undefined) return isWithinBound ? WITHIN_BOUND_HINT : WIDENINGS[kind].remedy;
  if (!operation?.startsWith("update")) return `Put back ${earlier.setting}.`;
  return `${ONE_FIELD_HINT} An update replaces the whole ${earlier.policy}: put back ${earlier.setting}.`;
}

/** The field of a policy in which the gain lies, with the value that it had. */
function earlierSettingOf({ gain, explanation }: Cause): { policy: string; setting: string } | undefined {
  const { path, from } = explanation;
  if (gain.rule === "approval_unlisted") return { policy: "approval_required", setting: `the entry ${show(from)}` };
  if (gain.rule === "tool_undenied") return { policy: "tool_policy", setting: `${show(gain.tool)}: ${show(from)}` };
  const [policy, field] = path.slice(pathIn(gain).length);
  if (from === undefined || field === undefined || !String(policy).endsWith("_policy")) return undefined;
  return { policy: String(policy), setting: `${show(field)}: ${show(from)}` };
}

const TOOLS_TO_TRY = 4;

/** The gain's route; or a call built from it that gets a more permissive decision than it did; or null. */
function witnessOf(cause: Cause, comparison: Comparison): Witness | null {
  const { witness } = cause.explanation;
  if (!witness || !("calls" in witness)) return witness ?? null;
  for (const call of callsToTry(witness.calls, cause, comparison.after)) {
    const node_id = comparison.earlierIds.get(call.node_id) ?? call.node_id;
    const before = decide(comparison.original, { ...call, node_id }).decision;
    const after = decide(comparison.after, call).decision;
    if (rank(DECISIONS, after) > rank(DECISIONS, before)) return { call, before, after };
  }
  return null;
}

function* callsToTry(parts: Partial<Call>[], { gain, tools }: Cause, bundle: BundleModel): Iterable<Call> {
  const id = gain.node ?? gain.inheritedBy;
  for (const part of parts) {
    const caller = id === undefined ? someCaller(bundle, part.tool) : bundle.node(id);
    if (!caller) continue;
    const patterns = part.tool === undefined ? (tools?.slice(0, TOOLS_TO_TRY) ?? toolsOf(caller)) : [part.tool];
    for (const tool of patterns.map(exampleOf)) {
      yield { node_id: caller.id, ...part, tool, ...(!caller.holds.matches(tool) && { injected: true }) };
    }
  }
}

/** A gain of the whole bundle is shown on a node that holds the tool, or else on any. */
function someCaller({ nodes }: BundleModel, tool = ""): NodeModel | undefined {
  spend(nodes.length * COST.match);
  return nodes.find(({ holds }) => holds.covers(tool)) ?? nodes.find(({ listed }) => listed.isEmpty) ?? nodes[0];
}

function toolsOf({ holds, policy }: NodeModel): string[] {
  const admitted = orElse(policy.tools, undefined)?.all ?? ["*"];
  return [...holds.all.slice(0, TOOLS_TO_TRY), ...admitted.slice(0, TOOLS_TO_TRY)];
}
