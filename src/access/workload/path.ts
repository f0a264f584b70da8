import { evaluate, type Policy, type Request, strictest, truthOf, type Verdict } from "../../iam/evaluate.ts";
import { callContext, type Pod, podIdentityRequests, targetRoleRequests } from "../../iam/requests.ts";
import { evaluateOnPattern } from "../../iam/resource-pattern.ts";
import { isAllow, principalsOf } from "../../iam/statement.ts";
import { type AssumeVerdict, judgeEach, judgeSubject, judgeTrust, subjectOf } from "../../iam/trust.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import type { WorkloadKey } from "../../model/address.ts";
import type { JsonObject } from "../../model/json.ts";
import { attempt, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { allTrue, type Truth } from "../../model/truth.ts";
import type { World } from "../world.ts";
import { type AssociationBinding, type Binding, bindingOf } from "./binding.ts";
import { lookUpRole, policiesOf, type Role, type RoleLookup, sessionPolicies } from "./role.ts";

/** One role on the way. A verdict is absent where the role that holds its policy cannot be looked at. */
export interface Hop {
  role: RoleLookup;
  trust?: AssumeVerdict;
  /** For a target role: whether the first role's own policies let it make the hop. */
  permission?: AssumeVerdict;
}

/** From a ServiceAccount to the role whose credentials its pods get. */
export interface WorkloadPath {
  binding: Binding;
  first: Hop;
  target?: Hop;
}

export function podOf(binding: Binding, snapshot: Snapshot): Pod {
  const sessionTags = binding.via === "pod-identity" && !binding.disableSessionTags;
  return { cluster: snapshot.get(clusterFact), key: binding.key, sessionTags };
}

export function judgeBinding(binding: Binding, trust: JsonObject[], snapshot: Snapshot): AssumeVerdict {
  if (binding.via === "pod-identity") return judgeTrust(trust, podIdentityRequests(podOf(binding, snapshot)));
  const provider = snapshot.get(clusterFact).providerArn ?? "";
  return judgeSubject(trust, provider, subjectOf(binding.key), binding.audience);
}

/** `first` is what is known of the association's own role. */
export function judgeTargetTrust(
  binding: AssociationBinding,
  first: Pick<Role, "arn" | "tags">,
  target: Pick<Role, "trust">,
  snapshot: Snapshot,
): AssumeVerdict {
  return judgeTrust(target.trust, targetRequests(binding, first, snapshot));
}

function targetRequests(
  binding: AssociationBinding,
  first: Pick<Role, "arn" | "tags">,
  snapshot: Snapshot,
): Request[] {
  return targetRoleRequests(podOf(binding, snapshot), first, binding.targetRoleArn ?? "");
}

function targetHop(binding: AssociationBinding, first: RoleLookup, world: World): Hop | undefined {
  if (!binding.targetRoleArn) return undefined;
  const { snapshot } = world;
  const role = lookUpRole(binding.targetRoleArn, world);
  const caller =
    first.state === "exists" ? first : { arn: typeof first.ref === "string" ? first.ref : undefined };
  const trust = role.state === "exists" ? judgeTargetTrust(binding, caller, role, snapshot) : undefined;
  if (first.state !== "exists") return { role, trust };

  // Within one account, a trust policy that names the role itself is a grant too.
  const naming = (role.state === "exists" ? role.trust : [])
    .filter(isAllow)
    .filter((statement) => principalsOf(statement, "AWS").some((name) => name === first.arn || name === "*"));
  const policies: Policy[] = [...policiesOf(first, snapshot), { type: "trust", statements: naming }];
  const permission = judgeEach(targetRequests(binding, first, snapshot), (request) =>
    evaluate(policies, { ...request, principal: undefined }),
  );
  return { role, trust, permission };
}

export function pathOf(binding: Binding, world: World): WorkloadPath {
  const role = lookUpRole(binding.role, world);
  const trust = role.state === "exists" ? judgeBinding(binding, role.trust, world.snapshot) : undefined;
  const target = binding.via === "pod-identity" ? targetHop(binding, role, world) : undefined;
  return { binding, first: { role, trust }, target };
}

/** Whether pods get the credentials of the path's last role. */
export function isOpen({ first, target }: WorkloadPath): Truth {
  return allTrue([first, ...(target ? [target] : [])].map(isPassable));
}

function isPassable({ role, trust, permission }: Hop): Truth {
  const verdicts = [trust, permission].filter((verdict) => verdict !== undefined);
  const unseen = role.state === "elsewhere" || role.state === "undecided";
  const found = unseen ? undefined : role.state === "exists";
  return allTrue([found, verdicts.length === 0 ? undefined : truthOf(strictest(verdicts))]);
}

export function sessionPoliciesOf(binding: Binding): Policy[] {
  return sessionPolicies(binding.via === "pod-identity" ? binding.sessionPolicy : undefined);
}

export interface WorkloadAnswer {
  allowed: Truth;
  /** Absent if the ServiceAccount names no role, or a read failed. */
  path?: WorkloadPath;
  /** What the last role's policies, its boundary and the session policy say together. */
  verdict?: Verdict;
  /** The read that failed. */
  unreadable?: Unreadable;
}

/**
 * Whether a ServiceAccount's pods may do an action on an ARN, or on anything if none is given. Resource policies and
 * the organisation's policies are not seen.
 */
export function workloadMay(
  key: WorkloadKey,
  action: string,
  resource: string | undefined,
  world: World,
): WorkloadAnswer {
  const binding = attempt(() => bindingOf(key, world));
  if (binding instanceof Unreadable) return { allowed: undefined, unreadable: binding };
  return binding ? bindingMay(binding, action, resource, world) : { allowed: false };
}

export function bindingMay(
  binding: Binding,
  action: string,
  resource: string | undefined,
  world: World,
): WorkloadAnswer {
  const answer = attempt((): WorkloadAnswer => {
    const path = pathOf(binding, world);
    const { role } = path.target ?? path.first;
    const open = isOpen(path);
    if (open === false || role.state !== "exists") return { allowed: open, path };
    const policies = [...policiesOf(role, world.snapshot), ...sessionPoliciesOf(binding)];
    const context = callContext(role, podOf(binding, world.snapshot));
    const verdict = evaluateOnPattern(policies, { action, resource, context });
    const allowed = allTrue([open, truthOf(verdict)]);
    return { allowed, path, verdict };
  });
  return answer instanceof Unreadable ? { allowed: undefined, unreadable: answer } : answer;
}
