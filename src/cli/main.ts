#!/usr/bin/env node
import module from "node:module";
import { EXIT } from "./exit-codes.ts";
import { finishShortWrites, flushOutput, outputWasLost, surviveClosedPipes } from "./streams.ts";

// Node 22 and later keep compiled code between runs, for the modules that are loaded after this call.
(module as { enableCompileCache?: () => void }).enableCompileCache?.();
surviveClosedPipes();
finishShortWrites();

const { runProgram } = await import("./program.ts");
const exitCode = await runProgram(process.argv.slice(2));
await flushOutput();
// A call that was given up on may still hold a socket open.
process.exit(outputWasLost() ? EXIT.failed : exitCode);
