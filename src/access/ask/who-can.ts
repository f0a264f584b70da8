import { groupBy } from "../../model/group.ts";
import { compareText } from "../../model/json.ts";
import { bothTogether, mapTogether } from "../../model/snapshot.ts";
import { liveWorkloads } from "../workload/live-bindings.ts";
import type { World } from "../world.ts";
import { type Allowed, type Answer, answerOf, isCertain } from "./answer.ts";
import { admittedOnly, allowedWorkloads } from "./aws.ts";
import { holdersOf, subjectOfHolder } from "./holders.ts";
import { canActAsServiceAccount, indirectlyAllowed } from "./indirect.ts";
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

/** Who may do one thing. A failed read never throws here: watch the snapshot to learn of it. */
export function whoCan(question: Question, indirect: boolean, world: World): WhoCanAnswers {
  const [allowed, holders] = bothTogether(
    () => (question.kind === "aws" ? inAws(question, world) : inKubernetes(question, world)),
    () => (indirect ? holdersOf(canActAsServiceAccount, world) : []),
  );
  if (indirect)
    return { subjects: answersOf([...allowed, ...indirectlyAllowed(allowed, holders)]), admitted: [] };
  const isAdmittedOnly = ({ paths }: Allowed): boolean => paths.some((path) => path.indirect);
  return {
    subjects: answersOf(allowed.filter((item) => !isAdmittedOnly(item))),
    admitted: answersOf(allowed.filter(isAdmittedOnly)),
  };
}
