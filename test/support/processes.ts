import { execFile, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import { runCommand } from "../../src/cli/main.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(ROOT, "dist", "cli.cjs");
export const fixturePath = (name) => join(ROOT, "fixtures", name);

/** Without what the surrounding CI or the developer's own git config would add, or certificates to load at each start. */
export const cleanEnv = (more = {}) => ({
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(PATCHGATE_|GITHUB_|GITLAB_|CI$|CI_|GIT_|NO_COLOR|NODE_EXTRA_CA_CERTS)/.test(name),
    ),
  ),
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  ...more,
});

/** Runs the built command in plain Node. */
export function patchgate(args, { env, ...options } = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], {
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    env: cleanEnv(env),
    ...options,
  });
  return { status, stdout, stderr, json: () => JSON.parse(stdout) };
}

/** Starts Node for the rest of a test. `said` grows as it runs. */
export function startNode(args, { env, cwd }) {
  const child = spawn(process.execPath, args, { cwd, env: cleanEnv(env), stdio: ["ignore", "pipe", "pipe"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const said = { stdout: "", stderr: "" };
  for (const name of Object.keys(said)) {
    child[name].setEncoding("utf8").on("data", (text) => {
      said[name] += text;
    });
  }
  return { child, said, ended: once(child, "close").then(([status]) => ({ status, ...said })) };
}

/** Runs a TypeScript program of the project's, as `npx tsx` does. */
export function runScript(file, args, env) {
  return new Promise((resolve) => {
    const options = { cwd: ROOT, env: cleanEnv(env) };
    execFile(process.execPath, ["--import", "tsx", file, ...args], options, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

/** Runs the command in this process, which spares starting Node. It has no standard input, and no signals. */
async function patchgateInProcess(args, { cwd, env }) {
  const outer = { cwd: process.cwd(), env: process.env };
  const output = { stdout: "", stderr: "" };
  const spies = Object.keys(output).map((name) =>
    vi.spyOn(process[name], "write").mockImplementation((content, done) => {
      output[name] += Buffer.from(content);
      done?.();
      return true;
    }),
  );
  process.chdir(cwd);
  process.env = cleanEnv(env);
  try {
    await runCommand(args);
    return { status: process.exitCode ?? 0, ...output, json: () => JSON.parse(output.stdout) };
  } finally {
    process.exitCode = undefined;
    process.env = outer.env;
    process.chdir(outer.cwd);
    for (const spy of spies) spy.mockRestore();
  }
}

/** A folder that lasts for one test. */
export function scratch(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "patchgate-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const path = (name) => join(folder, name);
  const write = (more) => {
    for (const [name, content] of Object.entries(more)) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(
        path(name),
        typeof content === "string" || content instanceof Uint8Array
          ? content
          : `${JSON.stringify(content, null, 2)}\n`,
      );
    }
  };
  write(files);
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
      cwd: folder,
      env: cleanEnv(),
      encoding: "utf8",
      stdio: "pipe",
    });
  const commit = () => [git("add", "-A"), git("commit", "-qm", "change")];
  const run = (args, options) => patchgate(args, { cwd: folder, ...options });
  const call = (args, options) => patchgateInProcess(args, { cwd: folder, ...options });
  return { folder, path, write, git, commit, run, call };
}

/** A repository with these files on main, and a branch checked out for the change. */
export function repository(files) {
  const repo = scratch(files);
  repo.git("init", "-qb", "main");
  repo.commit();
  repo.git("checkout", "-qb", "change");
  return repo;
}

/** The built service on a free port of loopback. */
export async function startService(args = [], env = {}, nodeArgs = []) {
  const child = spawn(process.execPath, [...nodeArgs, CLI, "serve", "--port", "0", ...args], {
    env: cleanEnv(env),
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "close");
  let log = "";
  const port = await new Promise((resolve, reject) => {
    child.stderr.on("data", (chunk) => {
      log += chunk;
      const [, found] = /listening on http:\/\/[^"]*:(\d+)/.exec(log) ?? [];
      if (found) resolve(Number(found));
    });
    exited.then(() => reject(new Error(log)));
  });
  const stop = async () => {
    child.kill("SIGTERM");
    return (await exited)[0];
  };
  // fetch may leave a connection open that has sent nothing, and a gentle stop waits out its timeout for that.
  const kill = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  return { port, url: `http://127.0.0.1:${port}`, stop, kill, log: () => log };
}
