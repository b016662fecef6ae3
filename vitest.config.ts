import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/build.ts",
    // Only a guard against hangs. The long run of the properties sets none.
    testTimeout: process.env.PROPERTY_SCALE ? 0 : 120_000,
    hookTimeout: 60_000,
    execArgv: ["--max-old-space-size=1024"],
  },
});
