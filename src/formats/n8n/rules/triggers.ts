// A run starts in no new way, no trigger leads to more than it did, and no caller is told more.

import { show } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import { NOT_KNOWN, type Node } from "../model/node.js";
import type { Workflow } from "../model/workflow.js";
import { about, aboutValues, type Found, identityOf, type Rule } from "./finding.js";
import { changedTargets } from "./targets.js";
import { appOf, capitalised, changesText, namesOf } from "./wording.js";

/** Who can start a trigger. */
export function callersOf(node: Node): { open: boolean; callers: string } {
  const { entry, type } = node;
  const isSet = (...path: string[]) => ![undefined, "", NOT_KNOWN].includes(node.value(...path) as string);
  const closed = (callers: string) => ({ open: false, callers });
  if (entry?.caller === "chat") {
    const isListed = isSet("additionalFields", "chatIds") || isSet("additionalFields", "userIds");
    return isListed ? closed("the listed users or chats") : { open: true, callers: "anyone who writes to the bot" };
  }
  if (entry?.caller === "web") {
    if (type === "chatTrigger" && !node.value("public")) return closed("n8n's own users");
    if (isSet("authentication") && node.value("authentication") !== "none") return closed("callers who authenticate");
    return isSet("options", "ipWhitelist")
      ? closed("the listed IP addresses")
      : { open: true, callers: "anyone who has its URL" };
  }
  if (type === "executeWorkflowTrigger") return closed("other workflows");
  if (entry?.caller) return closed(type === "errorTrigger" ? "a run that fails" : "n8n's own users");
  if (!entry) return closed(`whatever ${show(node.spec.type)} listens to`);
  return closed(entry.schedule?.includes("rule") ? "a schedule" : `events in ${appOf(node).replace(/ Trigger$/, "")}`);
}

const isComputed = (node: Node, ...roles: Parameters<Node["withRole"]>) =>
  node.withRole(...roles).some(({ literal }) => literal === undefined);

function repliesWithData(node: Node): boolean {
  const form = node.value("respondWith");
  const isFixed = ["text", "json", "redirect", "noData", "showText"].includes(form as string);
  return node.entry?.answers === true && (!isFixed || isComputed(node, "setting", "target"));
}

/** The nodes by which a trigger's caller gets data from the run. Fixed text is none. */
function answerersOf(trigger: Node, workflow: Workflow): Node[] {
  if (!trigger.entry?.answer) return [];
  const mode = trigger.value("responseMode");
  const isForm = trigger.type === "formTrigger";
  const getsResult = mode !== "onReceived" && mode !== "responseNode" && !(isForm && mode === "lastNode");
  if (isComputed(trigger, "answer") || (getsResult && trigger.value("responseData") !== "noData")) return [trigger];
  return mode === "responseNode" || isForm ? workflow.behind(trigger).filter(repliesWithData) : [];
}

function moreAnswered(node: Node, was: Node, comparison: Comparison): Found | [] {
  const earlier = answerersOf(was, comparison.before);
  const gaveFixedText = (each: Node) => {
    const old = comparison.self(each);
    return old?.entry?.answers && !repliesWithData(old);
  };
  const answerer = answerersOf(node, comparison.after).find((each) => earlier.length === 0 || gaveFixedText(each));
  if (!answerer) return [];
  const through = answerer === node ? "" : `, through ${show(answerer.name)}`;
  const says = `${show(node.name)} now answers its caller with data from the run${through}. It gave none, or fixed text.`;
  const cause = comparison.editAt(comparison.isEdited(node) ? node.name : answerer.name);
  return { kind: "trigger", node: node.name, cause, says, identity: ["answer", comparison.after.digest()] };
}

function widerReach(node: Node, was: Node, comparison: Comparison): Found | [] {
  const { before, after } = comparison;
  if (!comparison.isRewired()) return [];
  const wasReached = comparison.wasAmong(before.behind(was));
  const matters = (each: Node) => comparison.needsGuarding(each) || each.kind === "model";
  const gained = after
    .behind(node)
    .filter((each) => matters(each) && comparison.selves(each).length > 0 && !wasReached(each));
  const [first] = gained;
  if (!first) return [];
  const says = `${show(node.name)}, which is started by ${callersOf(node).callers}, now leads to ${namesOf(gained)}.`;
  const to = gained.map(({ name }) => name).sort();
  return {
    kind: "trigger",
    node: node.name,
    cause: comparison.editOnTheWayTo(first),
    says,
    to,
    identity: ["reach", to],
  };
}

function changed(node: Node, was: Node, comparison: Comparison): Found | [] {
  const differences = changedTargets(was, node);
  if (differences.length === 0) return [];
  const { open, callers } = callersOf(node);
  const isOpened = open && !callersOf(was).open;
  const dropsLogin =
    differences.length === 1 &&
    differences[0]?.was?.keys[0] === "authentication" &&
    node.value("authentication") === "none";
  const how = dropsLogin ? "no longer asks its callers to authenticate" : changesText(differences);
  const subject = isOpened
    ? `${show(node.name)} can now be started by ${callers}: it`
    : `The trigger ${show(node.name)}`;
  return {
    kind: "trigger",
    ...aboutValues(node, comparison, differences),
    says: `${subject} ${how}.`,
  };
}

function added(node: Node, comparison: Comparison): Found {
  const { type } = node.spec;
  const says = `${capitalised(callersOf(node).callers)} can now start the workflow, through ${show(node.name)}.`;
  const targets = node.withRole("target", "answer").map((is) => ({ is }));
  return { kind: "trigger", ...about(node, comparison), says, to: type, identity: [type, identityOf(targets)] };
}

export const widerTriggers: Rule = (comparison) =>
  (comparison.hasEdits() ? comparison.after.triggers : []).flatMap((node) => {
    const was = comparison.wasTrigger(node) && comparison.self(node);
    return was
      ? [changed, widerReach, moreAnswered].flatMap((rule) => rule(node, was, comparison))
      : added(node, comparison);
  });

/** n8n imports a workflow that does not say as switched off. */
export const switchedOn: Rule = ({ before, after }) => {
  if (before.document.active === true || after.document.active !== true) return [];
  const listening = after.triggers.filter(({ entry }) => entry?.caller !== "n8n");
  const says = `The workflow is switched on${listening.length > 0 ? `, so ${namesOf(listening)} can start it with nobody watching` : ""}.`;
  const cause = { text: "switching the workflow on", path: ["active"] };
  return [{ kind: "trigger", node: null, cause, says, from: false, to: true, identity: "active" }];
};
