import { realpathSync } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { Transform } from "node:stream";
import { type CallToolResult, PARSE_ERROR } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { parseDocument } from "../../formats/files.js";
import type { Settings } from "../../formats/settings.js";
import { diskProblem, problem } from "../../util/errors.js";
import { showAsSpelt } from "../../util/text.js";
import type { JsonObject } from "../../util/values.js";
import { callTool, refusalResult } from "./call.js";
import { createMcpServer } from "./server.js";
import { type McpTool, TOOLS } from "./tools.js";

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

/** Passes its input on, and answers each line that is not JSON. The SDK would leave its sender waiting for ever. */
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

const FILE_ARGUMENTS = { bundle: "WorkflowDocument", patch: "PatchOrList" } as const;

export function serveOverStdio(settings: Settings, readFile: (path: string) => Promise<Uint8Array>): void {
  const { limits } = settings;

  async function call(name: string, given: JsonObject): Promise<CallToolResult> {
    const tool = TOOLS[name] as McpTool;
    try {
      for (const [key, format] of Object.entries(FILE_ARGUMENTS)) {
        const path = given[key];
        if (typeof path !== "string" || !/^\s*[^\s{[`]/.test(path)) continue;
        const bytes = await readFile(insideWorkingDirectory(path));
        given[key] = (await parseDocument(format, path, bytes, limits)).value;
      }
    } catch (error) {
      return refusalResult(error, tool, given);
    }
    return callTool(tool, given, { settings });
  }
  const input = process.stdin.pipe(answeringBadLines(process.stdout));
  // Past its buffer the transport closes, so it gets room for a request that we can still refuse in words.
  const transport = new StdioServerTransport(input, process.stdout, { maxBufferSize: 2 * limits.maxBytes });
  serveStdio(() => createMcpServer({ settings, hasStore: false, takesPaths: true, call }), { transport });
}
