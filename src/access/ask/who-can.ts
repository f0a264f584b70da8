import { groupBy } from "../../model/group.ts";
import { compareText } from "../../model/json.ts";
import { mapTogether } from "../../model/snapshot.ts";
import { liveWorkloads } from "../workload/live-bindings.ts";
import type { World } from "../world.ts";
import { type Allowed, type Answer, answerOf, isCertain } from "./answer.ts";
import { admittedOnly, allowedWorkloads } from "./aws.ts";
import { type Holder, holdersOf, subjectOfHolder } from "./holders.ts";
import { indirectlyAllowed } from "./indirect.ts";
import { kubernetesPaths, matchGrant } from "./kubernetes.ts";
import type { AwsQuestion, KubernetesQuestion, Question } from "./question.ts";

export interface WhoCanAnswers {
  subjects: Answer[];
  /** ServiceAccounts that are left out, though an allowed role's trust admits them. */
  admitted: Answer[];
}

const KIND_ORDER = ["principal", "service-account", "user", "group"];

/** One answer for each subject. One that is certainly allowed needs no indirect path. */
export function answersOf(allowed: Allowed[]): Answer[] {
  const bySubject = groupBy(allowed, ({ kind, subject }) => `${KIND_ORDER.indexOf(kind)} ${subject}`);
  return [...bySubject]
    .sort(([left], [right]) => compareText(left, right))
    .flatMap(([, alike]) => {
      const paths = alike.flatMap((item) => item.paths);
      const direct = paths.filter(({ indirect }) => !indirect);
      const builtIn = alike.every((item) => item.builtIn) || undefined;
      return answerOf({ ...alike[0], builtIn, paths: direct.some(isCertain) ? direct : paths });
    });
}

function inKubernetes(question: KubernetesQuestion, world: World): Allowed[] {
  return holdersOf((grant) => matchGrant(grant, question) !== undefined, world).map((holder) => ({
    ...subjectOfHolder(holder),
    paths: kubernetesPaths(holder, question),
  }));
}

function inAws(question: AwsQuestion, world: World): Allowed[] {
  const workloads = liveWorkloads(world);
  return mapTogether([allowedWorkloads, admittedOnly], (find) => find(workloads, question, world)).flat();
}

/** A failed read never throws here: watch the snapshot to learn of it. */
export function allowedTo(question: Question, world: World): Allowed[] {
  return question.kind === "aws" ? inAws(question, world) : inKubernetes(question, world);
}

/** Who may do one thing. With `holders`, also those of them that can act as an allowed ServiceAccount. */
export function whoCan(allowed: Allowed[], holders: Holder[] | undefined): WhoCanAnswers {
  if (holders)
    return { subjects: answersOf([...allowed, ...indirectlyAllowed(allowed, holders)]), admitted: [] };
  const isAdmittedOnly = ({ paths }: Allowed): boolean => paths.some((path) => path.indirect);
  return {
    subjects: answersOf(allowed.filter((item) => !isAdmittedOnly(item))),
    admitted: answersOf(allowed.filter(isAdmittedOnly)),
  };
}
