import { createInterface } from "node:readline/promises";
import { MEBIBYTE, readText } from "../files/read.ts";
import { Failure, messageOf } from "../model/failure.ts";
import type { Report } from "../model/plan.ts";
import type { Lifetime } from "../net/lifetime.ts";
import { parseSavedPlan } from "../report/saved-plan.ts";

const MAX_PLAN_BYTES = 128 * MEBIBYTE;

export async function readSavedPlan(file: string): Promise<Report> {
  const text = await readText(file, MAX_PLAN_BYTES).catch((error: unknown) => {
    throw new Failure("bad-plan-file", `The plan ${file} cannot be read: ${messageOf(error)}`);
  });
  return parseSavedPlan(text, file);
}

export function canAsk(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY) && !process.stdin.readableEnded;
}

export async function askForApproval(lifetime: Lifetime): Promise<boolean> {
  // The terminal's own line editing does, and leaves Ctrl-C a signal.
  const lines = createInterface({ input: process.stdin, terminal: false });
  process.stderr.write('\nMake these changes? Only "yes" goes ahead: ');
  const answer = await new Promise<string>((resolve) => {
    lines.once("line", resolve).once("close", () => resolve(""));
    lifetime.onStop(() => resolve(""));
  });
  lines.close();
  return answer.trim().toLowerCase() === "yes";
}
