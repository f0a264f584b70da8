import type { Answer } from "../access/ask/answer.ts";
import { questionWarnings } from "../access/ask/question-warnings.ts";
import { holdersOf } from "../access/ask/holders.ts";
import { canActAsServiceAccount } from "../access/ask/indirect.ts";
import type { Question } from "../access/ask/question.ts";
import { allowedTo, whoCan } from "../access/ask/who-can.ts";
import { liveWorld, type World } from "../access/world.ts";
import type { Finding } from "../model/plan.ts";
import type { Settle } from "../model/snapshot.ts";
import { someOf } from "../model/words.ts";
import { Gaps, HIDDEN_CREATOR, POLICIES_NOT_READ } from "./gaps.ts";

export interface WhoCan {
  question: Question;
  subjects: Answer[];
  findings: Finding[];
}

function admittedFinding(admitted: Answer[]): Finding {
  return {
    code: "wide-trust",
    severity: "info",
    message: `A role that may do this also trusts ${someOf(admitted.map(({ subject }) => subject))}, whose pods could assume it unasked.`,
    fix: "--indirect lists them.",
  };
}

export async function askWhoCan(question: Question, indirect: boolean, settle: Settle): Promise<WhoCan> {
  const gaps = new Gaps();
  const look = <T>(find: (world: World) => T): Promise<T> =>
    settle((snapshot) => gaps.watch(snapshot, (watched) => find(liveWorld(watched))));
  // Apart, so that neither waits for the other's reads or is worked out again after them.
  const [allowed, holders, mode] = await Promise.all([
    look((world) => allowedTo(question, world)),
    indirect ? look((world) => holdersOf(canActAsServiceAccount, world)) : undefined,
    look((world) => world.mode),
  ]);
  const { subjects, admitted } = whoCan(allowed, holders);
  const listsPeople = question.kind === "kubernetes" || indirect;
  const findings = [
    ...gaps.findings(),
    ...questionWarnings(question),
    ...(admitted.length > 0 ? [admittedFinding(admitted)] : []),
    ...(listsPeople && mode === "CONFIG_MAP" ? [HIDDEN_CREATOR] : []),
    ...(question.kind === "aws" ? [POLICIES_NOT_READ] : []),
  ];
  return { question, subjects, findings };
}
