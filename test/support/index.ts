export * from "../../src/sandbox/index.ts";
export * from "./bed.ts";
export * from "./config.ts";
export * from "./run.ts";
