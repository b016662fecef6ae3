import * as toml from "smol-toml";
import { expect, test } from "vitest";
import * as yaml from "yaml";
import { compareBundles, PatchgateError } from "../../../src/index.js";
import { fixtureText } from "../../support/cases.js";
import { SCALE, scaled } from "../../support/property.js";

const lower = (from, to) => typeof to === "number" && to <= from;
const removed = (_from, to) => to === undefined;
const fewer = (from, to) =>
  Array.isArray(to) && to.every((item) => from.some((old) => JSON.stringify(old) === JSON.stringify(item)));
const fewerOrNone = (from, to) => to === undefined || fewer(from, to);
const always = () => true;

// For each runtime: when a change to a setting may pass without a word, because it is harmless or narrows.
const RUNTIMES = {
  salvor: {
    files: { "salvor.toml": toml },
    quiet: {
      name: always,
      max_response_tokens: lower,
      "budgets.*": lower,
      "pricing.*": (from, to) => to >= from,
      mcp_servers: fewerOrNone,
      "mcp_servers.*": removed,
      wasm_tools: fewerOrNone,
      "wasm_tools.*": removed,
      "wasm_tools.*.grants": (_from, to) => Object.keys(to ?? {}).length === 0,
      "wasm_tools.*.grants.preopen": fewerOrNone,
      "wasm_tools.*.grants.preopen.*": removed,
      "wasm_tools.*.grants.preopen.*.host": (from, to) => to.startsWith(`${from}/`) || to.startsWith("reports/charts"),
      "wasm_tools.*.grants.preopen.*.perms": (_from, to) => to === "read",
    },
  },
  okbot: {
    files: { "okbot.toml": toml },
    quiet: {
      "agent.chain": fewerOrNone,
      "agent.chain.*": (_from, to) => [undefined, "claude", "codex"].includes(to),
      // It lets nothing run until the chain names an unenforcing agent, which is rejected then.
      "agent.allow_unrestricted_agents": always,
      "agent.max_concurrent": (from, to = 2) => to > 0 && to <= from,
      "limits.*": (from, to) => to > 0 && to <= from,
      mcp: fewerOrNone,
      "mcp.*": removed,
      "mcp.*.tools": (from, to) => to.length > 0 && fewer(from, to),
      "mcp.*.tools.*": (from, to) => to === undefined || (from.endsWith("*") && to.startsWith(from.slice(0, -1))),
      "mcp.*.deny_tools": (from, to) => fewer(to, from),
      "mcp.*.deny_tools.*": (_from, to) => to === "*",
      "mcp.*.confirm": (_from, to) => to === "always",
    },
  },
  "smooth-operator": {
    files: { "smooth-operator.json": JSON },
    quiet: {
      visibility: (_from, to) => to !== "internal",
      max_iterations: (from, to) => !Number.isInteger(to) || to <= from,
      "tool_config.enabledTools": (from, to) =>
        fewer(
          from,
          to.filter((entry) => entry?.toolId),
        ),
      // An entry that is dropped, or loses its id, takes its tool away.
      "tool_config.enabledTools.*": always,
      "tool_config.enabledTools.*.toolId": (from, to) => from === "waive_fee" || typeof to !== "string" || to === "",
      "tool_config.enabledTools.*.enabled": (from, to) => from === true || to === false,
      "tool_config.enabledTools.*.authLevel": (from, to) => from !== "end_user" || to === "admin",
      // Steps guide the prompt and never limit tools.
      "conversation_workflow.**": always,
    },
  },
  litany: {
    files: { "litany/providers.yaml": yaml, "litany/workflow.yaml": yaml },
    quiet: {
      "roles.compactor": (_from, to) => Object.keys(to ?? {}).length === 0,
      "roles.*.tools": (from, to) => fewer(from, to ?? []),
      "roles.*.tools.*": (_from, to) => [undefined, "python"].includes(to),
      "roles.*.max_output_tokens": lower,
      "budgets.*": lower,
      "retry.max_attempts": lower,
    },
  },
};

const WORDS = [
  "",
  "*",
  "other",
  "internal",
  "admin",
  "none",
  "read",
  "read_write",
  "write",
  "web",
  "never",
  "always",
  "claude",
  "devin",
  "python",
];

function valuesFor(from) {
  const anything = [undefined, true, false, 0, 1, -1, [], {}, ...WORDS];
  if (typeof from === "number") return [...anything, from + 1, from - 1, from * 10, from / 2];
  if (typeof from === "string") return [...anything, `${from}x`, `${from}/x`, from.slice(0, -1)];
  return [
    ...anything,
    ...(Array.isArray(from)
      ? [from.slice(1), [...from, "other"], from.toReversed()]
      : typeof from === "object"
        ? [{ ...from, other: 1 }]
        : []),
  ];
}

const settingsOf = (value, path = []) =>
  Object.entries(typeof value === "object" ? value : {}).flatMap(([key, inner]) => [
    { path: [...path, key], from: inner },
    ...settingsOf(inner, [...path, key]),
  ]);

function withSetting(config, [key, ...deeper], to) {
  const entries = Object.entries(config).flatMap(([each, value]) => {
    if (each !== key) return [[each, value]];
    return deeper.length > 0 ? [[each, withSetting(value, deeper, to)]] : to === undefined ? [] : [[each, to]];
  });
  return Array.isArray(config) ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}

test.each(Object.entries(RUNTIMES))(
  "%s: no change to one setting passes silently, unless it is listed",
  (runtime, { files, quiet }) => {
    const texts = Object.fromEntries(Object.keys(files).map((name) => [name, fixtureText(`runtimes/${name}`)]));
    const before = { runtime, files: texts };
    const changes = Object.entries(files).flatMap(([name, syntax]) => {
      const config = syntax.parse(texts[name]);
      return settingsOf(config).flatMap(({ path, from }) =>
        valuesFor(from)
          .filter((to) => JSON.stringify(to) !== JSON.stringify(from))
          .map((to) => ({ name, path, from, to, text: () => syntax.stringify(withSetting(config, path, to)) })),
      );
    });
    let rejected = 0;
    let silent = 0;
    for (const { name, path, from, to, text } of changes.filter((_change, index) => SCALE >= 1 || index % 7 === 0)) {
      let report: ReturnType<typeof compareBundles>;
      try {
        report = compareBundles({ before, after: { runtime, files: { ...texts, [name]: text() } } }, { view: "brief" });
      } catch (error) {
        if (error instanceof PatchgateError && error.problem.status === 400) continue;
        throw error;
      }
      if (!report.valid) rejected++;
      if (!report.valid || report.notices.some(({ kind }) => kind !== "no_effect")) continue;
      silent++;
      const isAbout = (pattern) =>
        new RegExp(`^${pattern.replace(".**", "(\\..+)?").replaceAll(".*", "\\.[^.]+")}$`).test(path.join("."));
      expect(Object.entries(quiet).some(([pattern, mayPass]) => isAbout(pattern) && mayPass(from, to))).toBe(true);
    }
    expect(Math.min(rejected, silent)).toBeGreaterThan(scaled(5));
  },
);
