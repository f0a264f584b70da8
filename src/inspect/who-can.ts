import type { Answer } from "../access/ask/answer.ts";
import { questionWarnings } from "../access/ask/question-warnings.ts";
import type { Question } from "../access/ask/question.ts";
import { whoCan } from "../access/ask/who-can.ts";
import { liveWorld } from "../access/world.ts";
import { clusterFact } from "../kinds/cluster/live.ts";
import type { Finding } from "../model/plan.ts";
import type { Snapshot } from "../model/snapshot.ts";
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

export function askWhoCan(question: Question, indirect: boolean, snapshot: Snapshot): WhoCan {
  const gaps = new Gaps();
  const { subjects, admitted } = gaps.watch(snapshot, (watched) =>
    whoCan(question, indirect, liveWorld(watched)),
  );
  const listsPeople = question.kind === "kubernetes" || indirect;
  const findings = [
    ...gaps.findings(),
    ...questionWarnings(question),
    ...(admitted.length > 0 ? [admittedFinding(admitted)] : []),
    ...(listsPeople && snapshot.get(clusterFact).mode === "CONFIG_MAP" ? [HIDDEN_CREATOR] : []),
    ...(question.kind === "aws" ? [POLICIES_NOT_READ] : []),
  ];
  return { question, subjects, findings };
}
