/** A reader that has gone, as `head` does, must not stop a run in the middle of its writes. */
export function surviveClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE" && stream === process.stdout) failedWrite ??= error;
    });
  }
}

let failedWrite: Error | undefined;

/** Waits until all that was printed has left the process. */
export async function flushOutput(): Promise<void> {
  const flush = (stream: NodeJS.WriteStream): Promise<unknown> =>
    new Promise((resolve) => stream.write("", resolve));
  await flush(process.stdout);
  if (failedWrite) process.stderr.write(`error: The output could not be written: ${failedWrite.message}\n`);
  await flush(process.stderr);
}

export function outputWasLost(): boolean {
  return failedWrite !== undefined;
}

export function wantsColour(stream: NodeJS.WriteStream): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  if (FORCE_COLOR) return FORCE_COLOR !== "0";
  return Boolean(stream.isTTY) && TERM !== "dumb";
}
