#!/usr/bin/env node
import { EXIT } from "./output.js";
import { runCommand } from "./program.js";
import { hasReaderLeft } from "./streams.js";

// For what the parser of flags writes itself, and for an error's own message, which has nowhere else to go.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (!hasReaderLeft(error)) process.exitCode = EXIT.unchecked;
  });
}

void runCommand(process.argv.slice(2));
