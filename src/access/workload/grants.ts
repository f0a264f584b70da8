import { canonicalStatement } from "../../iam/canonical.ts";
import { statementsMayOverlap } from "../../iam/coverage.ts";
import type { Policy } from "../../iam/evaluate.ts";
import { hasIntrinsics } from "../../iam/intrinsics.ts";
import { isDeny } from "../../iam/statement.ts";
import { doubtText } from "../../iam/wording.ts";
import { type Address, addressOf, isWorkloadKey, splitWorkloadKey } from "../../model/address.ts";
import { nameInArn } from "../../model/arn.ts";
import type { AwsGrant, AwsLimit } from "../../model/aws-grant.ts";
import type { RoleRef } from "../../model/effect.ts";
import { type JsonObject, stableJson } from "../../model/json.ts";
import { memoizeFor } from "../../model/memoize.ts";
import { attempt, mapTogether, Unreadable } from "../../model/snapshot.ts";
import type { World } from "../world.ts";
import { addonBinding, annotationBinding, associationBinding, type Binding } from "./binding.ts";
import { isOpen, pathOf, podOf, sessionPoliciesOf, type WorkloadPath } from "./path.ts";
import { lookUpRole, policiesOf, type RoleLookup, roleNamed } from "./role.ts";
import {
  ADDON_PREFIX,
  admittedBy,
  ANYONE,
  changedAddonsOf,
  changedRolesAdmitting,
  ROLE_PREFIX,
  type RoleEffect,
} from "./subjects.ts";

export { awsGrantsBeyond } from "./compare.ts";
export { awsGrantAllows, awsRisks } from "./risks.ts";

/**
 * What a subject may do in AWS in `world`.
 *
 * Pass the world after the changes as `changed`, for both sides of a comparison: `awsGrants(subject, before, after)` and
 * `awsGrants(subject, after, after)`. Nothing lists the roles that admit a subject without a binding, so they are
 * looked for among those that `changed` has an effect on.
 */
export function awsGrants(subject: string, world: World, changed: World): AwsGrant[] {
  const { namespace } = /^[a-z0-9-]+\//.test(subject) ? splitWorkloadKey(subject) : { namespace: undefined };
  const base: AwsGrant = { kind: "aws", subject, namespace, causes: [], limits: [] };
  const [bound = [], ...trusted] = mapTogether(
    [
      () => boundGrants(base, world, changed),
      ...changedRolesAdmitting(changed)(subject).map(
        (effect) => () => trustedGrants(base, effect, world, changed),
      ),
    ],
    (read) => orUnknown(base, read),
  );
  const used = new Set(bound.flatMap(({ role, through }) => [role, through]).map(stableJson));
  const grants = [...bound, ...trusted.flat().filter(({ role }) => !role || !used.has(stableJson(role)))];
  if (grants.every(({ role }) => typeof role !== "object")) return grants;
  const replaces = formerRole(subject, changed);
  return grants.map((grant) => (typeof grant.role === "object" ? { ...grant, replaces } : grant));
}

function orUnknown(base: AwsGrant, read: () => AwsGrant[]): AwsGrant[] {
  const grants = attempt(read);
  return grants instanceof Unreadable ? [{ ...base, unknown: grants.message }] : grants;
}

function formerRole(subject: string, changed: World): string | undefined {
  const [addon] = changedAddonsOf(changed)(subject);
  const role =
    changed.effectOn("association", subject)?.before?.role ??
    changed.effectOn("annotation", subject)?.before ??
    (addon && changed.effectOn("addon-role", addon)?.before);
  return typeof role === "string" ? role : undefined;
}

function boundGrants(base: AwsGrant, world: World, changed: World): AwsGrant[] {
  const { subject } = base;
  if (subject.startsWith(ROLE_PREFIX)) {
    const role = roleNamed(subject.slice(ROLE_PREFIX.length), world);
    return role ? roleGrants({ ...base, causes: addressesOf(role.ref, changed) }, role, [], world) : [];
  }
  if (subject.startsWith(ADDON_PREFIX)) {
    const binding = addonBinding(subject, subject.slice(ADDON_PREFIX.length), world);
    if (!binding) return [];
    const causes = [binding.address, ...addressesOf(binding.role, changed)];
    return orUnknown({ ...base, causes }, () =>
      roleGrants({ ...base, causes }, lookUpRole(binding.role, world), [], world),
    );
  }
  if (!isWorkloadKey(subject)) return [];

  const [addon] = changedAddonsOf(changed)(subject);
  return orUnknown({ ...base, causes: [addressOf("service-account", subject)] }, () => {
    const binding =
      associationBinding(subject, world) ??
      (addon ? addonBinding(subject, addon, world) : annotationBinding(subject, world));
    return binding ? bindingGrants(base, binding, world, changed) : [];
  });
}

/** What one binding gives in a world that no plan changes. */
export function grantsOfBinding(binding: Binding, world: World): AwsGrant[] {
  return bindingGrants({ kind: "aws", subject: binding.key, causes: [], limits: [] }, binding, world, world);
}

/** What a role gives whoever assumes it. */
export function grantsOfRole(role: RoleLookup, world: World): AwsGrant[] {
  return roleGrants({ kind: "aws", subject: ANYONE, causes: [], limits: [] }, role, [], world);
}

function bindingGrants(base: AwsGrant, binding: Binding, world: World, changed: World): AwsGrant[] {
  const target = binding.via === "pod-identity" ? binding.targetRoleArn : undefined;
  const roles = target ? [binding.role, target] : [binding.role];
  const grant: AwsGrant = {
    ...base,
    causes: [binding.address, ...roles.flatMap((role) => addressesOf(role, changed))],
    role: target ?? binding.role,
    through: target ? binding.role : undefined,
    sessionTags: podOf(binding, world.snapshot).sessionTags,
  };
  return orUnknown(grant, () => {
    const path = pathOf(binding, world);
    if (isOpen(path) === false) return [];
    const { role } = path.target ?? path.first;
    return roleGrants({ ...grant, unknown: doubtAbout(path) }, role, sessionPoliciesOf(binding), world);
  });
}

export function doubtAbout({ first, target }: WorkloadPath): string | undefined {
  const doubt = [first.trust, target?.trust, target?.permission].find(
    (verdict) => verdict?.decision === "unknown",
  );
  return doubt && `whether the role can be assumed depends on ${doubtText(doubt)}`;
}

function trustedGrants(base: AwsGrant, effect: RoleEffect, world: World, changed: World): AwsGrant[] {
  const ref = effect.type === "role" && effect.ref ? { ref: effect.ref } : undefined;
  const role = effect.name === undefined ? ref && lookUpRole(ref, world) : roleNamed(effect.name, world);
  if (role?.state !== "exists") return [];
  const causes = addressesOf(role.ref, changed);
  return admittedBy(role.trust, world.snapshot)
    .filter(({ subject }) => subject === base.subject)
    .flatMap(({ trust }) =>
      roleGrants({ ...base, causes, trust: trust?.map(canonicalStatement) }, role, [], world),
    );
}

/** The addresses under which a role is changed. */
function addressesOf(role: RoleRef, changed: World): Address[] {
  if (typeof role !== "string") return [role.ref];
  const name = nameInArn(role);
  const ref = changed.effectOn("role", name)?.ref;
  return [...(ref ? [ref] : []), ...(changed.effectOn("trust", name) ? [addressOf("trust", role)] : [])];
}

/** A managed policy's statements are the same objects for every role that has it. */
const canonical: (statement: JsonObject) => JsonObject = memoizeFor((statement) =>
  hasIntrinsics(statement) ? statement : canonicalStatement(statement),
);

function roleGrants(base: AwsGrant, role: RoleLookup, session: Policy[], world: World): AwsGrant[] {
  const boundary = role.state === "exists" ? role.boundary : undefined;
  const use: AwsGrant = { ...base, role: role.ref, boundary };
  const unseen = (unknown: string): AwsGrant[] => [
    { ...use, limits: limitsOn(EVERYTHING, session), unknown },
  ];
  if (role.state === "elsewhere") return unseen("the role is in another account");
  if (role.state === "undecided") return unseen("the role's policies are not decided yet");
  if (role.state !== "exists") return [];

  const own = attempt(() => policiesOf(role, world.snapshot));
  if (own instanceof Unreadable) return unseen(own.message);
  const policies = [...own, ...session];
  const ofPolicy = ({ name, statements, unreadable }: Policy): AwsGrant[] => {
    const grant = { ...use, policy: name };
    if (unreadable !== undefined)
      return [{ ...grant, limits: limitsOn(EVERYTHING, policies), unknown: unreadable }];
    return statements
      .filter((statement) => !isDeny(statement))
      .map((statement) => ({
        ...grant,
        statement: canonical(statement),
        limits: limitsOn(statement, policies),
        unknown: hasIntrinsics(statement)
          ? "only CloudFormation can work out a function in it"
          : grant.unknown,
      }));
  };
  return [use, ...own.filter(({ type }) => type === "identity").flatMap(ofPolicy)];
}

const EVERYTHING: JsonObject = { Effect: "Allow", Action: "*", Resource: "*" };

function limitsOn(statement: JsonObject, policies: Policy[]): AwsLimit[] {
  return policies.flatMap(({ type, name, statements, unreadable }): AwsLimit[] => {
    const related = (candidates: JsonObject[]): JsonObject[] =>
      candidates.filter((other) => statementsMayOverlap(statement, other)).map(canonical);
    const denies = related(statements.filter(isDeny)).map(
      (deny): AwsLimit => ({ type: "deny", statements: [deny] }),
    );
    if (type === "identity") return denies;
    const allows = unreadable === undefined ? related(statements.filter((item) => !isDeny(item))) : undefined;
    return [...denies, { type: type === "boundary" ? type : "session-policy", name, statements: allows }];
  });
}
