// n8n's workflow. `table/` says what each type of node does, and `model/` reads one version with it. `comparison.ts`
// pairs the nodes of two, `trace.ts` follows their fields, `rules/` finds what is newly possible, and `change.ts` runs
// them all.

import type { N8nWorkflow } from "../../schema/document.js";
import type { PatchOrList } from "../../schema/patch.js";
import { N8N_DOCUMENT_KEYS } from "../../schema/runtime-of.js";
import { fault, malformed } from "../../util/errors.js";
import { sameJson } from "../../util/json/spelling.js";
import { show } from "../../util/text.js";
import type { Change, Format, Policy } from "../format.js";
import { applyJsonPatch, jsonPatchOverwrites, withUnreadResult } from "../patching.js";
import { type Patched, repair } from "../repair.js";
import { changeOf, factOf } from "./change.js";
import { Comparison, idOf } from "./comparison.js";
import { describe, outlineOf, previewOf } from "./describe.js";
import { withoutMadeUpIds } from "./made-up-ids.js";
import { profileOf } from "./profile.js";
import { beyondTheCeiling } from "./rules/operator.js";
import { validate } from "./validate.js";

export const n8n: Format<N8nWorkflow> = {
  runtime: "n8n",
  notJudged: [
    "what prompts and messages say",
    "a check in JavaScript that only computes, unless the config protects its node",
    "what a credential, a key in a URL or an MCP server really allows",
    "a workflow that this one calls",
    "which data a caller gets, once it gets any",
    "how many items reach an action",
    "who shares a chat's memory inside n8n",
    "a list that an expression alters with no assignment",
    "escapes from n8n's sandbox",
  ],
  terms: { edges: "Connections", policy: "Settings" },
  afterApproval:
    "Approving does not publish it, and changes nothing in n8n. What n8n stopped goes through when someone publishes or runs it again.",
  hasOwnId: false,
  idOf,
  nameOf: ({ name }) => name,
  open: () => [],
  emptied: ({ name }) => ({ name: name ?? "", nodes: [], connections: {} }),

  validate: (document, policy) => validate(withItself(document, policy)).report(),

  describe(document, policy) {
    const comparison = withItself(document, policy);
    return {
      ...describe(comparison),
      violations: beyondTheCeiling(comparison).map((each) => factOf(each, comparison)),
    };
  },

  profile: (document, policy) => profileOf(withItself(document, policy)),

  outline(document, policy) {
    const comparison = withItself(document, policy);
    return outlineOf(comparison.after, comparison);
  },

  compare: (before, after, policy, history) => changeOf(new Comparison(before, after, policy), history),

  patch(before, patch, policy) {
    const apply = (each: PatchOrList) => patchedBy(each, before, policy);
    const change = apply(patch);
    return { ...change, repair: (judge) => repair(patch, change, { apply }, judge, policy.limits) };
  },

  overwrites: jsonPatchOverwrites,
  withoutMadeUpIds,

  preview(document, policy) {
    const comparison = withItself(document, policy);
    return previewOf(comparison.after, validate(comparison).report());
  },

  decide() {
    const message = "Only a Harn bundle can decide a call, and this document is n8n's.";
    throw malformed([fault(["bundle"], message, "Ask for its ceiling report, which lists all that it may do.")]);
  },
};

/** The rules all work on a pair, so one workflow is read as a change that changes nothing. */
const withItself = (document: N8nWorkflow, policy: Policy) => new Comparison(document, document, policy);

function patchedBy(patch: PatchOrList, before: N8nWorkflow, policy: Policy): Change<N8nWorkflow> & Patched {
  const hint = "Use JSON Patch, with pointers such as /nodes/0/parameters and /connections.";
  const { result, applyErrors, misfits, authors, writes } = applyJsonPatch(patch, before, hint, policy.limits);
  const patched = (after: N8nWorkflow) => ({
    ...changeOf(new Comparison(before, after, policy), {}, authors),
    authors,
    writes,
    hasEffect: !sameJson(before, after),
  });
  if (applyErrors.length > 0) return { ...patched(before), applyErrors, hasResult: false, notices: [] };
  // What is not kept would not be judged, and whoever sent the patch would take it for applied.
  const strays = misfits.length > 0 ? [] : Object.keys(result).filter((key) => !N8N_DOCUMENT_KEYS.includes(key));
  const faults = strays.map((key) =>
    fault([key], `${show(key)} is no part of the workflow.`, `A patch may change ${N8N_DOCUMENT_KEYS.join(", ")}.`),
  );
  return misfits.length + faults.length > 0
    ? withUnreadResult(patched(before), [...misfits, ...faults], authors)
    : patched(result);
}
