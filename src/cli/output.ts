import { styleText } from "node:util";
import { STANDARD_INPUT } from "../files/disk.js";
import type { OutputFormat } from "../render/formats.js";
import { renderGithub } from "../render/github.js";
import { jsonText, renderJson } from "../render/json.js";
import { renderMarkdown } from "../render/markdown.js";
import { renderSarif } from "../render/sarif.js";
import { type Paint, plain, renderText } from "../render/text.js";
import type { Outcome } from "../report/outcome.js";
import { type CheckedBundle, type Results, resultsOf } from "../report/results.js";
import { type BareReview, isWhole } from "../report/review.js";
import type { Problem } from "../schema/report.js";
import { type StandardStream, write } from "./streams.js";

export const EXIT: Record<Outcome, number> = { accepted: 0, rejected: 1, unchecked: 2 };

const STYLES = { good: ["bold", "green"], bad: ["bold", "red"], heading: ["bold"], faint: ["dim"] } as const;

const coloured: Paint = (style, text) => styleText([...STYLES[style]], text, { validateStream: false });

export const paintFor = (stream: NodeJS.WriteStream): Paint =>
  stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb" ? coloured : plain;

/** Sets the exit code and lets the process end by itself: `process.exit` would cut a piped report short. */
export async function finish(text: string, outcome: Outcome, stream: StandardStream = process.stdout): Promise<void> {
  await write(stream, text);
  process.exitCode = EXIT[outcome];
}

/** The same bytes as over HTTP, unless a person is looking. */
export const jsonLine = (value: unknown, stream: StandardStream = process.stdout): string =>
  `${jsonText(value, stream.isTTY ? "  " : "")}\n`;

async function render(results: Results, format: OutputFormat, stream: StandardStream): Promise<string> {
  switch (format) {
    case "text":
      return renderText(results, paintFor(stream));
    case "json":
      return `${renderJson(results, stream.isTTY ? "  " : "")}\n`;
    case "markdown":
      return renderMarkdown(results);
    case "github":
      return renderGithub(results);
    case "sarif":
      return renderSarif(results);
    case "html":
      return (await import("../render/html/html.js")).renderHtml(results);
  }
}

export async function printResults(
  results: Results,
  format: OutputFormat,
  stream: StandardStream = process.stdout,
): Promise<void> {
  await finish(await render(results, format, stream), results.outcome, stream);
}

/** One review of one file. Only JSON is ever asked of a bare one. */
export function printReview(
  { review, ...file }: Pick<CheckedBundle, "file" | "locate"> & { review: BareReview },
  format: OutputFormat,
  stream: StandardStream = process.stdout,
): Promise<void> {
  if (isWhole(review)) return printResults(resultsOf([{ ...file, review }]), format, stream);
  return finish(jsonLine(review.report, stream), review.outcome, stream);
}

/** These formats are saved and opened later, by someone who never sees standard error. */
const SAVED_FORMATS: OutputFormat[] = ["html", "markdown"];

/** With `--out -`, standard output is for the bundle alone. */
export async function printProblem(problem: Problem, { format, out }: { format?: OutputFormat; out?: string }) {
  if (!format || !SAVED_FORMATS.includes(format) || out === STANDARD_INPUT) return;
  await printResults(resultsOf([{ problem }]), format);
}
