import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** The server's tests and the slow ones wait on timeouts. Started last, they would leave the cores idle. */
class WaitingFirst extends BaseSequencer {
  async sort(files) {
    const waits = ({ moduleId }) => Number(/\/test\/server\/|\.slow\./.test(moduleId));
    return (await super.sort(files)).sort((one, other) => waits(other) - waits(one));
  }
}

const QUICK = {
  include: ["test/**/*.test.ts"],
  exclude: ["test/**/*.slow.test.ts", "**/node_modules/**"],
  env: { PROPERTY_SCALE: "0.05", SQLITE_ONLY: "1" },
};
const LONG = {
  // The store's quick tests run again, now on PostgreSQL too.
  include: ["test/**/*.{property,slow}.test.ts", "test/proposals/*.test.ts"],
};

export default defineConfig(({ mode }) => ({
  test: {
    ...(mode === "long" ? LONG : QUICK),
    globalSetup: "test/support/build.ts",
    // Only a guard against hangs. A run of the properties at another scale sets none.
    testTimeout: process.env.PROPERTY_SCALE ? 0 : 360_000,
    hookTimeout: 60_000,
    // The default of one second would make every poll a test of the machine's speed.
    expect: { poll: { timeout: 20_000 } },
    execArgv: ["--max-old-space-size=1024"],
    // No test changes a module, so the files of one worker can share them.
    isolate: false,
    // More than the cores, since many tests only wait for a process or a timeout.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: WaitingFirst },
  },
}));
