/* Which workloads may do an action in AWS, and by which steps. */
import type { Verdict } from "../../iam/evaluate.ts";
import { evaluateOnPattern } from "../../iam/resource-pattern.ts";
import { callContext } from "../../iam/requests.ts";
import { doubtText, policyText, statementText } from "../../iam/wording.ts";
import { kindOf, keyOf } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import { attemptOr, mapTogether } from "../../model/snapshot.ts";
import type { Binding } from "../workload/binding.ts";
import { doubtAbout } from "../workload/grants.ts";
import { rolesOf, rolesTrustingCluster, type Workload } from "../workload/live-bindings.ts";
import { bindingMay, type WorkloadAnswer } from "../workload/path.ts";
import { policiesOf, type Role, roleNamed } from "../workload/role.ts";
import { admittedBy } from "../workload/subjects.ts";
import type { World } from "../world.ts";
import { type AccessPath, type Allowed, joinDoubts } from "./answer.ts";
import type { AwsQuestion } from "./question.ts";

export function bindingSteps(binding: Binding): string[] {
  const means = binding.via === "pod-identity" ? "pod identity association" : "IRSA annotation";
  const first = kindOf(binding.address) === "addon" ? `the add-on ${keyOf(binding.address)}` : `its ${means}`;
  return [first, ...rolesOf(binding).map((arn, at) => `the ${at === 0 ? "role" : "target role"} ${arn}`)];
}

function verdictSteps({ policy, statement }: Verdict): string[] {
  return [...(policy ? [policyText(policy)] : []), ...(statement ? [statementText(statement)] : [])];
}

function verdictDoubt(verdict: Verdict): string | undefined {
  return verdict.decision === "unknown" ? `it depends on ${doubtText(verdict)}` : undefined;
}

export function awsPath(binding: Binding, { path, verdict, unreadable }: WorkloadAnswer): AccessPath {
  const isElsewhere = path && (path.target ?? path.first).role.state === "elsewhere";
  return {
    via: [...bindingSteps(binding), ...(verdict ? verdictSteps(verdict) : [])],
    doubt: joinDoubts(
      unreadable?.message,
      isElsewhere ? "the role is in another account, where its policies cannot be read" : undefined,
      path?.first.role.state === "elsewhere" && !isElsewhere
        ? "the first role is in another account"
        : undefined,
      path && doubtAbout(path),
      verdict && verdictDoubt(verdict),
    ),
  };
}

export function allowedWorkloads(workloads: Workload[], question: AwsQuestion, world: World): Allowed[] {
  const pathsOf = ({ binding, unread }: Workload): AccessPath[] => {
    const doubt = unread && `its association could not be read: ${unread.message}`;
    if (!binding) return doubt ? [{ via: ["its pod identity association"], doubt }] : [];
    const answer = bindingMay(binding, question.action, question.resource, world);
    if (answer.allowed === false) return [];
    const path = awsPath(binding, answer);
    return [{ ...path, doubt: joinDoubts(path.doubt, doubt) }];
  };
  return mapTogether(workloads, (workload) => ({
    subject: workload.key,
    kind: "service-account",
    paths: pathsOf(workload),
  }));
}

/** What a role's own policies and boundary say, in a session with no tags. */
export function roleVerdict(role: Role, { action, resource }: AwsQuestion, world: World): Verdict {
  return evaluateOnPattern(policiesOf(role, world.snapshot), {
    action,
    resource,
    context: callContext(role),
  });
}

/** A role, and the ServiceAccounts or patterns of them that its trust admits and that are not given it. */
export interface Admission {
  role: Role;
  keys: string[];
  via: string[];
}

export function admissions(workloads: Workload[], world: World): Admission[] {
  const { snapshot } = world;
  const bindings = new Map(workloads.map(({ key, binding }) => [key, binding]));
  const ofRole = (name: string): Admission[] => {
    const role = roleNamed(name, world);
    const keys = admittedBy(role?.trust ?? [], snapshot)
      .filter(({ subject, trust }) => !trust && !samePrincipal(rolesOf(bindings.get(subject))[0], role?.arn))
      .map(({ subject }) => subject);
    if (!role || keys.length === 0) return [];
    return [{ role, keys, via: ["a token that its pod mounts", `the trust of the role ${role.arn}`] }];
  };
  const roles = attemptOr(() => rolesTrustingCluster(snapshot), []);
  return mapTogether(roles, ({ name }) => attemptOr(() => ofRole(name), [])).flat();
}

/** Those that are allowed only by being admitted to a role. */
export function admittedOnly(workloads: Workload[], question: AwsQuestion, world: World): Allowed[] {
  const allowedBy = ({ role, keys, via }: Admission): Allowed[] => {
    const verdict = roleVerdict(role, question, world);
    if (verdict.decision === "deny") return [];
    const paths = [{ via: [...via, ...verdictSteps(verdict)], doubt: verdictDoubt(verdict), indirect: true }];
    return keys.map((subject) => ({ subject, kind: "service-account", paths }));
  };
  return mapTogether(admissions(workloads, world), (item) => attemptOr(() => allowedBy(item), [])).flat();
}
