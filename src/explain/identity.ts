import { normalForm } from "../model/defaults.js";
import { annotationEntries, type NodeModel } from "../model/node.js";
import { TERM_KEYS, type ToolPolicy } from "../model/tool-policy.js";
import { definitionTexts } from "../model/tools.js";
import { SHAPES, type Shape } from "../schema/shapes.js";
import { isCutWhenShown } from "../support/words.js";

/**
 * Some released identities hold a phrase with ids in it, as a sentence showed them. Those phrases are frozen: reword
 * the sentence beside them, and leave them be. Where an id was cut short, the ids are added whole.
 */
export const withWholeIds = (identity: unknown[], ...ids: string[]): unknown[] =>
  ids.some(isCutWhenShown) ? [...identity, ids] : identity;

/** A tool's definition as released identities have it, with the descriptions of its parameters. */
export const definitionsAsWritten = ({ tools }: NodeModel, tool: string): string[] =>
  definitionTexts(tools.covering(tool).map(({ object }) => object));

/** The same, with its `tool_annotations` entries. */
export const wholeDefinitionAsWritten = (node: NodeModel, tool: string): string[] => [
  ...definitionsAsWritten(node, tool),
  ...annotationEntries(node.terms, tool),
];

const RELEASED_SANDBOX: Shape = {
  is: "shape",
  fields: new Map([...SHAPES.processSandbox.fields].filter(([, { layout }]) => layout < 6)),
};

/** A `process_sandbox` as released identities have it, from before its newer fields were known. */
export const sandboxAsReleased = (sandbox: object): string => normalForm(sandbox, RELEASED_SANDBOX);

/** All that a tool's own `tool_policy` entry says, however it is spelt. Released identities call an unreadable one a grant. */
export function entryAsReleased(policy: ToolPolicy, tool: string): unknown[] {
  const { stance, extras } = policy.entries.get(tool) ?? {};
  return [stance === "unreadable" ? "grant" : stance, extras, TERM_KEYS.map((term) => policy.termValues([tool], term))];
}
