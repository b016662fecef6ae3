// Checks the table of n8n's node types against an n8n that you have installed, which is no dependency of ours.
//
//   npm run build && npx tsx scripts/n8n-versions.ts NODE_MODULES [--write]
//
// It lists the types whose versions, operations or defaults differ, and `--write` takes n8n's. It also lists every
// operation that we class as a read, since a write among those is the mistake that matters.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  type Generation,
  namesIn,
  type TypeEntry,
  type TypesFile,
  typeNamed,
  type Versions,
} from "../src/formats/n8n/table/table.js";
import { isObject } from "../src/util/values.js";

type Conditions = Record<string, unknown[]>;

interface Property {
  name: string;
  type: string;
  default: unknown;
  options?: { value?: string }[];
  displayOptions?: { show?: Conditions; hide?: Conditions };
}

interface Description {
  name: string;
  version: number | number[];
  properties: Property[];
}

type Values = Record<string, unknown>;

const TABLE = "src/formats/n8n/table";
/** A longer default may be someone's writing, and is not copied. */
const LONGEST_DEFAULT = 30;

const readJson = <T>(...path: string[]): T => JSON.parse(readFileSync(join(...path), "utf8"));

function meets(condition: unknown, value: unknown): boolean {
  if (!isObject(condition)) return condition === value;
  const [[test, bound]] = Object.entries(condition._cnd as object) as [[string, number & { from: number; to: number }]];
  const is = value as number;
  const tests: Record<string, boolean> = {
    eq: is === bound,
    not: is !== bound,
    gt: is > bound,
    gte: is >= bound,
    lt: is < bound,
    lte: is <= bound,
    between: is >= bound.from && is <= bound.to,
  };
  return tests[test] ?? true;
}

/** Whether the editor may show a property, given some of the node's values. */
function mayShow({ displayOptions: { show = {}, hide = {} } = {} }: Property, values: Values): boolean {
  const known = (conditions: Conditions) =>
    Object.entries(conditions).flatMap(([key, any]) => {
      const name = key.replace(/^\//, "");
      return name in values ? any.some((condition) => meets(condition, values[name])) : [];
    });
  return known(show).every(Boolean) && !known(hide).some(Boolean);
}

function choicesOf(properties: Property[], name: string | undefined, values: Values): string[] {
  const shown = properties.filter((each) => each.name === name && mayShow(each, values));
  const choices = shown.flatMap((each) => [each.default, ...(each.options ?? []).map(({ value }) => value)]);
  return [...new Set(choices.filter(Boolean).map(String))];
}

const selectorOf = ({ selector, kind }: TypeEntry) => selector ?? (kind ? undefined : "operation");

function operationsOf({ properties }: Description, version: number, entry: TypeEntry): Generation["operations"] {
  const [authentication] = choicesOf(properties, "authentication", { "@version": version });
  const values = { "@version": version, ...(authentication && { authentication }) };
  const resources = selectorOf(entry) === "operation" ? choicesOf(properties, "resource", values) : [];
  const operations = (resources.length > 0 ? resources : [""]).map((resource) => [
    resource,
    choicesOf(properties, selectorOf(entry), { ...values, ...(resource && { resource }) }).join(" "),
  ]);
  return operations.some(([, names]) => names) ? Object.fromEntries(operations) : undefined;
}

/** Undefined for an empty default, and null for one that is not kept. */
function defaultOf({ type, default: written }: Property): unknown {
  const value = type === "resourceLocator" && isObject(written) ? written.value : written;
  if (value == null || ["false", '""', "{}", "[]"].includes(JSON.stringify(value))) return undefined;
  return typeof value === "object" || String(value).length > LONGEST_DEFAULT ? null : value;
}

const agreed = (values: unknown[]) => (new Set(values).size === 1 ? values[0] : null);

function defaultsOf({ properties }: Description, versions: number[], { operations }: Generation, entry: TypeEntry) {
  const selector = selectorOf(entry) ?? "";
  const cases = Object.entries(operations ?? { "": "-" }).flatMap(([resource, names]) =>
    namesIn(names).map((operation) => ({
      key: resource ? `${resource}.${operation}` : operation,
      values: { ...(resource && { resource }), [selector]: operation },
    })),
  );
  const defaults: Values = {};
  for (const name of new Set(properties.map((each) => each.name))) {
    if (operations && (name === selector || name === "resource")) continue;
    const namesakes = properties.filter((each) => each.name === name && !["notice", "callout"].includes(each.type));
    const byCase = cases.flatMap(({ key, values }) => {
      const shown = namesakes.filter((each) => versions.some((at) => mayShow(each, { ...values, "@version": at })));
      return shown.length > 0 ? [[key, agreed(shown.map(defaultOf))] as const] : [];
    });
    const [only, ...others] = new Set(byCase.map(([, value]) => value));
    if (others.length === 0) defaults[name] = only;
    else for (const [key, value] of byCase) defaults[`${name}@${key}`] = value;
  }
  const kept = Object.entries(defaults).filter(([, value]) => value !== undefined);
  return kept.length > 0 ? { defaults: Object.fromEntries(kept) } : {};
}

function versionsOf(descriptions: Description[], entry: TypeEntry): Versions {
  const all = descriptions
    .flatMap((description) => [description.version].flat().map((version) => ({ description, version })))
    .sort((one, other) => one.version - other.version);
  const groups: { description: Description; versions: number[]; generation: Generation }[] = [];
  for (const { description, version } of all) {
    const operations = operationsOf(description, version, entry);
    const last = groups.at(-1);
    const isSame = last?.description === description && isDeepStrictEqual(last.generation.operations, operations);
    if (isSame) last.versions.push(version);
    else
      groups.push({
        description,
        versions: [version],
        generation: { from: version, ...(operations && { operations }) },
      });
  }
  return {
    latest: all.at(-1)?.version ?? 0,
    generations: groups.map(({ description, versions, generation }) => ({
      ...generation,
      ...defaultsOf(description, versions, generation, entry),
    })),
  };
}

function readsOf(name: string, { generations }: Versions): string[] {
  const reads = generations.flatMap(({ operations = {} }) =>
    Object.entries(operations).flatMap(([resource, names]) =>
      namesIn(names)
        .filter((operation) => typeNamed(name)?.kindOf(resource, operation) === "read")
        .map((operation) => (resource ? `${resource}.${operation}` : operation)),
    ),
  );
  return [...new Set(reads)];
}

const [modules, flag] = process.argv.slice(2);
if (!modules) throw new Error("Name the node_modules folder of an n8n.");

const published = (name: string) => readJson<Description[]>(modules, name, "dist/types/nodes.json");
const descriptions = [
  ...published("n8n-nodes-base"),
  ...published("@n8n/n8n-nodes-langchain").map((each) => ({ ...each, name: `ai.${each.name}` })),
];
const ours = readJson<Record<string, Versions>>(TABLE, "versions.json");
const theirs = Object.entries(readJson<TypesFile>(TABLE, "types.json").types)
  .flatMap(([names, entry]) => namesIn(names).map((name) => ({ name, entry })))
  .map(({ name, entry }) => {
    const own = descriptions.filter((each) => each.name === name);
    return { name, versions: versionsOf(own, entry) };
  })
  .sort((one, other) => (one.name < other.name ? -1 : 1));

for (const { name, versions } of theirs) {
  const reads = readsOf(name, versions);
  if (reads.length > 0) console.log(`${name} only reads with: ${reads.join(" ")}`);
}
const differing = theirs.filter(({ name, versions }) => !isDeepStrictEqual(versions, ours[name]));
console.log(`${differing.length} of ${theirs.length} types differ. ${differing.map(({ name }) => name).join(" ")}`);

if (flag === "--write") {
  const lines = theirs.map(({ name, versions }) => `  ${JSON.stringify(name)}: ${JSON.stringify(versions)}`);
  writeFileSync(join(TABLE, "versions.json"), `{\n${lines.join(",\n")}\n}\n`);
} else if (differing.length > 0) process.exitCode = 1;
