import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Script } from "node:vm";

// Compiling the command took half of its time, and Node 20 keeps no compiled code between runs. So the build does.

/** V8's code is good only for the Node that made it. With any other, the command is compiled as usual. */
export const CODE_FILE = `command.${process.version}-${process.platform}-${process.arch}.cache`;

interface CompiledCommand {
  script: Script;
  main: typeof import("./main.js").main;
}

/** Loads `command.cjs`, which is `main.ts` with all that it imports, from the build's folder. */
export function loadCommand(folder: string): CompiledCommand {
  const filename = join(folder, "command.cjs");
  const codeFile = join(folder, CODE_FILE);
  const script = new Script(`(module, require, __filename) => {${readFileSync(filename)}\n}`, {
    filename,
    cachedData: existsSync(codeFile) ? readFileSync(codeFile) : undefined,
  });
  const loaded = { exports: {} as Pick<CompiledCommand, "main"> };
  script.runInThisContext()(loaded, createRequire(filename), filename);
  return { script, main: loaded.exports.main };
}
