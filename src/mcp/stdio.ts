import { realpathSync } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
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

export function serveOverStdio(settings: Settings): void {
  const { limits } = settings;
  const load: McpHost["load"] = async (format, path) =>
    (await parseDocument(format, path, readBytes(insideWorkingDirectory(path), limits), limits)).value;
  // Past its buffer the transport closes, so it gets room for a request that we can still refuse in words.
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: 2 * limits.maxBytes });
  serveStdio(() => createMcpServer({ settings, load }), { transport });
}
