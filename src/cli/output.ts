import { fstatSync, writeFileSync } from "node:fs";
import { promisify, styleText } from "node:util";
import { STANDARD_INPUT } from "../formats/files.js";
import { renderGithub, renderSarif } from "../report/render/annotations.js";
import { renderMarkdown } from "../report/render/markdown.js";
import { type Paint, plain, renderText } from "../report/render/text.js";
import { type CheckedBundle, type Results, renderJson, resultsOf } from "../report/results.js";
import { type BareReview, isWhole } from "../report/review.js";
import type { Outcome } from "../report/verdict.js";
import type { OutputFormat } from "../schema/orders.js";
import { diskProblem, type Problem } from "../util/errors.js";
import { jsonText } from "../util/json/print.js";

type StandardStream = typeof process.stdout | typeof process.stderr;

export const hasReaderLeft = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === "EPIPE";

/** Writes all of it, or throws. A reader such as `head` may leave a report early, since the verdict is the same. */
export async function write(stream: StandardStream, content: string | Uint8Array, { readerMayLeave = true } = {}) {
  try {
    // Into a file, Node's own stream drops whatever one call to the system did not take.
    if (fstatSync(stream.fd).isFile()) writeFileSync(stream.fd, content);
    else await promisify<string | Uint8Array>(stream.write.bind(stream))(content);
  } catch (error) {
    if (readerMayLeave && (hasReaderLeft(error) || hasReaderLeft(stream.errored ?? {}))) return;
    throw diskProblem("write", stream === process.stdout ? "stdout" : "stderr", error);
  }
}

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
      return (await import("../report/render/html/page.js")).renderHtml(results);
  }
}

export async function printResults(results: Results, format: OutputFormat, stream: StandardStream = process.stdout) {
  await finish(await render(results, format, stream), results.outcome, stream);
}

/** One review of one file. Only JSON is ever asked of a bare one. */
export function printReview(
  { review, ...file }: Pick<CheckedBundle, "file" | "locate" | "warned"> & { review: BareReview },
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
