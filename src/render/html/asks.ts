import type { Review } from "../../report/review.js";
import type { PooledCeiling } from "../../schema/findings.js";
import { showAll } from "../../support/words.js";
import { capabilityNames } from "../phrases.js";
import { html, type Markup } from "./markup.js";

const ASK_ROWS: Record<string, (ceiling: PooledCeiling) => string[]> = {
  Tools: ({ tools }) => tools,
  Capabilities: ({ capabilities }) => capabilityNames(capabilities),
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
      return html`<td>${only.length > 0 && mark(showAll(only, 30))} ${showAll(shared, 12) || (only.length === 0 && "none at all")}</td>`;
    };
    const isSame = was.size === is.size && [...was].every((value) => is.has(value));
    const now = isSame ? html`<td class="soft">same</td>` : cell(is, was, (text) => html`<ins>${text}</ins>`);
    return html`<tr><th scope="row">${title}</th>${cell(was, is, (text) => html`<del>${text}</del>`)}${now}${parent && html`<td>${showAll(valuesOf(parent), 12) || "not set"}</td>`}</tr>`;
  });
  return html`<details><summary>The bundle's ceiling: all that it asks for</summary><table><tr><td></td><th scope="col">Before</th><th scope="col">After</th>${parent && html`<th scope="col">Parent</th>`}</tr>${rows}</table></details>`;
}
