import { expect, test } from "vitest";
import { importBundle } from "../../src/index.js";
import { linesInToml } from "../../src/util/toml.js";
import { problemOf } from "../support/cases.js";

const TOML = `prompt = """
[budgets]
steps = 1
"""
llm.model = "m"

[budgets] # [pricing]
"steps" = 9

[[mcp]]
name = "one"

[[mcp]]
confirm = [
  "a",
  { tool = "b" },
]

[mcp.env]
KEY = "x"
`;

test.each([
  ["budgets.steps", 8],
  ["budgets.gone", 7],
  ["llm", 5],
  ["llm.model", 5],
  ["mcp[1]", 13],
  ["mcp[0].confirm", 10],
  ["mcp[1].confirm[1].tool", 16],
  ["mcp[1].env.KEY", 20],
  ["pricing", 1],
  [".", 1],
])("the key %s is on line %i, with either line end", (key, line) => {
  expect([TOML, TOML.replaceAll("\n", "\r\n")].flatMap((text) => linesInToml(text, [key]))).toEqual([line, line]);
});

test("an integer too large for any number is refused", () => {
  const files = { "agent.toml": `model = "m"\nseed = ${"9".repeat(400)}` };
  expect(problemOf(() => importBundle({ runtime: "salvor", files })).detail).toContain("too large");
});

test.each([
  ['```toml\nmodel = "m"\n```', "between the two ``` lines"],
  ['name = "a"\r\nmodel\u00a0= "m"', "no-break space"],
  ['name = "a"\rmodel = "m"\r', "LF or CRLF"],
  ['name = "a"\r\nmodel = \r\n', "Fix the TOML"],
])("the cause of a fault in %j is named", (text, hint) => {
  const { errors } = problemOf(() => importBundle({ runtime: "salvor", files: { "agent.toml": text } }));
  expect(errors).toMatchObject([{ hint: expect.stringContaining(hint) }]);
});
