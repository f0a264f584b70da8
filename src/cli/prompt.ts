import { createInterface } from "node:readline/promises";
import type { Lifetime } from "../net/lifetime.ts";

export function canAsk(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY) && !process.stdin.readableEnded;
}

/** The empty string if the input closes or the run stops first. */
export async function readAnswer(lifetime: Lifetime): Promise<string> {
  // Without `terminal`, the terminal itself edits the line, and Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false });
  const answer = await new Promise<string>((resolve) => {
    lines.once("line", resolve).once("close", () => resolve(""));
    lifetime.onStop(() => resolve(""));
  });
  lines.close();
  return answer.trim();
}
