// The runtimes that have settings, and no graph of their own. The document is the user's files. To judge a change, both
// versions are translated into Harn bundles, and Harn's rules compare those.

import type { RuntimeFiles } from "../../schema/document.js";
import type { PatchOrList } from "../../schema/patch.js";
import { keysOfBoth } from "../../util/collections.js";
import { fault, malformed } from "../../util/errors.js";
import { changesBetween } from "../../util/json/changes.js";
import { Authors } from "../../util/json/draft.js";
import { SAME_KEYS } from "../../util/json/rewrite.js";
import { sameJson } from "../../util/json/spelling.js";
import { showAsSpelt } from "../../util/text.js";
import { member, pathOf, pointerTo } from "../../util/values.js";
import type { Change, EditedPart, Fact, FileHistory, Format, Policy } from "../format.js";
import { harn } from "../harn/index.js";
import { applyJsonPatch, jsonPatchOverwrites, withUnreadResult } from "../patching.js";
import { type Patched, repair } from "../repair.js";
import { descriptorOf } from "../runtimes.js";
import type { Origin } from "../settings.js";
import { importedIdOf } from "./translate.js";
import { Version } from "./version.js";

const idOf = ({ runtime, files }: RuntimeFiles, origin?: Origin) =>
  origin?.id ?? importedIdOf(runtime, Object.keys(files));

/** Both versions take the id of `named`, which is the earlier one. */
function versionOf(document: RuntimeFiles, { limits, origin }: Pick<Policy, "limits" | "origin">, named = document) {
  return new Version(document, { limits, origin: { ...origin, id: idOf(named, origin) } });
}

const requested = (document: RuntimeFiles, policy: Policy) => versionOf(document, policy).readable("bundle");

export const importedFormat = (runtime: string): Format<RuntimeFiles> => ({
  runtime,
  notJudged: harn.notJudged,
  terms: harn.terms,
  hasOwnId: false,
  idOf,
  nameOf: () => undefined,
  open: (document, settings) => versionOf(document, settings).readable().warnings,
  // An empty file would not do: a runtime's defaults can be its widest settings.
  emptied: () => ({ runtime, files: {} }),

  validate(document, policy) {
    const version = requested(document, policy);
    return version.validation(harn.validate(version.bundle, policy));
  },

  describe(document, policy) {
    const version = requested(document, policy);
    const description = harn.describe(version.bundle, policy);
    return { ...description, violations: version.facts(description.violations) };
  },

  profile: (document, policy) => harn.profile(requested(document, policy).bundle, policy),

  outline: (document, policy) => harn.outline(requested(document, policy).bundle, policy),

  compare(before, after, policy, history) {
    const earlier = versionOf(before, policy);
    const later = after === before ? earlier : versionOf(after, policy, before);
    if (history.isNewBundle) earlier.bundle = harn.emptied(earlier.bundle);
    else earlier.readable(after === before ? "bundle" : "before");
    if (history.isDeleted) later.bundle = harn.emptied(later.bundle);
    else later.readable("after");
    return changeOf(earlier, later, policy, history);
  },

  patch(before, patch, policy) {
    const earlier = requested(before, policy);
    const apply = (each: PatchOrList) => patchedBy(each, earlier, policy);
    const change = apply(patch);
    return { ...change, repair: (judge) => repair(patch, change, { apply }, judge, policy.limits) };
  },

  overwrites: jsonPatchOverwrites,

  preview(document, policy) {
    const version = requested(document, policy);
    const preview = harn.preview(version.bundle, policy);
    const validation = version.validation(preview.validation);
    return { ...preview, validation, graph: version.export(preview.graph, validation) };
  },

  decide() {
    const message = `Only a Harn bundle can decide a call, and this document is ${runtime}'s.`;
    throw malformed([fault(["bundle"], message, "Import it first, and ask about the bundle that this gives.")]);
  },
});

function patchedBy(patch: PatchOrList, earlier: Version, policy: Policy): Change<RuntimeFiles> & Patched {
  const { document } = earlier;
  const hint = `Use JSON Patch: replace the text at ${showAsSpelt(pointerTo(["files", ...Object.keys(document.files).slice(0, 1)]))}.`;
  const { result, applyErrors, misfits, authors, writes } = applyJsonPatch(patch, document, hint, policy.limits);
  const patched = (later: Version) => ({
    ...changeOf(earlier, later, policy, {}, authors),
    authors,
    writes,
    hasEffect: !sameJson(document, later.document),
  });
  if (applyErrors.length > 0) return { ...patched(earlier), applyErrors, hasResult: false, notices: [] };

  const later = misfits.length === 0 ? versionOf(result, policy, document) : undefined;
  return later?.faults.length === 0
    ? patched(later)
    : withUnreadResult(patched(earlier), later?.faults ?? misfits, authors);
}

function changeOf(earlier: Version, later: Version, policy: Policy, history: FileHistory, authors = Authors.NONE) {
  const [before, after] = [earlier.document, later.document];
  const translated = harn.compare(earlier.bundle, later.bundle, policy, history);
  const { id, valid, errors, report } = translated.validation;
  const withAuthor = (fact: Fact): Fact => ({
    ...fact,
    op_index: fact.preexisting ? null : (authors.behind(pathOf(fact.pointer ?? "")) ?? null),
  });
  // An edit to a comment has no effect on the translation, and is a change all the same.
  const notices = translated.notices.filter(({ kind }) => kind !== "no_effect" || sameJson(before, after));

  return {
    ...translated,
    result: after,
    newKeyOf: SAME_KEYS,
    validation: { id, valid, errors: later.diagnostics(errors), report: () => later.validation(report()) },
    gains: [...later.facts(translated.gains), ...renamedFiles(before, after)].map(withAuthor),
    notices: later.facts(notices).map(withAuthor),
    losses: () => later.facts(translated.losses()),
    jsonPatch: () => changesBetween(before, after, policy.limits),
    editedParts: () => editedFiles(before, after),
    export: (validation) => later.export(translated.export(validation), validation),
  } satisfies Change<RuntimeFiles>;
}

/** A host writes each file under its name. Under another, it may not be read at all, or be read by something else. */
function renamedFiles(before: RuntimeFiles, after: RuntimeFiles): Fact[] {
  const { side } = descriptorOf(after.runtime);
  return Object.keys(after.files).flatMap((to): Fact[] => {
    const from = side.counterpartOf(to, Object.keys(before.files)) ?? to;
    if (from === to) return [];
    const detail = `The file ${showAsSpelt(from)} is now ${showAsSpelt(to)}, and what that allows cannot be ranked.`;
    const place = { node_id: null, pointer: pointerTo(["files", to]), op_index: null, location: { file: to, line: 1 } };
    const flags = { preexisting: false, risky: false, waivable: true };
    return [{ kind: "unranked", detail, from, to, ...place, ...flags, hint: "Keep its name.", identity: ["file", to] }];
  });
}

function editedFiles({ files: before }: RuntimeFiles, { files: after }: RuntimeFiles): EditedPart[] {
  const textOf = (text: string | undefined) => (text === undefined ? undefined : () => text);
  return keysOfBoth(before, after)
    .filter((name) => member(before, name) !== member(after, name))
    .map((name) => ({ what: "file", name, was: textOf(member(before, name)), is: textOf(member(after, name)) }));
}
