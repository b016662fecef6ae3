import { Patterns } from "../../../graph/patterns.js";
import { canonical } from "../../../util/json/canonical.js";
import { isObject, type JsonObject, omit, type Path } from "../../../util/values.js";

/** The keys that set terms for a tool without granting it. */
export const TERM_KEYS = ["auth_level", "composes", "effect"];

interface ToolPolicyEntry {
  /** An unreadable entry, such as `"denied"` or `{"max_calls": 3}`, may mean a grant or a denial. */
  stance: "denial" | "terms" | "grant" | "unreadable";
  /** What makes a grant not plain, or an entry unreadable, as canonical JSON. */
  extras?: string;
  value: unknown;
}

export const toolPolicyPath = (tool: string): Path => ["policy", "tool_policy", tool];

function entryOf(value: unknown): ToolPolicyEntry {
  if (value === false || value === "deny") return { stance: "denial", value };
  if (value === true || value === "allow") return { stance: "grant", value };
  if (!isObject(value)) return { stance: "unreadable", extras: canonical(value), value };
  if (value.allowed === false || value.enabled === false) return { stance: "denial", value };
  const keys = Object.keys(value);
  if (keys.length > 0 && keys.every((key) => TERM_KEYS.includes(key))) return { stance: "terms", value };
  const granting = ["allowed", "enabled"].filter((key) => value[key] === true);
  const extras = canonical(omit(value, ...TERM_KEYS, ...granting));
  return { stance: granting.length > 0 ? "grant" : "unreadable", extras: extras === "{}" ? undefined : extras, value };
}

/** The bundle's `policy.tool_policy`. Its keys are patterns, like tool names anywhere. */
export class ToolPolicy {
  static readonly NONE = new ToolPolicy({});

  static of(policy: JsonObject | undefined): ToolPolicy {
    return policy ? new ToolPolicy(policy) : ToolPolicy.NONE;
  }

  readonly entries: ReadonlyMap<string, ToolPolicyEntry>;
  readonly denials: Patterns;
  readonly grants: Patterns;
  readonly unreadable: Patterns;
  /** Every key that is not a denial. */
  readonly named: Patterns;

  private constructor(policy: JsonObject) {
    const entries = Object.entries(policy).map(([tool, value]) => [tool, entryOf(value)] as const);
    const keysOf = (...stances: string[]) =>
      new Patterns(entries.filter(([, { stance }]) => stances.includes(stance)).map(([tool]) => tool));
    this.entries = new Map(entries);
    this.denials = keysOf("denial");
    this.grants = keysOf("grant");
    this.unreadable = keysOf("unreadable");
    this.named = keysOf("grant", "terms", "unreadable");
  }

  isGranted(tool: string): boolean {
    return this.grants.covers(tool) && !this.denials.covers(tool) && !this.unreadable.covers(tool);
  }

  /** What the entries under these keys give for one term. */
  termValues(keys: readonly string[], term: string): unknown[] {
    const values = keys.map((key) => this.entries.get(key)?.value);
    return values.flatMap((value) => (isObject(value) && value[term] != null ? [value[term]] : []));
  }
}
