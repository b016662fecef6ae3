import { read } from "../input/read.js";
import { REPORT_CSP, renderHtml } from "../render/html/html.js";
import { jsonText, previewJsonParts, reportJsonParts } from "../render/json.js";
import { renderMarkdown } from "../render/markdown.js";
import { renderText } from "../render/text.js";
import type { Settings } from "../report/settings.js";
import type { Problem, Report } from "../schema/report.js";
import { sorted } from "../support/order.js";
import { PatchgateError, problem } from "../support/problem.js";
import { type HttpFormat, MEDIA_TYPES, type Outcome, ROUTES, type Route } from "./routes.js";

/** One request as plain data, so that this thread or a worker can answer it. */
export interface Job {
  path: string;
  body: Uint8Array;
  settings: Settings;
  format?: HttpFormat;
  mayWaive?: boolean;
  /** For /mcp. */
  headers?: Record<string, string>;
}

/** All that is logged and counted of a report. It holds no text from a bundle. */
export interface Digest {
  verdict: Report["verdict"];
  kinds: string[];
  hashes: Report["hashes"];
}

/** A large body from a worker is in chunks. */
export interface Answer<Body = string | Uint8Array[]> {
  status: number;
  headers: Record<string, string>;
  body: Body;
  digest?: Digest;
}

export const digestOf = ({ verdict, capability_delta, hashes }: Report): Digest => ({
  verdict,
  kinds: sorted(capability_delta.widening.map(({ kind }) => kind)),
  hashes,
});

/** An answer whose text is made a part at a time, as it is read. */
type Draft = Answer<Iterable<string>>;

const finished = ({ status, headers, body, digest }: Draft): Answer<string> => ({
  status,
  headers,
  body: [...body].join(""),
  digest,
});

function* withReport(head: string, report: Report, tail: string): Iterable<string> {
  yield head;
  yield* reportJsonParts(report);
  yield tail;
}

function problemDraft({ report, ...rest }: Problem, headers?: Record<string, string>): Draft {
  return {
    status: rest.status,
    headers: { "content-type": "application/problem+json", ...headers },
    body: report ? withReport(`${jsonText(rest).slice(0, -1)},"report":`, report, "}") : [jsonText(rest)],
    digest: report && digestOf(report),
  };
}

export const problemAnswer = (refusal: Problem, headers?: Record<string, string>): Answer<string> =>
  finished(problemDraft(refusal, headers));

/** The service holds an answer until its client has read it, so this bounds its memory. */
export const MAX_ANSWER_BYTES = 200 * 2 ** 20;

export const answerTooLong = (): PatchgateError =>
  problem(
    "too_large",
    `The answer would be over ${MAX_ANSWER_BYTES / 2 ** 20} MiB. For a report, ask for ?view=brief.`,
  );

const RENDERERS = { text: renderText, markdown: renderMarkdown, html: renderHtml };

function render(outcome: Outcome, format: HttpFormat): Iterable<string> {
  if ("value" in outcome) return [jsonText(outcome.value)];
  if ("preview" in outcome) return previewJsonParts(outcome.preview);
  const { review, withBundle } = outcome;
  if (format !== "json") return [RENDERERS[format]({ entries: [{ review }] })];
  if (!withBundle) return reportJsonParts(review.report);
  return withReport('{"report":', review.report, `,"bundle":${jsonText(review.result)}}`);
}

export const answer = (job: Job): Answer<string> => finished(draft(job));

export function draft({ path, body, settings, format = "json", mayWaive }: Job): Draft {
  const route = ROUTES[path] as Route;
  try {
    const request = read(route.takes, body, settings.limits);
    if (!mayWaive && "waive" in request && request.waive?.length) {
      throw problem("forbidden", "Only a person can waive a finding: send the reviewer's bearer token.");
    }
    // No format for people shows what the brief view leaves out.
    const outcome = route.run(request as never, format === "json" ? settings : { ...settings, view: "brief" });
    return {
      status: 200,
      headers: {
        "content-type": MEDIA_TYPES[format],
        ...(format === "html" && { "content-security-policy": REPORT_CSP }),
      },
      body: render(outcome, format),
      digest: "review" in outcome ? digestOf(outcome.review.report) : undefined,
    };
  } catch (error) {
    if (error instanceof PatchgateError) return problemDraft(error.problem);
    throw error;
  }
}
