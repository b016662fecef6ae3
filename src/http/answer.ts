import { PatchgateError, problem } from "../input/problem.js";
import { read } from "../input/read.js";
import { sorted } from "../input/values.js";
import { REPORT_CSP, renderHtml } from "../render/html/html.js";
import { jsonText, reportJson } from "../render/json.js";
import { renderMarkdown } from "../render/markdown.js";
import { renderText } from "../render/text.js";
import type { Settings } from "../report/settings.js";
import type { Problem, Report } from "../schema/report.js";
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

export interface Answer {
  status: number;
  headers: Record<string, string>;
  body: string | Uint8Array;
  digest?: Digest;
}

const digestOf = ({ verdict, capability_delta, hashes }: Report): Digest => ({
  verdict,
  kinds: sorted(capability_delta.widening.map(({ kind }) => kind)),
  hashes,
});

export function problemAnswer(refusal: Problem, headers?: Record<string, string>): Answer {
  const { report, ...rest } = refusal;
  return {
    status: refusal.status,
    headers: { "content-type": "application/problem+json", ...headers },
    body: report ? `${jsonText(rest).slice(0, -1)},"report":${reportJson(report)}}` : jsonText(rest),
    digest: report && digestOf(report),
  };
}

function render(outcome: Outcome, format: HttpFormat): string {
  if ("value" in outcome) return jsonText(outcome.value);
  const { review, withBundle } = outcome;
  if (format !== "json")
    return { text: renderText, markdown: renderMarkdown, html: renderHtml }[format]({ entries: [{ review }] });
  const report = reportJson(review.report);
  return withBundle ? `{"report":${report},"bundle":${jsonText(review.result)}}` : report;
}

export function answer({ path, body, settings, format = "json", mayWaive }: Job): Answer {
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
    if (error instanceof PatchgateError) return problemAnswer(error.problem);
    throw error;
  }
}
