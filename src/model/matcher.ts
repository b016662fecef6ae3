import { canonical } from "../json/canonical.js";
import { spend } from "../support/budget.js";
import { COST } from "../support/costs.js";
import { sorted } from "../support/order.js";
import { isObject, type JsonObject, setMember } from "../support/values.js";
import { covers, Patterns } from "./patterns.js";

/** The calls that an approval rule matches, for one of its tool patterns. */
export interface Matcher {
  /** Undefined for every tool. */
  tool: string | undefined;
  /** Each other field that it sets, by its main name. */
  fields: ReadonlyMap<string, Patterns>;
  leastRepeats: number;
  isLiteral: boolean;
  /** The fields that we cannot read, as canonical JSON. Older Harn ignores them, and so matches more. */
  unknown: string | undefined;
}

const PATTERN_FIELDS = [
  "tool",
  "tool_kind",
  "side_effect",
  "capability",
  "path",
  "command",
  "command_identity",
  "url",
  "domain",
  "http_method",
  "mcp_server",
  "mcp_tool",
  "agent",
  "persona",
  "mode",
  "env_mode",
];
const REPEATS = "repeat_count_at_least";
/** Harn does not match these as plain patterns, so each value covers only an equal one. */
const EXACT_FIELDS = ["command", "url", "env_mode", "invocation_sha256"];

const withPlural = (name: string) => [name, name.endsWith("y") ? `${name.slice(0, -1)}ies` : `${name}s`];
const spelt = (main: string, spellings: string[]) => spellings.map((spelling) => [spelling, main] as const);

const MAIN_NAMES = new Map([
  ...PATTERN_FIELDS.flatMap((name) => spelt(name, withPlural(name))),
  ...spelt("side_effect", withPlural("side_effect_level")),
  ...spelt("http_method", withPlural("method")),
  ...spelt("invocation_sha256", ["invocation_sha256"]),
  ...spelt(REPEATS, [REPEATS, "repeat_count_gte", "repeat_at_least"]),
]);

export const EVERY_CALL: Matcher = {
  tool: undefined,
  fields: new Map(),
  leastRepeats: 0,
  isLiteral: false,
  unknown: undefined,
};

/** A matcher as it is written, split into one for each of its tool patterns. */
export function readMatchers(written: unknown, isLiteral: boolean): Matcher[] {
  const object = isObject(written) ? written : { tool: written === true ? null : written };
  const fields = new Map<string, Patterns>();
  const unknown: JsonObject = {};
  const seen = new Set<string | undefined>();
  let leastRepeats = 0;
  for (const [key, value] of Object.entries(object)) {
    const name = MAIN_NAMES.get(key);
    const texts = [value ?? []].flat();
    if (name === undefined || seen.has(name)) setMember(unknown, key, value);
    else if (name === REPEATS && Number.isInteger(value ?? 0)) leastRepeats = Number(value);
    else if (name === REPEATS || !texts.every((text) => typeof text === "string")) setMember(unknown, key, value);
    else if (texts.length > 0) fields.set(name, new Patterns(sorted(texts)));
    seen.add(name);
  }
  const tools = fields.get("tool")?.all ?? [undefined];
  fields.delete("tool");
  const unknownText = Object.keys(unknown).length > 0 ? canonical(unknown) : undefined;
  return tools.map((tool) => ({
    tool: tool === "*" && !isLiteral ? undefined : tool,
    fields,
    leastRepeats,
    isLiteral,
    unknown: unknownText,
  }));
}

/** The same for two matchers that differ only in spelling. */
export const matcherKey = ({ tool, fields, leastRepeats, isLiteral, unknown }: Matcher): string =>
  JSON.stringify([tool, [...fields].map(([name, { all }]) => [name, all]).sort(), leastRepeats, isLiteral, unknown]);

/** Whether `limit` surely matches every call that `wanted` may. One with an unknown field is only like its equal. */
export function matcherCovers(limit: Matcher, wanted: Matcher): boolean {
  spend(COST.match);
  if (limit.isLiteral !== wanted.isLiteral || limit.unknown !== wanted.unknown) return false;
  if (limit.unknown === undefined) return knownPartCovers(limit, wanted, limit.isLiteral);
  return knownPartCovers(limit, wanted, true) && knownPartCovers(wanted, limit, true);
}

function knownPartCovers(limit: Matcher, wanted: Matcher, onlyEqual: boolean): boolean {
  const coversTool = (tool: string) =>
    wanted.tool !== undefined && (onlyEqual ? tool === wanted.tool : covers(tool, wanted.tool));
  const coversField = ([name, own]: [string, Patterns]) => {
    const isExactField = onlyEqual || EXACT_FIELDS.includes(name);
    const isCovered = (each: string) => (isExactField ? own.covering(each).includes(each) : own.covers(each));
    return wanted.fields.get(name)?.all.every(isCovered);
  };
  return (
    limit.leastRepeats <= wanted.leastRepeats &&
    (limit.tool === undefined || coversTool(limit.tool)) &&
    [...limit.fields].every(coversField)
  );
}
