import { spawn, spawnSync } from "node:child_process";
import { on } from "node:events";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { asShown, read } from "../support/docs.js";
import { CLI, cleanEnv, ROOT, scratch } from "../support/processes.js";

// Each `sh` block of these pages runs as it is printed, and must print the `text` block after it, or else nothing.

const hasTools = ["bash", "curl", "jq"].every((program) => spawnSync(program, ["--version"]).status === 0);
if (!hasTools) console.warn("The docs' commands are not tested, since they need bash, curl and jq.");

const stepsOf = (page) =>
  [...read(page).matchAll(/^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?/gms)].map(([, commands, shown = ""]) => ({
    commands,
    shown,
  }));

/** One terminal, in a folder that has these parts of a built clone, with `patchgate` on its path. */
function terminal(partsOfClone) {
  const home = scratch({ "service.log": "" });
  for (const folder of ["bin", "work"]) mkdirSync(home.path(folder));
  symlinkSync(CLI, home.path("bin/patchgate"));
  for (const part of partsOfClone) symlinkSync(join(ROOT, part), home.path(`work/${part}`));
  const env = cleanEnv({ PATH: `${home.path("bin")}:${process.env.PATH}`, PATCHGATE_PORT: "0" });
  const shell = spawn("bash", { cwd: home.path("work"), env, detached: true });
  onTestFinished(() => void process.kill(-shell.pid, "SIGKILL"));

  async function type(commands) {
    home.write({ "typed.sh": commands });
    const chunks = on(shell.stdout, "data", { close: ["end"] });
    shell.stdin.write(`source "${home.path("typed.sh")}" </dev/null 2>&1; printf '\\0'\n`);
    let output = "";
    for await (const [chunk] of chunks) {
      output += chunk;
      if (output.endsWith("\0")) break;
    }
    return output.slice(0, -1);
  }

  /** Starts a service, as in a second terminal, and gives its address. */
  async function serve(command) {
    await type(`{\n${command}} >"${home.path("service.log")}" 2>&1 &`);
    const log = () => readFileSync(home.path("service.log"), "utf8");
    await expect.poll(log).toContain("listening on");
    const [, address] = /listening on http:\/\/([\d.:]+)/.exec(log());
    await type(`export PATCHGATE_URL=http://${address}`);
    return address;
  }

  shell.stdout.setEncoding("utf8");
  return { type, serve };
}

async function follow(steps, partsOfClone = []) {
  const { type, serve } = terminal(partsOfClone);
  let address = "127.0.0.1:8787";
  for (const { commands, shown } of steps) {
    if (/^(npm start|patchgate serve)\b/.test(commands)) {
      address = await serve(commands);
      continue;
    }
    const output = await type(commands.replaceAll("localhost:8787", address));
    expect(output.replaceAll(address, "127.0.0.1:8787"), commands).toMatch(asShown(shown));
  }
  expect(steps.filter(({ shown }) => shown).length).toBeGreaterThan(1);
}

describe.skipIf(!hasTools)("the commands print what the page says", () => {
  test.each(["docs/agents.md", "docs/auditors.md"])("in the README, and in %s, which goes on from it", async (page) => {
    const [start, runTests, ...rest] = stepsOf("README.md");
    // Both of those have been done, if this runs.
    expect([start.commands, runTests.commands]).toEqual(["npm ci && npm start\n", "npm ci && npm test\n"]);
    const steps = [{ commands: start.commands.replace("npm ci && ", "") }, ...rest, ...stepsOf(page)];
    await follow(steps, ["package.json", "node_modules", "dist", "examples"]);
  });

  test("in docs/operators.md, from an empty folder", () => follow(stepsOf("docs/operators.md")));
});
