import * as rules from "../../config/schema/rules.ts";
import { meaningOf, parsePolicy } from "../../iam/canonical.ts";
import type { Policy } from "../../iam/evaluate.ts";
import type { Caller } from "../../iam/requests.ts";
import { isLocalPrincipal, roleFact, rolePoliciesFact } from "../../kinds/iam/live.ts";
import { managedPolicyFact } from "../../kinds/managed-policy/live.ts";
import { nameInArn } from "../../model/arn.ts";
import type { EffectOf, RoleContent, RoleRef } from "../../model/effect.ts";
import type { JsonObject } from "../../model/json.ts";
import { attempt, mapTogether, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import type { World } from "../world.ts";

/** A role of the cluster's account, as it is in one world. */
export interface Role extends Caller {
  state: "exists";
  ref: RoleRef;
  trust: JsonObject[];
  boundary?: string;
  attached(): Pick<RoleContent, "managed" | "inline">;
}

export type RoleLookup =
  | Role
  | { state: "invalid" | "missing" | "elsewhere" | "undecided"; ref: RoleRef }
  /** STS takes only the exact ARN, which is `arn`. */
  | { state: "wrong-path"; ref: RoleRef; arn: string };

export function lookUpRole(ref: RoleRef, world: World): RoleLookup {
  if (typeof ref !== "string") {
    const effect = world.effectOn("role", ref.ref);
    return (effect && roleAfter(effect, world.snapshot)) ?? { state: "undecided", ref };
  }
  if (rules.roleArn(ref) !== undefined) return { state: "invalid", ref };
  if (!isLocalPrincipal(ref, world.snapshot)) return { state: "elsewhere", ref };
  const role = roleNamed(nameInArn(ref), world);
  if (!role) return { state: "missing", ref };
  const { arn = ref } = role;
  return arn.toLowerCase() === ref.toLowerCase() ? role : { state: "wrong-path", ref, arn };
}

export function roleNamed(name: string, world: World): Role | undefined {
  const effect = world.effectOn("role", name);
  const role = effect ? roleAfter(effect, world.snapshot) : liveRole(name, world.snapshot);
  return role && { ...role, trust: world.effectOn("trust", name)?.after ?? role.trust };
}

function liveRole(name: string, snapshot: Snapshot): Role | undefined {
  const live = snapshot.get(roleFact, name);
  if (!live) return undefined;
  const { arn, trust, boundary, tags } = live;
  const attached: Role["attached"] = () => snapshot.get(rolePoliciesFact, live.name);
  return { state: "exists", ref: arn, arn, trust, boundary, tags, attached };
}

function roleAfter({ name, ref, before, after }: EffectOf<"role">, snapshot: Snapshot): Role | undefined {
  if (!after) return undefined;
  const arn = before && name !== undefined ? snapshot.get(roleFact, name)?.arn : undefined;
  const known = arn ?? (ref ? { ref } : (name ?? ""));
  return {
    state: "exists",
    ref: known,
    arn,
    trust: after.trust,
    boundary: after.boundary,
    attached: () => after,
  };
}

/** The role's identity policies, then its boundary. One that cannot be read says so. */
export function policiesOf(role: Role, snapshot: Snapshot): Policy[] {
  if (role.boundary) snapshot.expect(managedPolicyFact, role.boundary);
  const { managed, inline } = role.attached();
  return [
    ...mapTogether(managed, (arn) => managedPolicy("identity", arn, snapshot)),
    ...Object.entries(inline).map(
      ([name, document]): Policy => ({ type: "identity", name, statements: meaningOf(document) }),
    ),
    ...(role.boundary ? [managedPolicy("boundary", role.boundary, snapshot)] : []),
  ];
}

function managedPolicy(type: Policy["type"], name: string, snapshot: Snapshot): Policy {
  if (!name.startsWith("arn:")) {
    return { type, name, statements: [], unreadable: "only CloudFormation can work out its ARN" };
  }
  const statements = attempt(() => snapshot.get(managedPolicyFact, name));
  if (statements instanceof Unreadable) {
    return { type, name, statements: [], unreadable: statements.message, readError: statements };
  }
  return { type, name, statements };
}

export function sessionPolicies(text: string | undefined): Policy[] {
  if (!text) return [];
  const document = parsePolicy(text);
  return [
    { type: "session", statements: meaningOf(document), unreadable: document ? undefined : "it is not JSON" },
  ];
}
