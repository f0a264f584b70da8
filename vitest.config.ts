import { defineConfig } from "vitest/config";
import { OFFLINE } from "./scripts/offline.mjs";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/real/**"],
    // Most tests wait on the CLI or on a timer, so more workers than cores still help.
    maxWorkers: 3,
    testTimeout: 120_000,
    hookTimeout: 60_000,
    env: { ...OFFLINE, AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" },
  },
});
