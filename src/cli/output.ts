import { renderGithub } from "../render/github.js";
import { jsonText, renderJson } from "../render/json.js";
import { renderMarkdown } from "../render/markdown.js";
import { renderSarif } from "../render/sarif.js";
import { type Format, outcomeOf, type Sheet } from "../render/sheet.js";
import { coloured, type Paint, plain, renderText } from "../render/text.js";
import { type StandardStream, write } from "./streams.js";

export const EXIT = { accepted: 0, rejected: 1, unchecked: 2 };

export const paintFor = (stream: NodeJS.WriteStream): Paint =>
  stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb" ? coloured : plain;

/** Sets the exit code and lets the process end by itself: `process.exit` would cut a piped report short. */
export async function finish(text: string, isGood: boolean): Promise<void> {
  await write(process.stdout, text);
  process.exitCode = isGood ? EXIT.accepted : EXIT.rejected;
}

/** The same bytes as over HTTP, unless a person is looking. */
export const jsonLine = (value: unknown): string => `${jsonText(value, process.stdout.isTTY ? "  " : "")}\n`;

export async function render(
  sheet: Sheet,
  format: Format,
  stream: NodeJS.WriteStream = process.stdout,
): Promise<string> {
  switch (format) {
    case "text":
      return renderText(sheet, paintFor(stream));
    case "json":
      return `${renderJson(sheet, stream.isTTY ? "  " : "")}\n`;
    case "markdown":
      return renderMarkdown(sheet);
    case "github":
      return renderGithub(sheet);
    case "sarif":
      return renderSarif(sheet);
    case "html":
      return (await import("../render/html/html.js")).renderHtml(sheet);
  }
}

export async function printSheet(sheet: Sheet, format: Format, stream: StandardStream = process.stdout): Promise<void> {
  await write(stream, await render(sheet, format, stream));
  process.exitCode = EXIT[outcomeOf(sheet)];
}
