import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.js"],
    globalSetup: "test/support/bundle-first.js",
    setupFiles: "test/support/setup.js",
    // Most of a test's time is spent waiting for another process.
    maxWorkers: 5,
    testTimeout: 90_000,
    hookTimeout: 90_000,
  },
});
