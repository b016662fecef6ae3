// What the review app asks beyond the API: to try a change, read a file, or draw a graph. Texts are read, judged and
// written as the command line does files.

import * as files from "../formats/files.js";
import { formatFor, idOf } from "../formats/index.js";
import type { Profile } from "../formats/profile.js";
import { asOfToday, type Settings } from "../formats/settings.js";
import { type Answer, refusalOf } from "../report/answer.js";
import { workflowFigure } from "../report/render/html/drawing.js";
import { renderHtml } from "../report/render/html/page.js";
import { resultsOf } from "../report/results.js";
import { diagramOfBundle, profileOf, type Review, reviewEdit, reviewPatch } from "../report/review.js";
import type { WorkflowDocument } from "../schema/document.js";
import type { Caller } from "../schema/proposals.js";
import { documentKindOf, type InputFormat, type Inputs, read, unfenced } from "../schema/read.js";
import type { TrialRequest, TypedFile } from "../schema/requests.js";
import { isRuntimeFiles } from "../schema/runtime-of.js";
import { type Fault, PatchgateError, problem } from "../util/errors.js";
import { jsonText } from "../util/json/print.js";
import type { Limits } from "../util/limits.js";
import { readRequest, refuseOtherWorkflows } from "./auth.js";

export interface Session {
  /** Whom the token names. Null without one, or with one that the service does not know. */
  caller: Caller | null;
  hasStore: boolean;
  /** There is some token to sign in with. */
  takesTokens: boolean;
  /** Those whose own files make a document. */
  runtimes: string[];
}

/** One input of a trial. */
export type BoxName = "bundle" | "change" | "ceiling";

export interface UnreadTrial {
  faults: Record<BoxName, Fault[]>;
  /** The bundle's box has a patch, and the change's has a bundle. */
  isSwapped: boolean;
}

export interface JudgedTrial {
  /** The report, as `--format html` writes it. */
  page: string;
  repair: { text: string; changes: string[] } | null;
  /** Of an accepted patch: the patched bundle in its file's own layout, or why that cannot be written. */
  result: { name: string; text: string } | { failure: string } | null;
}

export type TrialAnswer = UnreadTrial | JudgedTrial;

export interface OpenedBundle {
  /** Null for a document that has none of its own. */
  id: string | null;
  /** With numbers and keys as the file has them. */
  json: string;
  /** What its runtime would silently drop. */
  warnings: string[];
}

export type OpenedChange = OpenedBundle | { patch: string };

export interface Steps extends Profile {
  /** The user's own text, where the steps are made from files. */
  files: Record<string, string>;
}

export interface WorkflowDrawing {
  figure: string;
  /** The id of the node in each box, by `data-box`. */
  ids: string[];
}

/** A question from the review app as plain data, so that a worker can answer it. */
export interface PageTask {
  question: keyof typeof ANSWERERS;
  body: Uint8Array;
  query: Record<string, string>;
  settings: Settings;
  /** What to tell a caller that sends waivers, unless it is a person who may. */
  waiverRefusal?: string;
}

const ANSWERERS = {
  trial({ body, settings, waiverRefusal }: PageTask) {
    const request = read("TrialRequest", body, settings.limits);
    if (waiverRefusal && request.waive.length > 0) throw problem("forbidden", waiverRefusal);
    return tryChange(request, asOfToday(settings));
  },

  /** The body is a file, in any syntax that the command line reads. */
  async bundle({ body, query, settings }: PageTask): Promise<OpenedBundle> {
    const { value } = await files.parseDocument("WorkflowDocument", query.name ?? "", body, settings.limits);
    return openedBundle(value, settings);
  },

  /** The same for a file or a paste that may be a patch. */
  change: ({ body, query: { name }, settings }: PageTask): Promise<OpenedChange> =>
    files.naming(name ?? "change", async () => {
      const opened = await files.openFile(name ?? files.STANDARD_INPUT, body, settings.limits);
      const { value } = files.checkDocument(formatOfChange(opened.value), opened, settings.limits);
      return isBundle(value) ? openedBundle(value, settings) : { patch: jsonText(value) };
    }),

  steps({ body, settings }: PageTask): Steps {
    const request = readRequest("BundleRequest", body, settings);
    return { ...profileOf(request, settings), files: isRuntimeFiles(request.bundle) ? request.bundle.files : {} };
  },

  graph({ body, query, settings }: PageTask): WorkflowDrawing {
    const diagram = diagramOfBundle(readRequest("BundleRequest", body, settings), query.around ?? "", settings);
    return { figure: String(workflowFigure(diagram)), ids: diagram.nodes.map(({ id }) => id) };
  },

  /** As for a proposal, the operator's waivers do not count. */
  difference({ body, query, settings }: PageTask): { page: string } {
    const { before, after } = readRequest("CompareRequest", body, settings);
    const review = reviewEdit({ before, after }, { ...settings, waivers: undefined });
    const [revision, upTo] = [Number(query.from), Number(query.to)];
    const context = { kind: "difference", revision, upTo, review_hash: null } as const;
    return { page: renderHtml(resultsOf([{ review, context }])) };
  },
};

export const PAGE_QUESTIONS = Object.keys(ANSWERERS) as PageTask["question"][];

export async function answerPageTask(task: PageTask): Promise<Answer> {
  try {
    return { parts: [JSON.stringify(await ANSWERERS[task.question](task))] };
  } catch (error) {
    if (error instanceof PatchgateError) return refusalOf(error.problem);
    throw error;
  }
}

function openedBundle(document: WorkflowDocument, settings: Settings): OpenedBundle {
  const format = formatFor(document);
  const warnings = format.open(document, settings).map(({ message }) => message);
  return { id: format.hasOwnId ? (idOf(document) ?? "") : null, json: jsonText(document), warnings };
}

interface ReadBox<Format extends InputFormat> {
  opened?: files.OpenedFile;
  document?: files.ParsedFile<Inputs[Format]>;
  faults: Fault[];
}

/** Faults are kept and not thrown, so that those of every box are shown at once. */
function readBox<Format extends InputFormat>(
  box: BoxName,
  { name, text }: TypedFile,
  formatOf: (value: unknown) => Format,
  limits: Limits,
): Promise<ReadBox<Format>> {
  const bytes = Buffer.from(/^\s*```/.test(text) ? unfenced(text) : text);
  return files.naming(box, async () => {
    let opened: files.OpenedFile | undefined;
    try {
      opened = await files.openFile(name || files.STANDARD_INPUT, bytes, limits);
      return { opened, document: files.checkDocument(formatOf(opened.value), opened, limits), faults: [] };
    } catch (error) {
      if (error instanceof PatchgateError && error.problem.errors) return { opened, faults: error.problem.errors };
      throw error;
    }
  });
}

async function resultOf(bundle: files.ParsedFile<WorkflowDocument>, review: Review, limits: Limits) {
  if (!review.patch || review.outcome !== "accepted") return null;
  try {
    const text = Buffer.from(await files.contentOf(bundle, review, bundle.name, limits)).toString();
    return { name: bundle.name === files.STANDARD_INPUT ? `patched.${bundle.syntax}` : bundle.name, text };
  } catch (error) {
    if (error instanceof PatchgateError) return { failure: error.problem.detail };
    throw error;
  }
}

const isBundle = (value: unknown): value is WorkflowDocument => documentKindOf(value) === "bundle";

const formatOfChange = (value: unknown) => (isBundle(value) ? "WorkflowDocument" : "PatchOrList");

/** The app finds a box by the name that the report gives it, and two files may have the same one. */
const called = (name: string, { linesOf }: files.ParsedFile<unknown>) => ({ name, linesOf });

async function tryChange(request: TrialRequest, settings: Settings): Promise<TrialAnswer> {
  const { limits } = settings;
  const bundle = await readBox("bundle", request.bundle, () => "WorkflowDocument", limits);
  const change = await readBox("change", request.change, formatOfChange, limits);
  const ceiling: ReadBox<"Ceiling"> = request.ceiling.text.trim()
    ? await readBox("ceiling", request.ceiling, () => "Ceiling", limits)
    : { faults: [] };
  if (!bundle.document || !change.document || ceiling.faults.length > 0) {
    return {
      faults: { bundle: bundle.faults, change: change.faults, ceiling: ceiling.faults },
      isSwapped: documentKindOf(bundle.opened?.value) === "patch" && isBundle(change.opened?.value),
    };
  }

  const common = { parent_ceiling: ceiling.document?.value, waive: request.waive };
  const changed = change.document.value;
  refuseOtherWorkflows([bundle.document.value, isBundle(changed) ? changed : undefined], settings);
  const review = isBundle(changed)
    ? reviewEdit({ ...common, before: bundle.document.value, after: changed }, settings)
    : reviewPatch({ ...common, bundle: bundle.document.value, patch: changed }, settings);
  const locate = isBundle(changed)
    ? files.locateIn(called("changed-workflow", change.document))
    : files.locateInPatch(
        { ...called("patch", change.document), value: changed },
        files.locateIn(called("workflow", bundle.document)),
      );
  const { repair } = review.report;
  return {
    page: renderHtml(resultsOf([{ review, locate, gaveUp: request.gave_up }])),
    repair: repair && { text: `${jsonText(repair.patch, "  ")}\n`, changes: repair.changes },
    result: await resultOf(bundle.document, review, limits),
  };
}
