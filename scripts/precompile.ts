// Runs the built command on some examples, and keeps the code that V8 compiled on the way. Its output is of no use.
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { CODE_FILE, loadCommand } from "../src/cli/compiled.js";

const judging = (patch: string) =>
  `patch validate --bundle fixtures/release.bundle.json --patch fixtures/patches/release/${patch}.json`;

/** More would slow every command, since all the code that is kept is read at each start. */
const COMMAND_LINES = [judging("accepted-add-verifier"), `${judging("widened-new-tool")} --json`];

const { script, main } = loadCommand(resolve("dist"));
for (const line of COMMAND_LINES) await main(line.split(" "));
writeFileSync(`dist/${CODE_FILE}`, script.createCachedData());
process.exitCode = 0;
