import { execSync } from "node:child_process";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { asShown, blocks, pagesIn, read } from "../support/docs.js";
import { CLI, cleanEnv, startService } from "../support/processes.js";

describe("a transcript is real", () => {
  let service: Awaited<ReturnType<typeof startService>>;
  beforeAll(async () => {
    service = await startService();
  });
  afterAll(() => service.kill());

  async function outputOf(command) {
    const [, path, file] = /^curl -s 'localhost:8787(.*)' -d @(.*)$/.exec(command) ?? [];
    if (path) return (await fetch(service.url + path, { method: "POST", body: read(file) })).text();
    const script = `patchgate() { "${process.execPath}" "${CLI}" "$@"; }; ${command} 2>&1 || true`;
    return execSync(script, { encoding: "utf8", env: cleanEnv() });
  }

  test.each(pagesIn().flatMap((page) => blocks(page, "console").map((text) => [page, text])))(
    "in %s",
    async (_, text) => {
      const [, command, shown] = /^\$ (.*?)\n(.*)$/s.exec(text);
      expect(`${(await outputOf(command)).trimEnd()}\n`).toMatch(asShown(shown));
    },
  );
});
