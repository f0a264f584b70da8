import { fstatSync, writeFileSync } from "node:fs";

const MAX_PROSE_WIDTH = 120;

/** Node writes to a redirected file once and ignores the count, so a disk that fills would go unnoticed. */
export function finishShortWrites(): void {
  if (!fstatSync(process.stdout.fd).isFile()) return;
  process.stdout._write = (chunk: Buffer, _encoding, done) => {
    try {
      writeFileSync(process.stdout.fd, chunk);
    } catch (error) {
      return done(error as Error);
    }
    done();
  };
}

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

/** Infinite unless a terminal is reading, so that a piped message stays on its one line. */
export function proseWidth(stream: NodeJS.WriteStream): number {
  return stream.isTTY ? Math.min(stream.columns || MAX_PROSE_WIDTH, MAX_PROSE_WIDTH) : Infinity;
}

export function wantsColour(stream: NodeJS.WriteStream): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  if (FORCE_COLOR) return FORCE_COLOR !== "0";
  return Boolean(stream.isTTY) && TERM !== "dumb";
}
