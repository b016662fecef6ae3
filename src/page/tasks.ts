import { parseDocument } from "../files/document.js";
import { read } from "../input/read.js";
import { workflowFigure } from "../render/html/graph/figure.js";
import { renderHtml } from "../render/html/html.js";
import { jsonText } from "../render/json.js";
import { diagramOfBundle } from "../report/bundle.js";
import { resultsOf } from "../report/results.js";
import { reviewEdit } from "../report/review.js";
import type { Settings } from "../report/settings.js";
import { type Answer, refusalOf } from "../service/answer.js";
import { readRequest } from "../service/confinement.js";
import { asOfToday } from "../service/today.js";
import { PatchgateError, problem } from "../support/problem.js";
import type { OpenedBundle, WorkflowDrawing } from "./answers.js";
import { tryChange } from "./trial.js";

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
    const { value } = await parseDocument("Bundle", query.name ?? "", body, settings.limits);
    return { id: value.id ?? "", json: jsonText(value) };
  },

  graph({ body, query, settings }: PageTask): WorkflowDrawing {
    const diagram = diagramOfBundle(readRequest("BundleRequest", body, settings), Number(query.around), settings);
    return { figure: String(workflowFigure(diagram)), ids: diagram.nodes.map(({ id }) => id) };
  },

  /** As for a proposal, the operator's waivers do not count. */
  difference({ body, query, settings }: PageTask): { page: string } {
    const { before, after } = readRequest("CompareRequest", body, settings);
    const review = reviewEdit({ before, after }, { ...settings, waivers: undefined });
    const occasion = {
      kind: "difference",
      revision: Number(query.from),
      upTo: Number(query.to),
      review_hash: null,
    } as const;
    return { page: renderHtml(resultsOf([{ review, occasion }])) };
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
