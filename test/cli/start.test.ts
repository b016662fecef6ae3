import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CODE_FILE } from "../../src/cli/compiled.js";
import { ROOT } from "../support/processes.js";

const JUDGE = "patch validate --bundle release.bundle.json --patch patches/release/widened-new-tool.json --json";

function judgedBy(...nodeArgs) {
  const options = { cwd: join(ROOT, "fixtures"), encoding: "utf8" } as const;
  const { status, stdout, stderr } = spawnSync(process.execPath, [...nodeArgs, ...JUDGE.split(" ")], options);
  return { status, stdout, stderr };
}

function copyOfBuild() {
  const folder = mkdtempSync(join(tmpdir(), "patchgate-build-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of ["cli.cjs", "command.cjs"]) cpSync(join(ROOT, "dist", name), join(folder, name));
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  return folder;
}

test("the command is the same with its compiled code, without it, and with code that V8 refuses", () => {
  const usual = judgedBy(join(ROOT, "dist", "cli.cjs"));
  expect(usual).toMatchObject({ status: 1, stdout: expect.stringContaining('"verdict":"widened"'), stderr: "" });
  expect(judgedBy(join(ROOT, "dist", "cli.js"))).toEqual(usual);
  const folder = copyOfBuild();
  expect(judgedBy(join(folder, "cli.cjs"))).toEqual(usual);
  writeFileSync(join(folder, CODE_FILE), "made by another V8");
  expect(judgedBy(join(folder, "cli.cjs"))).toEqual(usual);
});

test("V8 takes the code that the build compiled", () => {
  const probe = `const vm = require("node:vm");
    vm.Script = class extends vm.Script {
      runInThisContext() {
        console.error(this.cachedDataRejected);
        return super.runInThisContext();
      }
    };`;
  const folder = copyOfBuild();
  writeFileSync(join(folder, "probe.cjs"), probe);
  expect(judgedBy("--require", join(folder, "probe.cjs"), join(ROOT, "dist", "cli.cjs")).stderr).toBe("false\n");
});
