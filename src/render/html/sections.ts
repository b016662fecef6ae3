import { stringifyAsWritten } from "../../json/spelling.js";
import { MOST_FINDINGS } from "../../report/diagram.js";
import type { Location } from "../../report/results.js";
import type { Review } from "../../report/review.js";
import type { Finding, PooledCeiling } from "../../schema/findings.js";
import type { FindingKind } from "../../schema/kinds.js";
import type { Report } from "../../schema/report.js";
import { plural, showAll, showAsSpelt } from "../../support/words.js";
import { findingText, witnessText } from "../phrases.js";
import { drawGraph } from "./graph.js";
import { html, lines, type Markup } from "./markup.js";
import { textDiff } from "./text-diff.js";

const MOST_ITEMS = 200;

export function section<T>(title: string, items: readonly T[], draw: (item: T, index: number) => Markup): Markup | "" {
  if (items.length === 0) return "";
  const more =
    items.length > MOST_ITEMS && html`<li>And ${items.length - MOST_ITEMS} more, which the JSON report lists.</li>`;
  return html`<section><h2>${title}</h2><ul>${items.slice(0, MOST_ITEMS).map((item, index) => html`<li>${draw(item, index)}</li>`)}${more}</ul></section>`;
}

export const faultItem = ({ text, hint }: { text: string; hint: string | null }): Markup =>
  html`${text}${hint && html`<p class="soft">${hint}</p>`}`;

export const findingItem = (finding: Finding): Markup =>
  html`<code class="kind">${finding.kind}</code> ${findingText(finding)}${finding.kind === "text" && textDiff(finding)}`;

const KINDS_WITH_VALUES: FindingKind[] = [
  "unranked",
  "tool_definition",
  "trigger",
  "exemption",
  "protected",
  "gate_changed",
];

const hasValues = ({ kind, from, to }: Finding) => KINDS_WITH_VALUES.includes(kind) && (from !== null || to !== null);

export const riskItem = (risk: Finding): Markup =>
  html`${findingItem(risk)}${hasValues(risk) && textDiff(risk)}<p class="soft">${risk.hint}</p>`;

export function widenings(findings: Finding[], group: string, locations: Location[] = []): Markup | "" {
  if (findings.length === 0) return "";
  const cards = findings.slice(0, MOST_ITEMS).map((finding, index) => {
    const proof = witnessText(finding);
    const location = locations[index];
    const pick = index < MOST_FINDINGS && html`<input type="radio" name="${group}" class="pick${index}">`;
    return html`<div class="finding"><label>${pick}<span><code class="kind">${finding.kind}</code> ${findingText(finding)}</span></label>
${(finding.kind === "text" || hasValues(finding)) && textDiff(finding)}${proof && html`<p class="soft">Proof: ${proof}.</p>`}<p class="soft">Hint: ${finding.hint}</p>
<p class="soft">${location && `At ${showAsSpelt(location.file)}, line ${location.line}. `}${finding.waivable ? html`To waive: <code>${finding.fingerprint}</code>` : "It cannot be waived."}</p></div>`;
  });
  const more =
    findings.length > MOST_ITEMS && html`<p>And ${findings.length - MOST_ITEMS} more, which the JSON report lists.</p>`;
  return html`<section role="radiogroup" aria-label="Widenings"><h2>${plural(findings.length, "widening")} <span class="soft">Choose one to see it in the graph.</span></h2>${cards}${more}</section>`;
}

export function repairSection({ repair }: Report): Markup | "" {
  if (!repair) return "";
  return html`<section class="repair"><h2>A repair passes</h2><ul>${repair.changes.map((change) => html`<li>${change}</li>`)}</ul>
<details><summary>The repaired patch</summary><pre tabindex="0">${lines(stringifyAsWritten(repair.patch, "  "))}</pre></details></section>`;
}

export function graphFigure({ diagram }: Review): Markup | "" {
  const drawn = diagram("whole");
  if (drawn.nodes.length === 0) return "";
  const part =
    drawn.nodes.length < drawn.total &&
    `Only the changed part is drawn: ${drawn.nodes.length} of ${drawn.total} nodes. `;
  const gates = drawn.nodes.some(({ isGate }) => isGate) && "Hexagons are gates. ";
  const bypass = drawn.edges.some(({ findings }) => findings.length > 0) && "A thick line is the route of a widening.";
  return html`<figure><h2>Graph</h2><figcaption class="soft">${part}${gates}${bypass}</figcaption>
<div class="canvas" tabindex="0" role="group" aria-label="Graph">${drawGraph(drawn)}</div></figure>`;
}

const ASK_ROWS: Record<string, (ceiling: PooledCeiling) => string[]> = {
  Tools: ({ tools }) => tools,
  Capabilities: ({ capabilities }) =>
    Object.entries(capabilities).flatMap(([name, operations]) =>
      (operations.length > 0 ? operations : ["*"]).map((each) => `${name}.${each}`),
    ),
  Level: ({ side_effect_level }) => (side_effect_level ? [side_effect_level] : []),
  Roots: ({ workspace_roots }) => workspace_roots,
  "Read-only": ({ read_only_roots }) => read_only_roots,
};

export function asksTable({ asks }: Review): Markup {
  const { before, after, parent } = asks();
  const rows = Object.entries(ASK_ROWS).map(([title, valuesOf]) => {
    const was = new Set(valuesOf(before));
    const is = new Set(valuesOf(after));
    const cell = (own: Set<string>, other: Set<string>, mark: (text: string) => Markup) => {
      const only = [...own].filter((value) => !other.has(value));
      const shared = [...own].filter((value) => other.has(value));
      return html`<td>${only.length > 0 && mark(showAll(only, 30))} ${showAll(shared, 12) || (only.length === 0 && "none")}</td>`;
    };
    const isSame = was.size === is.size && [...was].every((value) => is.has(value));
    const now = isSame ? html`<td class="soft">same</td>` : cell(is, was, (text) => html`<ins>${text}</ins>`);
    return html`<tr><th scope="row">${title}</th>${cell(was, is, (text) => html`<del>${text}</del>`)}${now}${parent && html`<td>${showAll(valuesOf(parent), 12) || "not set"}</td>`}</tr>`;
  });
  return html`<section><h2>The bundle's ceiling</h2><table><tr><td></td><th scope="col">Before</th><th scope="col">After</th>${parent && html`<th scope="col">Parent</th>`}</tr>${rows}</table></section>`;
}
