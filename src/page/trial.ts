import { STANDARD_INPUT } from "../files/disk.js";
import { checkDocument, type Document, naming, type OpenedFile, openFile } from "../files/document.js";
import { locateIn } from "../files/locate.js";
import { contentOf } from "../files/save.js";
import { kindOf } from "../input/misplaced.js";
import { type InputFormat, type Inputs, unfenced } from "../input/read.js";
import { renderHtml } from "../render/html/html.js";
import { jsonText } from "../render/json.js";
import { type Locator, resultsOf } from "../report/results.js";
import { type Review, reviewEdit, reviewPatch } from "../report/review.js";
import type { Settings } from "../report/settings.js";
import type { Bundle } from "../schema/bundle.js";
import type { TrialRequest, TypedFile } from "../schema/page.js";
import type { Fault } from "../schema/report.js";
import { refuseOtherWorkflows } from "../service/confinement.js";
import type { Limits } from "../support/limits.js";
import { PatchgateError } from "../support/problem.js";
import type { BoxName, JudgedTrial, TrialAnswer } from "./answers.js";

// A change that is tried in the review app. Its texts are read, judged and written as the command line does files.

interface ReadBox<Format extends InputFormat> {
  opened?: OpenedFile;
  document?: Document<Inputs[Format]>;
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
  return naming(box, async () => {
    let opened: OpenedFile | undefined;
    try {
      opened = await openFile(name || STANDARD_INPUT, bytes, limits);
      return { opened, document: checkDocument(formatOf(opened.value), opened, limits), faults: [] };
    } catch (error) {
      if (error instanceof PatchgateError && error.problem.errors) return { opened, faults: error.problem.errors };
      throw error;
    }
  });
}

async function resultOf(bundle: Document<Bundle>, review: Review, limits: Limits): Promise<JudgedTrial["result"]> {
  if (!review.patch || review.outcome !== "accepted") return null;
  try {
    const text = Buffer.from(await contentOf(bundle, review, bundle.name, limits)).toString();
    return { name: bundle.name === STANDARD_INPUT ? `patched.bundle.${bundle.syntax}` : bundle.name, text };
  } catch (error) {
    if (error instanceof PatchgateError) return { failure: error.problem.detail };
    throw error;
  }
}

const isBundle = (value: unknown): value is Bundle => kindOf(value) === "bundle";

/** The app finds a box by the name that the report gives it, and two files may have the same one. */
const called = (name: string, { linesOf }: Document<unknown>) => ({ name, linesOf });

export async function tryChange(request: TrialRequest, settings: Settings): Promise<TrialAnswer> {
  const { limits } = settings;
  const bundle = await readBox("bundle", request.bundle, () => "Bundle", limits);
  const change = await readBox("change", request.change, (value) => (isBundle(value) ? "Bundle" : "Patch"), limits);
  const ceiling: ReadBox<"Ceiling"> = request.ceiling.text.trim()
    ? await readBox("ceiling", request.ceiling, () => "Ceiling", limits)
    : { faults: [] };
  if (!bundle.document || !change.document || ceiling.faults.length > 0) {
    return {
      faults: { bundle: bundle.faults, change: change.faults, ceiling: ceiling.faults },
      isSwapped: kindOf(bundle.opened?.value) === "patch" && isBundle(change.opened?.value),
    };
  }

  const common = { parent_ceiling: ceiling.document?.value, waive: request.waive };
  const changed = change.document.value;
  refuseOtherWorkflows([bundle.document.value, isBundle(changed) ? changed : undefined], settings);
  const review = isBundle(changed)
    ? reviewEdit({ ...common, before: bundle.document.value, after: changed }, settings)
    : reviewPatch({ ...common, bundle: bundle.document.value, patch: changed }, settings);
  const locate: Locator = review.patch
    ? locateIn(called("bundle", bundle.document), called("patch", change.document))
    : locateIn(called("second-bundle", change.document));
  const { repair } = review.report;
  return {
    page: renderHtml(resultsOf([{ review, locate }])),
    repair: repair && { text: `${jsonText(repair.patch, "  ")}\n`, changes: repair.changes },
    result: await resultOf(bundle.document, review, limits),
  };
}
