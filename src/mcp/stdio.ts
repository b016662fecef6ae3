import { realpathSync } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { Transform } from "node:stream";
import { PARSE_ERROR } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { diskProblem, readBytes } from "../files/disk.js";
import { parseDocument } from "../files/document.js";
import type { Settings } from "../report/settings.js";
import { problem } from "../support/problem.js";
import { showAsSpelt } from "../support/words.js";
import type { McpHost } from "./call.js";
import { createMcpServer } from "./server.js";

/** The file's real path. Neither `..` nor a link may lead out of the working directory. */
function insideWorkingDirectory(path: string): string {
  const root = realpathSync(process.cwd());
  const mustBeInside = (target: string) => {
    const fromRoot = relative(root, target);
    if (fromRoot.split(sep)[0] !== ".." && !isAbsolute(fromRoot)) return target;
    throw problem("forbidden", `${showAsSpelt(path)} is outside the working directory. Send the object itself.`);
  };
  const named = mustBeInside(resolve(root, path));
  let real: string;
  try {
    real = realpathSync(named);
  } catch (error) {
    throw diskProblem("read", path, error);
  }
  return mustBeInside(real);
}

/** Passes its input on, and answers each line that is not JSON. The SDK skips one, and its sender would wait for ever. */
function answeringBadLines(output: NodeJS.WritableStream): Transform {
  let unfinished = "";
  function check(line: string) {
    try {
      if (line.trim()) JSON.parse(line);
    } catch {
      const error = { code: PARSE_ERROR, message: "The line is not JSON." };
      output.write(`${JSON.stringify({ jsonrpc: "2.0", id: null, error })}\n`);
    }
  }
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      // A character may be split between chunks, and none beyond ASCII bears on JSON's syntax.
      const [first, ...others] = chunk.toString("latin1").split("\n");
      const lines = [unfinished + first, ...others];
      unfinished = lines.pop() ?? "";
      lines.forEach(check);
      done(null, chunk);
    },
  });
}

export function serveOverStdio(settings: Settings): void {
  const { limits } = settings;
  const load: McpHost["load"] = async (format, path) =>
    (await parseDocument(format, path, readBytes(insideWorkingDirectory(path), limits), limits)).value;
  const input = process.stdin.pipe(answeringBadLines(process.stdout));
  // Past its buffer the transport closes, so it gets room for a request that we can still refuse in words.
  const transport = new StdioServerTransport(input, process.stdout, { maxBufferSize: 2 * limits.maxBytes });
  serveStdio(() => createMcpServer({ settings, load }), { transport });
}
