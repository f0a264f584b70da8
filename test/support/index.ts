export * from "../../src/sandbox/index.ts";
export * from "./bed.ts";
export * from "./config.ts";
export * from "./faults.ts";
export * from "./outcomes.ts";
export * from "./run.ts";
