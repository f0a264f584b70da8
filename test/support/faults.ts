import type { Call } from "../../src/sandbox/index.ts";

export const ALWAYS = { times: Number.POSITIVE_INFINITY };

export const isWrite = (call: Call): boolean => call.isWrite;
