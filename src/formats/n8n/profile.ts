// All that decides what a node may do, in the words of n8n's editor. A test fails if a value that the rules compare is
// missing here.

import { canonical } from "../../util/json/print.js";
import { show, visible } from "../../util/text.js";
import { dotted, omit } from "../../util/values.js";
import {
  namesText,
  type Profile,
  type StepProfile,
  settingText,
  type Trait,
  trait,
  valueText,
  waitText,
} from "../profile.js";
import type { Comparison } from "./comparison.js";
import { overviewOf, stepsOf } from "./describe.js";
import { type Approval, approvalsAhead } from "./model/approvals.js";
import { type Node, ORIGIN } from "./model/node.js";
import type { Parameter } from "./model/parameters.js";
import type { Workflow } from "./model/workflow.js";
import { protectedIn } from "./rules/gates.js";
import { callersOf } from "./rules/triggers.js";
import { capitalised, doingOf, nounOf } from "./rules/wording.js";

export function profileOf(comparison: Comparison): Profile {
  const { after: workflow } = comparison;
  const { active, settings } = workflow.document;
  const protectedNodes = new Set(protectedIn(workflow, comparison));
  return {
    noun: "node",
    entry: workflow.triggers[0]?.name,
    overview: overviewOf(workflow),
    traits: [
      ...trait("Published", active != null && (active ? "yes" : "no")),
      ...trait("Settings", membersText(settings ?? {})),
    ],
    steps: stepsOf(workflow).map((node) => ({ ...stepProfile(node, workflow), isProtected: protectedNodes.has(node) })),
  };
}

const membersText = (object: object) =>
  Object.entries(object).map(([key, value]) => settingText(key, canonical(value)));

/** Where other data has a say in the test, either of its outputs may be taken on a no. */
const needsAYes = ({ gate, refusals, standIns }: Approval) =>
  gate.isReview || (refusals.length > 0 && standIns.length === 0);

function approvalText(approval: Approval): string {
  const asks = approval.asks.map(({ name }) => show(name)).join(" or ");
  return needsAYes(approval)
    ? `a yes to ${asks}`
    : `the test ${show(approval.gate.name)}, which may pass with no yes to ${asks}`;
}

function parameterText(parameter: Parameter): string {
  const { path, json, written } = parameter;
  const name = path.length > 2 ? `${nounOf(parameter)} (${show(dotted(path.slice(1)))})` : nounOf(parameter);
  return `${capitalised(name)}: ${valueText(json || JSON.stringify(written))}`;
}

const codeText = ({ written, json }: Parameter) =>
  (json || String(written))
    .split(/\r?\n/)
    .map((line) => visible(line.replaceAll("\t", "  ")))
    .join("\n");

const asCode = (each: Trait): Trait => ({ ...each, isCode: true });

/** The others are told in their own words, or do nothing. */
const TOLD_OR_IDLE = [
  ...["id", "name", "type", "typeVersion", "position", "parameters", "credentials", "webhookId"],
  ...["notes", "notesInFlow", "color"],
] as const;

function stepProfile(node: Node, workflow: Workflow): Omit<StepProfile, "isProtected"> {
  const approvals = approvalsAhead(node, workflow);
  const answers = approvals.map(approvalText);
  const waitsFor = answers.length > 1 ? waitText([], answers) : waitText(answers, []);
  const caller = workflow.triggers.includes(node) ? callersOf(node) : undefined;
  const commands = new Set(node.commands().map(({ parameter }) => parameter));
  const textsOf = (...roles: Parameter["role"][]) =>
    node
      .withRole(...roles)
      .filter((each) => !commands.has(each) && each.keys[0] !== ORIGIN)
      .map(parameterText);
  const acts = node.tools.length > 0;
  return {
    id: node.name,
    kind: node.type,
    isReached: workflow.isLive(node),
    tools: node.tools.map((name) => ({ name })),
    waitsFor,
    traits: [
      ...trait("Is started by", caller?.callers, caller?.open),
      ...trait("Can", acts && `${doingOf(node)} (${namesText(node.tools)})`),
      ...trait(
        "Credentials",
        node.credentials.map(({ name, type, id }) => `${show(name)} (${show(type)}${id ? `, ${show(id)}` : ""})`),
      ),
      ...trait("Can call", namesText((workflow.agents().get(node) ?? []).map(({ name }) => name))),
      ...trait("Waits for", waitsFor ?? (!caller && "no approval"), !approvals.every(needsAYes)),
      ...trait("Runs code that can reach out", [...commands].map(codeText), true).map(asCode),
      ...trait(
        "Only computes",
        node.withRole("code").flatMap((each) => (commands.has(each) ? [] : codeText(each))),
      ).map(asCode),
      ...trait(acts ? "Acts on" : "Is set to", textsOf("target", "admits", "builtIn")),
      // All of a plain request's URL but its site is content, and a reader wants to see it whole.
      ...trait("Sends", node.request && textsOf("content")),
      ...trait("Parameters", textsOf("setting", "answer", "timeLimit", "schedule")),
      ...trait("Settings", membersText(omit(node.spec, ...TOLD_OR_IDLE))),
      ...trait("Type", `${show(node.spec.type)}, version ${node.version}`),
    ],
  };
}
