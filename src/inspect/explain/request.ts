/* The last link of a checklist: the verdict on one request. */
import { isCertain } from "../../access/ask/answer.ts";
import { awsPath, roleVerdict } from "../../access/ask/aws.ts";
import { type Holder, principalHolder, rbacFor, serviceAccountHolder } from "../../access/ask/holders.ts";
import { kubernetesPaths, lacksCustomResources, matchGrant } from "../../access/ask/kubernetes.ts";
import {
  type AwsQuestion,
  type KubernetesQuestion,
  type Question,
  questionText,
} from "../../access/ask/question.ts";
import { pathText } from "../../access/security/finding.ts";
import { isOpen, workloadMay } from "../../access/workload/path.ts";
import { lookUpRole } from "../../access/workload/role.ts";
import { liveWorld } from "../../access/world.ts";
import type { Verdict } from "../../iam/evaluate.ts";
import { doubtText, policyText, refusalOf, statementText } from "../../iam/wording.ts";
import { presentArn } from "../../kinds/access-entry/live.ts";
import { parsePrincipal } from "../../model/arn.ts";
import { withFailures } from "../../model/failed-reads.ts";
import type { KubernetesGrant } from "../../model/grant.ts";
import type { PolicyRule } from "../../model/rbac.ts";
import { type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { someOf } from "../../model/words.ts";
import { broken, type Check, type Link, ok, runChecks, unknown } from "../link.ts";
import type { Subject } from "./target.ts";

export const REQUEST = "Request";

function checkVerdict(verdict: Verdict, question: AwsQuestion, doubt?: string): Check {
  const { decision, policy, statement } = verdict;
  const asked = questionText(question);
  if (decision === "unknown" && policy?.readError) throw policy.readError;
  const details = statement && [JSON.stringify(statement)];
  if (decision === "deny") {
    const { message, fix } = refusalOf(verdict, question.action, question.resource);
    return { ...broken("request-denied", `Denied: ${asked}. ${message}`, fix), details };
  }
  if (decision === "unknown" || doubt) {
    const why = doubt ?? `it depends on ${doubtText(verdict)}`;
    const where = policy ? `, by ${policyText(policy)}` : "";
    return { ...unknown("unjudged-condition", `Maybe: ${asked}${where}, but ${why}.`), details };
  }
  return ok(
    `Allowed: ${asked}, by ${policy ? policyText(policy) : "its policies"}.`,
    statement && [statementText(statement)],
  );
}

function checkWorkload(key: string, question: AwsQuestion, snapshot: Snapshot): Check {
  const answer = workloadMay(key, question.action, question.resource, liveWorld(snapshot));
  const { path, verdict, unreadable } = answer;
  if (unreadable) throw unreadable;
  const asked = questionText(question);
  if (!path || isOpen(path) === false)
    return broken(
      "request-denied",
      `Denied: ${asked}. Its pods get no role of their own.`,
      "Repair the broken link above.",
    );
  const { doubt } = awsPath(path.binding, answer);
  return verdict
    ? checkVerdict(verdict, question, doubt)
    : unknown("other-account", `Maybe: ${asked}, but ${doubt}.`);
}

function checkRole(arn: string, question: AwsQuestion, snapshot: Snapshot): Check {
  if (parsePrincipal(arn)?.type !== "role")
    throw new Unreadable("idrecon reads the IAM policies of roles only.");
  const world = liveWorld(snapshot);
  const role = lookUpRole(presentArn(arn, snapshot), world);
  if (role.state === "exists") return checkVerdict(roleVerdict(role, question, world), question);
  const asked = questionText(question);
  return role.state === "elsewhere"
    ? unknown("other-account", `Maybe: ${asked}, but the role is in another account.`)
    : broken("request-denied", `Denied: ${asked}. The role does not exist.`, "Check the ARN.");
}

function ruleText({ verbs, resources, resourceNames }: PolicyRule): string {
  return `the rule: ${someOf(verbs, 8)} on ${someOf(resources, 8)}${resourceNames ? ` named ${someOf(resourceNames)}` : ""}`;
}

function kubernetesRefusal(holder: Holder | undefined, question: KubernetesQuestion): Check {
  const denied = `Denied: ${questionText(question)}.`;
  if (!holder)
    return broken("request-denied", `${denied} It cannot sign in.`, "Repair the broken link above.");
  const policies = lacksCustomResources(holder.grants, question);
  if (policies.length > 0) {
    return broken(
      "request-denied",
      `${denied} It has ${policies.join(" and ")}, and the View, Edit and Admin policies do not cover custom resources.`,
      "Give its entry a Kubernetes group, and bind to that group a role that names the resource.",
    );
  }
  const allowsThere = (grant: KubernetesGrant): boolean =>
    matchGrant(grant, { ...question, namespace: undefined }) !== undefined;
  const elsewhere = [
    ...new Set(holder.grants.filter(allowsThere).flatMap(({ namespace }) => namespace ?? [])),
  ];
  const aside = elsewhere.length > 0 ? ` It may do so only in ${someOf(elsewhere)}.` : "";
  const fix = holder.kind === "principal" ? "Add an access policy that allows it, or bind" : "Bind";
  return broken(
    "request-denied",
    `${denied} No access policy or RBAC rule allows it.${aside}`,
    `${fix} a role that allows it.`,
  );
}

function checkInKubernetes({ kind, name }: Subject, question: KubernetesQuestion, snapshot: Snapshot): Check {
  const [holder, [failure]] = withFailures(snapshot, (watched) => {
    const world = liveWorld(watched);
    const rbac = rbacFor(() => true, world);
    return kind === "principal" ? principalHolder(name, rbac, world) : serviceAccountHolder(name, rbac);
  });
  // One request about every namespace is refused outright to whoever has only some of them.
  const spansAll = ({ namespace = "*" }: KubernetesGrant): boolean => namespace === "*";
  const grants = holder?.grants.filter((grant) => question.namespace !== undefined || spansAll(grant)) ?? [];
  const paths = holder ? kubernetesPaths({ ...holder, grants }, question) : [];
  const best = paths.find(isCertain) ?? paths[0];
  // Kubernetes has no Deny, so what is unread cannot undo a path that is certain.
  if (failure && !paths.some(isCertain)) throw failure.error;
  if (!best) return kubernetesRefusal(holder, question);
  const details = [pathText(best.via), ...(best.rule ? [ruleText(best.rule)] : [])];
  if (isCertain(best)) return ok(`Allowed: ${questionText(question)}.`, details);
  return { ...unknown("request-in-doubt", `Maybe: ${questionText(question)}, but ${best.doubt}.`), details };
}

/** Policies allow nothing to a pod that gets no credentials. Pods that only need a restart do not count. */
function givenChain(check: Check, chain: Link[]): Check {
  const faulty = chain.find(({ name, status }) => status === "broken" && name !== "Pods");
  if (!faulty || check.status !== "ok") return check;
  const message = `${check.message} But the link ${faulty.name} is broken, so its pods may get no credentials.`;
  return { ...check, ...unknown("request-in-doubt", message) };
}

/** `chain` is the subject's links so far. */
export function requestLinks(
  subject: Subject,
  question: Question,
  chain: Link[],
  snapshot: Snapshot,
): Link[] {
  const check = (): Check => {
    if (question.kind === "kubernetes") return checkInKubernetes(subject, question, snapshot);
    if (subject.kind === "principal") return checkRole(subject.name, question, snapshot);
    return givenChain(checkWorkload(subject.name, question, snapshot), chain);
  };
  return runChecks([[REQUEST, check]]);
}
