import { VERSION } from "../report/report.js";
import { KINDS } from "../schema/kinds.js";
import { annotationsOf } from "./annotations.js";
import { jsonText } from "./json.js";
import { outcomeOf, type Sheet } from "./sheet.js";

const RULES = Object.entries({
  ...KINDS,
  invalid: { summary: "The bundle is not valid.", remedy: "Fix the field that the message names." },
  not_applied: { summary: "An operation of the patch failed.", remedy: "Fix the operation that the message names." },
  unreadable: { summary: "The file could not be checked.", remedy: "Fix the fault that the message names." },
  gate: {
    summary: "The gate's own configuration needs a look.",
    remedy: "Review the config, the ceiling and the waivers.",
  },
});

const uriOf = (file: string) =>
  `${file.startsWith("/") ? "file://" : ""}${Buffer.from(file).toString().split("/").map(encodeURIComponent).join("/")}`;

/** In a SARIF message, square brackets make a link and braces a placeholder. */
const messageText = (text: string) => text.replace(/[[\]]/g, "\\$&").replace(/[{}]/g, "$&$&");

/** SARIF 2.1.0, for code scanning. */
export function renderSarif(sheet: Sheet): string {
  const results = annotationsOf(sheet).map(({ rule, level, message, file, line, fingerprint, isWaived }) => ({
    ruleId: rule,
    ruleIndex: RULES.findIndex(([id]) => id === rule),
    level,
    message: { text: messageText(message) },
    locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(file) }, region: { startLine: line } } }],
    partialFingerprints: fingerprint && { "patchgate/v1": fingerprint },
    suppressions: isWaived ? [{ kind: "external", status: "accepted" }] : undefined,
  }));
  const rules = RULES.map(([id, { summary, remedy }]) => ({
    id,
    shortDescription: { text: summary },
    help: { text: remedy },
  }));
  const run = {
    tool: { driver: { name: "patchgate", version: VERSION, rules } },
    invocations: [{ executionSuccessful: outcomeOf(sheet) !== "unchecked" }],
    results,
  };
  return `${jsonText({ $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] }, "  ")}\n`;
}
