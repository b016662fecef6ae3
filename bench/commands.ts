import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { interleaved, printTable } from "./measure.js";
import { times } from "./workload.js";

export const CLI = resolve("dist/cli.cjs");

const node = (args: string[], cwd?: string) => () => {
  const { status, stderr } = spawnSync(process.execPath, args, { cwd });
  if (status !== 0) throw new Error(String(stderr));
};

function repository(bundles: number, changed: number): string {
  const folder = mkdtempSync(join(tmpdir(), "patchgate-bench-"));
  const text = readFileSync("fixtures/release.bundle.json", "utf8");
  const write = (index: number, prompt: string) =>
    writeFileSync(
      join(folder, `${index}.bundle.json`),
      text.replace('"release"', `"release-${index}"`).replace("Read the issue", prompt),
    );
  times(bundles, (index) => write(index, "Read the issue"));
  for (const command of [
    "init -qb main",
    "add -A",
    "-c user.name=bench -c user.email=bench@example.com commit -qm base",
  ]) {
    execFileSync("git", command.split(" "), { cwd: folder });
  }
  times(changed, (index) => write(index, "Read the report"));
  return folder;
}

export function commands(): void {
  const folders = [repository(1, 1), repository(200, 5)];
  const validate =
    "patch validate --bundle fixtures/release.bundle.json --patch fixtures/patches/release/accepted-add-verifier.json";
  const jobs = [
    node(["-e", "0"]),
    node([CLI, ...validate.split(" ")]),
    ...folders.map((folder) => node([CLI, "check", "--base", "main"], folder)),
  ];
  const [bare = 0, patch = 0, one = 0, many = 0] = interleaved(jobs, { rounds: 31, roundMs: 0 });
  for (const folder of folders) rmSync(folder, { recursive: true });
  printTable(
    "Commands",
    ["Command", "ms", "Against", "ms", "Times"],
    [
      ["`patch validate`, small files", patch, "`node -e 0`", bare, patch / bare],
      ["`check`, 200 bundles with 5 changed", many, "`check`, one bundle", one, many / one],
    ],
  );
}
