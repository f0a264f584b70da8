import { MEBIBYTE, readText } from "../files/read.ts";
import { Failure, messageOf } from "../model/failure.ts";
import type { Report } from "../model/plan.ts";
import type { Lifetime } from "../net/lifetime.ts";
import { parseSavedPlan } from "../report/saved-plan.ts";
import { readAnswer } from "./prompt.ts";

const MAX_PLAN_BYTES = 128 * MEBIBYTE;

export async function readSavedPlan(file: string): Promise<Report> {
  const text = await readText(file, MAX_PLAN_BYTES).catch((error: unknown) => {
    throw new Failure("bad-plan-file", `The plan ${file} cannot be read: ${messageOf(error)}`);
  });
  return parseSavedPlan(text, file);
}

export async function savePlan(file: string, report: Report): Promise<void> {
  const { saveFile } = await import("../files/save.ts");
  try {
    saveFile(file, `${JSON.stringify(report, null, 2)}\n`);
  } catch (error) {
    throw new Failure("bad-plan-file", `The plan cannot be saved in ${file}: ${messageOf(error)}`);
  }
}

export async function askForApproval(lifetime: Lifetime): Promise<boolean> {
  process.stderr.write('\nMake these changes? Only "yes" goes ahead: ');
  return (await readAnswer(lifetime)).toLowerCase() === "yes";
}
