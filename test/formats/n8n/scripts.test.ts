import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readScript } from "../../../src/formats/n8n/javascript/script.js";
import { problemOf } from "../../support/cases.js";
import { compare, lookup, reasons, set } from "../../support/n8n.js";
import { forAll } from "../../support/property.js";

const code = (source) => readScript(source, false);
const expression = (source) => readScript(source, true);

describe("a script", () => {
  test.each([
    "return $input.all().map(({ json }) => ({ json: { ...json, at: $now.toISO() } }));",
    "const totals = {}; for (const { json } of items) totals[json.key] = parseInt(json.n); return [{ json: totals }];",
    "const helpers = { require: 'this.helpers' }; return helpers.require; // $env",
    "await Promise.resolve($execution.id + $execution['mode']);",
    "return $item(0).$node['Config'].json;",
    "function later() { return early; } var early = 1; return later();",
  ])("is pure: %s", (source) => expect(code(source).impurity).toBeUndefined());

  test.each([
    ["helpers.httpRequest({})", "helpers"],
    ["this['hel' + 'pers']", "this"],
    ["(() => this.helpers)()", "this.helpers"],
    ["{ const helpers = 1; } helpers", "helpers"],
    ["{ function helpers() {} } helpers", "helpers"],
    ["function f(a = helpers) { var helpers; }", "helpers"],
    ["const { x = globalThis } = {}", "globalThis"],
    ["typeof process", "process"],
    ["undeclared = 1", "undeclared"],
    ["arguments.callee", "arguments"],
    ["h\\u0065lpers", "helpers"],
    ["[].map.constructor", "constructor"],
    ["[].map[`constructor`]", "constructor"],
    ["const { 'constructor': make } = () => 1", "constructor"],
    ["await import('node:fs')", "loads other code"],
    ["with ($json) {}", "with"],
    ["$execution.resumeUrl", "$execution"],
    ["const run = $execution; run.id", "$execution"],
    ["$item(0).$env.KEY", "$env"],
    ["const all = $item(0)", "$item"],
    ["$evaluateExpression('{{ 1 }}')", "$evaluateExpression"],
    ["}; helpers.httpRequest({}); {", "cannot be parsed"],
  ])("is not pure: %s", (source, why) => expect(code(source).impurity).toContain(why));

  test.each([
    ["a.b + 'c'", 'a["b"] /* one */ + "c";'],
    ["({ a })", "({\n  'a': a,\n})"],
    ["0x10 + 1.0", "(16) + 1"],
    ["$('A').item", "$(`B`).item"],
  ])("has the shape of another that is laid out otherwise: %s", (one, other) =>
    expect(code(one).shape).toBe(code(other).shape),
  );

  test.each([
    ["a.b", "a[b]"],
    ["a?.b", "a.b"],
    ["(a + b) * c", "a + b * c"],
    ["[a, , b]", "[a, b]"],
    ["const [a, , b] = c", "const [a, b] = c"],
    ["f(a, b)", "f(b, a)"],
    ["'1'", "1"],
    ["1n", "1"],
    ["/a/g", "/a/i"],
    ["t`\\x41`", "t`A`"],
    ["if (a) b; c", "if (a) { b; c }"],
    ["return a", "return\na"],
    ["a++", "++a"],
    ["({ get a() {} })", "({ a() {} })"],
  ])("has not the shape of one that runs otherwise: %s", (one, other) =>
    expect(code(one).shape).not.toBe(code(other).shape),
  );
});

describe("an expression", () => {
  test.each([
    "$json.to = 'x'",
    "((item) => item.count++)($json)",
    "delete $json.filter",
    "[$json.to] = ['x']",
    "({ a: $json.to } = { a: 1 })",
    "Object.assign($json, { to: 'x' })",
    "Object['ass' + 'ign']($json, {})",
    "$json.to.push('x')",
    "$json.to['pu' + 'sh']('x')",
  ])("that may write is not pure: %s", (source) => {
    expect(expression(source).impurity).toBe("may alter the items that it reads");
    expect(code(source).impurity).toBeUndefined();
  });

  test.each(["{ a: Object.keys($json) }", "$json.path.split('/').pop()", "$json.a === $json[$json.key]", ""])(
    "that only reads is pure: %s",
    (source) => expect(expression(source).impurity).toBeUndefined(),
  );

  test.each([
    ["$json.body?.['id'].trim()", { source: "input", path: ["body", "id"] }],
    ["$json[key].id", { source: "input", path: [] }],
    ["$input.all()[0].json.id", { source: "input", path: ["id"] }],
    ["$('A').first().json.id", { source: "node", node: "A", path: ["id"] }],
    ["$node.A.json.id", { source: "node", node: "A", path: ["id"] }],
    ["$items('A')[0].json.id", { source: "node", node: "A", path: ["id"] }],
    ["$('A').all().length", { source: "node", node: "A", path: [] }],
    ["$('A').params.url", { source: "anywhere" }],
    ["$('A' + 1).item", { source: "anywhere" }],
    ["[$][0]('A')", { source: "anywhere" }],
    ["$workflow.name", { source: "workflowName" }],
  ])("reads what it names: %s", (source, read) => expect(expression(source).reads).toMatchObject([read]));
});

describe("a script that cannot be analysed", () => {
  const judged = (jsCode) => compare(lookup, set("Parse", { jsCode }));

  test.each([
    ["brackets", `return ${"[".repeat(50_000)}${"]".repeat(50_000)};`],
    ["parentheses round nothing", `return ${"(".repeat(100_000)};`],
    ["a sum", `return ${"1 + ".repeat(20_000)}1;`],
    ["a chain of calls", `return $json${".a()".repeat(20_000)};`],
    ["blocks", `${"{".repeat(600)}${"}".repeat(600)}`],
    ["a regular expression", `/${"(".repeat(60_000)}${")".repeat(60_000)}/;`],
    ["its length", "1;".repeat(500_000)],
    ["a NUL", "\0"],
  ])("is impure, when it is beyond us by %s", (_name, source) => expect(reasons(judged(source))).toContain("code"));

  test("is refused, when there are more of them than the budget pays for", () => {
    const text = `=${Array.from({ length: 40 }, (_, index) => `{{ ${index} + '${"a".repeat(200_000)}' }}`).join("")}`;
    expect(problemOf(() => compare(lookup, set("Reply", { responseBody: text }))).code).toBe("too_large");
  });
});

describe("the part of a script that one field depends on", () => {
  const partOf = (source) => code(source).partFor("id")?.shape;
  const END = "return [{ json: { id, text } }];";

  test("leaves out what only other fields need", () => {
    const first = `const id = $json.id; let text = 'a'; if ($json.more) text += 'b'; ${END}`;
    const second = `const now = $now.setZone('UTC'); const id = $json.id; console.log(now); const text = [now].map((n) => n); ${END}`;
    expect(partOf(second)).toBe(partOf(first));
    expect(partOf(first)).toBeDefined();
  });

  test("keeps a check that throws or returns early", () => {
    const shapes = ["", "if (!text) throw new Error();", "if (!text) return [];"].map((check) =>
      partOf(`const { id, text } = $json; ${check} ${END}`),
    );
    expect(new Set(shapes).size).toBe(3);
  });

  // These scripts are our own, and are run only to see what they give.
  const STATEMENTS = [
    "id = id + 1;",
    "text = text + '!';",
    "text = id;",
    "id = text;",
    "box.n = box.n + 1;",
    "id = box.n;",
    "id = list.length;",
    "text = list.pop();",
    "text = list['pu' + 'sh'](1);",
    "text = list.map((n) => n + 1).join();",
    "[7].forEach(list['pu' + 'sh'], list);",
    "text = [1].map(() => id++).join();",
    "text = bump();",
    "function bump() { id += 10; }",
    "var alias = box;",
    "alias.n = 5;",
    "Object.assign(box, { n: 9 });",
    "[text, id] = [id, text];",
    "({ n: id } = box);",
    "for (const n of list) text += n;",
    "for (id of list);",
    "if (text.length > 2) id = 0;",
    "try { JSON.parse(text); } catch { id = -1; }",
    "if (text.length > 3) return [{ json: { id: 'early' } }];",
    "delete box.n;",
  ];
  const ENDS = [
    END,
    "return [{ json: { text: list.pop(), id: list.length } }];",
    "return { json: { id, ...box, text } };",
    "return [{ json: { text: (id = 3), id } }];",
  ];
  const START = "let id = 1; let text = 'a'; const box = { n: 1 }; const list = [1, 2];";
  const lines = fc.array(fc.constantFrom(...STATEMENTS), { maxLength: 4 });

  function idOf(source) {
    try {
      return JSON.stringify([new Function(source)()].flat()[0].json.id) ?? "none";
    } catch {
      return undefined;
    }
  }

  test("is the same only for scripts that give the same", () => {
    let agreed = 0;
    forAll(
      fc.tuple(lines, lines, lines, fc.constantFrom(...ENDS), fc.constantFrom(...ENDS)),
      20_000,
      ([head, more, tail, end, otherEnd]) => {
        const one = [START, ...head, ...tail, end].join("\n");
        for (const other of [
          [START, ...head, ...more.slice(0, 2), ...tail, end].join("\n"),
          [START, ...head, ...tail, otherEnd].join("\n"),
        ]) {
          const [was, is] = [idOf(one), idOf(other)];
          if (one === other || !was || !is || !code(one).partFor || !code(other).partFor) continue;
          if (partOf(one) === undefined || partOf(one) !== partOf(other)) continue;
          agreed++;
          expect(is, `${one}\n\n${other}`).toBe(was);
        }
      },
    );
    expect(agreed).toBeGreaterThan(5);
  });
});
