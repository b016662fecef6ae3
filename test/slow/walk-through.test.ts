import { execFile, spawnSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { CLI, cleanEnv, ROOT, scratch, startService } from "../support/processes.js";

const hasTools = ["curl", "jq"].every((program) => spawnSync(program, ["--version"]).status === 0);

test.skipIf(!hasTools)("the walk from curl to a receipt prints what its page says", async () => {
  const [, script] = /```sh\n(.*?)```/s.exec(readFileSync("docs/proposals.md", "utf8"));
  const { folder, path } = scratch();
  symlinkSync(join(ROOT, "fixtures"), path("fixtures"));
  const service = await startService(["--store", path(".patchgate")]);
  onTestFinished(service.kill);
  const commands = `set -e; patchgate() { "${process.execPath}" "${CLI}" "$@"; }\n${script.replaceAll("localhost:8787", service.url)}`;
  const { stdout } = await promisify(execFile)("bash", ["-c", commands], { cwd: folder, env: cleanEnv() });
  const promised = [...script.matchAll(/^# → (.*)$/gm)].map(([, line]) => line);
  expect(promised).toHaveLength(6);
  expect(stdout.split("\n").filter((line) => promised.includes(line))).toEqual(promised);
});
