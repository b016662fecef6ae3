// Runs every rule on two workflows, and offers what was found as a `Change`.
//
// A rule is a function from a `Comparison` to its findings, each with its sentence. To add one, list it here, and give
// it a row in `test/formats/n8n/rules.test.ts`.

import type { N8nWorkflow } from "../../schema/document.js";
import { type FindingKind, KINDS } from "../../schema/kinds.js";
import { rank } from "../../schema/orders.js";
import { byCodePoint, lazy } from "../../util/collections.js";
import { changesBetween } from "../../util/json/changes.js";
import { Authors } from "../../util/json/draft.js";
import { SAME_KEYS } from "../../util/json/rewrite.js";
import { sameJson } from "../../util/json/spelling.js";
import { COST, spend, spendOnText } from "../../util/limits.js";
import { show, showAsSpelt } from "../../util/text.js";
import { nearest, pointerTo } from "../../util/values.js";
import type { Change, Fact, FileHistory } from "../format.js";
import { asValid } from "../patching.js";
import type { Comparison } from "./comparison.js";
import { exportOf, outlineOf, overviewOf, requestedBy } from "./describe.js";
import { additions, editedParts, graphDiff, holderChanges } from "./diff.js";
import { bypassedApprovals } from "./rules/approvals.js";
import { changedApprovedSteps, changedQuestions, unreviewedWork } from "./rules/approved-work.js";
import { newCode } from "./rules/code.js";
import { newCredentials, newProviders } from "./rules/credentials.js";
import type { Found, Rule } from "./rules/finding.js";
import { weakenedGuards } from "./rules/guards.js";
import { notices } from "./rules/notices.js";
import { beyondTheCeiling, changedProtectedNodes, newDataFlows } from "./rules/operator.js";
import { removals, repeatedActions, steeredTools } from "./rules/risks.js";
import { widerSettings } from "./rules/settings.js";
import { newTargets } from "./rules/targets.js";
import { moreMcpTools, newTools } from "./rules/tools.js";
import { switchedOn, widerTriggers } from "./rules/triggers.js";
import { unrankedNodes } from "./rules/unranked.js";
import { credentialText } from "./rules/wording.js";
import { validate } from "./validate.js";

const WIDENINGS: Rule[] = [
  beyondTheCeiling,
  bypassedApprovals,
  newDataFlows,
  changedProtectedNodes,
  newCode,
  newCredentials,
  newTools,
  moreMcpTools,
  switchedOn,
  widerTriggers,
  newTargets,
  widerSettings,
  unreviewedWork,
  unrankedNodes,
];

const RISKS: Rule[] = [
  weakenedGuards,
  steeredTools,
  changedQuestions,
  changedApprovedSteps,
  repeatedActions,
  newProviders,
  removals,
];

/** Where the remedy that every format shares would speak of things that n8n does not have. */
const HINTS: Partial<Record<FindingKind, string>> = {
  tool: "Leave it out, or ask a person to approve the change.",
  approval_bypass: "Keep the ask and its test as they were, and lead every route through both.",
  unreviewed_work: "Put the node ahead of the ask, so that the approver sees its work.",
  data_flow: "Keep the node away from that data.",
  protected: "Leave the node as it was, or ask a person to approve the change.",
  repeat: "Keep it to once, or ask a person whether it is safe to repeat.",
  approved_step: "Make the change ahead of the ask, and show it to the approver.",
};

/** What a new node can do says more than which credential it does it with. */
const LEADING_FOR_NEW_NODES: FindingKind[] = ["approval_bypass", "data_flow", "code", "tool", "trigger"];

/** The gravest first, and in one order however the nodes are listed. */
function foundBy(rules: Rule[], comparison: Comparison): Found[] {
  const byNode = (one: Found, other: Found) => byCodePoint(one.node, other.node) || byCodePoint(one.says, other.says);
  const found = rules.flatMap((rule) => rule(comparison).sort(byNode));
  const isLate = ({ kind, node, waivable = true }: Found) =>
    waivable && node !== null && !comparison.before.liveNode(node) && rank(LEADING_FOR_NEW_NODES, kind) < 0;
  return [...found.filter((each) => !isLate(each)), ...found.filter(isLate)];
}

export function factOf(found: Found, comparison: Comparison, authors = Authors.NONE, risky = false): Fact {
  const { kind, node, says, cause, path, identity, witness, from = null, to = null, allowed_by } = found;
  const { preexisting = false, waivable = true, hint = HINTS[kind] ?? KINDS[kind].remedy } = found;
  const place = path ?? cause.path;
  spend(COST.finding);
  spendOnText([says, from, to, identity, witness]);
  const blamed = authors.behind(place, [node]) ?? authors.behind(cause.path) ?? authors.behind(["connections"]);
  return {
    kind,
    detail: says,
    caused_by: cause.text,
    from,
    to,
    node_id: node,
    pointer: pointerTo(nearest(comparison.after.document, place)),
    op_index: preexisting ? null : (blamed ?? null),
    preexisting,
    risky,
    waivable,
    hint,
    identity,
    allowed_by,
    witness: witness && (() => witness),
  };
}

const WHOLE = { node: null, path: [] };

const movedOut = (file: string): Found => ({
  kind: "unranked",
  ...WHOLE,
  says: `The workflow moved to ${showAsSpelt(file)}, where its next change would go unchecked.`,
  cause: { text: "moving the file", path: [] },
  hint: "Keep it within the config's bundles, or add its new path to them in this change.",
  to: file,
  identity: ["file", file],
});

const NO_EFFECT: Found = {
  kind: "no_effect",
  ...WHOLE,
  says: "Nothing changed.",
  cause: { text: "changing nothing", path: [] },
  identity: null,
};

function lossesOf(comparison: Comparison): Found[] {
  const { before, after } = comparison;
  const keys = new Set(after.live.flatMap(({ credentials }) => credentials.map(({ key }) => key)));
  const tools = new Set(requestedBy(after).tools);
  const credentials = new Map(before.live.flatMap((node) => node.credentials.map((each) => [each.key, each] as const)));
  const loss = (kind: FindingKind, says: string, from: unknown): Found => ({
    kind,
    ...WHOLE,
    says,
    cause: { text: "giving it up", path: [] },
    from,
    hint: null,
    identity: ["lost", from],
  });
  const isOff = before.document.active === true && after.document.active === false;
  return [
    ...requestedBy(before).tools.flatMap((tool) =>
      tools.has(tool) ? [] : loss("tool", `No node uses ${show(tool)} any more.`, tool),
    ),
    ...[...credentials.values()].flatMap(({ key, type, id, name }) =>
      keys.has(key)
        ? []
        : loss("credential", `No node uses the ${credentialText({ key, type, id, name })} any more.`, {
            type,
            id,
            name,
          }),
    ),
    ...(isOff ? [loss("trigger", "The workflow is switched off.", true)] : []),
  ];
}

export function changeOf(comparison: Comparison, history: FileHistory, authors?: Authors): Change<N8nWorkflow> {
  const { before, after, policy } = comparison;
  const { isDeleted, isNewBundle, movedOutTo } = history;
  const factsOf = (found: Found[], risky = false) => found.map((each) => factOf(each, comparison, authors, risky));
  // What is deleted can do nothing. But it could come back without a node that it had to keep.
  const gains = foundBy(isDeleted ? [changedProtectedNodes] : WIDENINGS, comparison);
  const isSame = !isNewBundle && sameJson(before.document, after.document);
  const mere = isDeleted ? [] : isSame ? [NO_EFFECT] : foundBy([notices], comparison);
  const validation = validate(comparison, authors);
  const holders = lazy(() => holderChanges(comparison));
  return {
    applyErrors: [],
    validation: isDeleted ? asValid(validation) : validation,
    gains: factsOf(movedOutTo === undefined ? gains : [...gains, movedOut(movedOutTo)]),
    notices: [
      ...factsOf(isDeleted ? [] : foundBy(RISKS, comparison), true),
      ...factsOf(policy.wantsNotices ? mere : []),
    ],
    result: after.document,
    hasResult: true,
    newId: comparison.id === (before.document.name ?? "") ? (after.document.name ?? "") : undefined,
    newKeyOf: SAME_KEYS,
    losses: () => factsOf(lossesOf(comparison)),
    diff: lazy(() => graphDiff(comparison)),
    jsonPatch: () => changesBetween(before.document, after.document, policy.limits, ["/nodes"]),
    editedParts: () => editedParts(comparison),
    editedTexts: () => editedParts(comparison).filter(({ what }) => what === "text"),
    permissions: () => ({ before: requestedBy(before), after: requestedBy(after) }),
    additions: () => ({ ...additions(comparison), ...(isNewBundle && { overview: overviewOf(after) }) }),
    holders,
    newlyHeld: () => holders().flatMap(({ tool, change }) => (change === "gained" ? tool : [])),
    outlines: () => ({ before: outlineOf(before, comparison), after: outlineOf(after, comparison), reworded: [] }),
    export: (report) => exportOf(after, report),
  };
}
