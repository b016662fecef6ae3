import { EXIT } from "./output.js";
import { runCommand } from "./program.js";
import { hasReaderLeft } from "./streams.js";

export function main(args: readonly string[]): Promise<void> {
  // For what the parser of flags writes itself, and for an error's own message, which has nowhere else to go.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error) => {
      if (!hasReaderLeft(error)) process.exitCode = EXIT.unchecked;
    });
  }
  return runCommand(args);
}
