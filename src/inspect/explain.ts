import { questionWarnings } from "../access/ask/question-warnings.ts";
import type { Question } from "../access/ask/question.ts";
import { type Address, addressOf } from "../model/address.ts";
import type { Finding, Severity } from "../model/plan.ts";
import { mapTogether, type Snapshot } from "../model/snapshot.ts";
import { requestLinks } from "./explain/request.ts";
import { type AccessSummary, summarizeAccess } from "./explain/access-summary.ts";
import { type SubjectLookup, subjectsOfArn, subjectsOfName } from "./explain/subjects.ts";
import type { Subject, Target } from "./explain/target.ts";
import { POLICIES_NOT_READ, READ_AGAIN } from "./gaps.ts";
import { type Link, type LinkStatus, runChecks } from "./link.ts";
import { principalChain } from "./principal/chain.ts";
import { checkServiceAccount } from "./workload/binding.ts";
import { workloadChain } from "./workload/chain.ts";

export { parseTarget } from "./explain/target.ts";

export interface Explanation extends AccessSummary {
  target: Target;
  question?: Question;
  /** A link has a `subject` where the target led to others than itself. */
  links: (Link & { subject?: string })[];
  findings: Finding[];
}

const SEVERITIES: Record<LinkStatus, Severity> = {
  ok: "info",
  note: "info",
  warning: "warning",
  broken: "error",
  unknown: "info",
  "not-checked": "error",
};

export function findingOf({ name, status, code, message, fix }: Link, address?: Address): Finding[] {
  if (code === undefined) return [];
  const severity = SEVERITIES[status];
  if (status !== "not-checked") return [{ code, severity, address, message, fix }];
  return [{ code, severity, address, message: `${name}: not checked. ${message}`, fix: fix ?? READ_AGAIN }];
}

function find(target: Target, question: Question | undefined, snapshot: Snapshot): SubjectLookup {
  if (target.kind === "name") return subjectsOfName(target.name, snapshot);
  const mayBeWorkloads = target.kind === "principal" && question?.kind !== "kubernetes";
  return mayBeWorkloads ? subjectsOfArn(target.name, snapshot) : { subjects: [target], links: [] };
}

/** The links to a role do not bear on a request to Kubernetes, nor those into the cluster on one to AWS. */
function chainOf({ kind, name }: Subject, question: Question | undefined, snapshot: Snapshot): Link[] {
  if (kind === "principal") {
    const links = principalChain(name, snapshot);
    return question?.kind === "aws" ? links.filter((link) => link.name === "Principal") : links;
  }
  if (question?.kind !== "kubernetes") return workloadChain(name, snapshot);
  return runChecks([["ServiceAccount", () => checkServiceAccount(name, snapshot)]]);
}

function addressOfSubject({ kind, name }: Subject): Address {
  return addressOf(kind === "principal" ? "access-entry" : kind, name);
}

export function explain(target: Target, snapshot: Snapshot, question?: Question): Explanation {
  const { subjects, links: own } = find(target, question, snapshot);
  const checklists = mapTogether(subjects, (subject) => {
    const chain = chainOf(subject, question, snapshot);
    return {
      subject,
      links: [...chain, ...(question ? requestLinks(subject, question, chain, snapshot) : [])],
    };
  });
  const isItself = subjects.length === 1 && subjects[0]?.name === target.name;
  return {
    target,
    question,
    ...summarizeAccess(checklists, own, snapshot),
    links: [
      ...own,
      ...checklists.flatMap(({ subject, links }) =>
        isItself ? links : links.map((link) => ({ subject: subject.name, ...link })),
      ),
    ],
    findings: [
      ...own.flatMap((link) => findingOf(link)),
      ...checklists.flatMap(({ subject, links }) =>
        links.flatMap((link) => findingOf(link, addressOfSubject(subject))),
      ),
      ...(question ? questionWarnings(question) : []),
      ...(question?.kind === "aws" ? [POLICIES_NOT_READ] : []),
    ],
  };
}
