// A misspelt name in the table would go unnoticed: the operation would get its verb's class, or none.

import { expect, test } from "vitest";
import { namesIn } from "../../../src/formats/n8n/table/table.js";
import file from "../../../src/formats/n8n/table/types.json" with { type: "json" };
import versions from "../../../src/formats/n8n/table/versions.json" with { type: "json" };

const entries = Object.entries(file.types).flatMap(([names, entry]) => namesIn(names).map((name) => [name, entry]));

const operationsOf = (type) =>
  versions[type].generations.flatMap(({ operations = {} }) =>
    Object.entries(operations).flatMap(([resource, names]) =>
      namesIn(names).flatMap((name) => [name, `${resource}.${name}`]),
    ),
  );

test("each type is listed once, in both files", () => {
  expect(entries.map(([name]) => name).sort()).toEqual(Object.keys(versions).sort());
});

test("each operation that an entry names is one of its types'", () => {
  const unknown = Object.entries(file.types).flatMap(([types, { kinds = {}, readsInput }]) => {
    const known = ["*", ...namesIn(types).flatMap(operationsOf)];
    const named = [...Object.values(kinds), readsInput].flatMap((names) => namesIn(names));
    return named.filter((name) => !known.includes(name)).map((name) => `${types}: ${name}`);
  });
  expect(unknown).toEqual([]);
});

test("no operation or verb has two classes", () => {
  for (const lists of [file.verbs, ...entries.map(([, { kinds = {} }]) => kinds)]) {
    const names = Object.values(lists).flatMap((each) => namesIn(each));
    expect(names).toEqual([...new Set(names)]);
  }
});

test("generations rise, up to the latest version", () => {
  for (const { generations, latest } of Object.values(versions)) {
    const starts = [...generations.map(({ from }) => from), latest];
    expect(starts).toEqual(starts.toSorted((one, other) => one - other));
  }
});
