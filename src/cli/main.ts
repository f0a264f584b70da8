import { EXIT } from "./exit-codes.ts";
import { runProgram } from "./program.ts";
import { flushOutput, outputWasLost, surviveClosedPipes } from "./streams.ts";

async function main(): Promise<void> {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  surviveClosedPipes();
  const exitCode = await runProgram(process.argv.slice(2));
  await flushOutput();
  // A call that was given up on may still hold a socket open.
  process.exit(outputWasLost() ? EXIT.failed : exitCode);
}

void main();
