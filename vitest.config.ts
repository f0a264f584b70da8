import { defineConfig, type TestUserConfig } from "vitest/config";
import { OFFLINE } from "./scripts/offline.mjs";

/** These repeat a run for every write, permission or random input, or follow a job through many runs. */
const LONG = [
  "test/faults/{crash,injected-faults,model,model-moves,process}.test.ts",
  "test/**/*-property.test.ts",
  "test/action/action.test.ts",
  "test/config/fuzz.test.ts",
  "test/docs/guides.test.ts",
  "test/doctor/canary.test.ts",
  "test/fleet/{blue-green,runs}.test.ts",
  "test/permissions/sufficient.test.ts",
  "test/removal/moves.test.ts",
  "test/workloads/{migrated-stacks,rollback}.test.ts",
];

export const COMMON: TestUserConfig = {
  // Most tests wait on the CLI or on a timer, so more workers than cores still help.
  maxWorkers: 3,
  // Loading the source and the SDK afresh for each file would take longer than most files' tests.
  isolate: false,
  restoreMocks: true,
  testTimeout: 120_000,
  hookTimeout: 60_000,
  env: { ...OFFLINE, AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" },
};

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...COMMON,
          name: "quick",
          include: ["test/**/*.test.ts"],
          exclude: ["test/real/**", ...LONG],
        },
      },
      { test: { ...COMMON, name: "long", include: LONG } },
    ],
  },
});
