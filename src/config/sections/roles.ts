import { MAX_TAGS, refusedRoleTags } from "../../iam/tags.ts";
import type { RoleConfig, WellKnownPolicy } from "../../model/config.ts";
import type { JsonObject, StringMap } from "../../model/json.ts";
import type { Position } from "../../model/plan.ts";
import type { ReadContext } from "../context.ts";
import { type Fault, quote } from "../problems.ts";
import type { WrittenIrsaPolicies, WrittenPolicy, WrittenWellKnown } from "../schema/written.ts";
import { actionsIn, policyFaults } from "./policy-document.ts";

const DEFAULT_MANAGED_POLICY_QUOTA = 10;

function isSet(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).some((item) => item !== false);
  return Boolean(value);
}

/** Those of the keys that say something: an empty list, or flags that are all false, do not. */
export function keysSet<Entry extends object>(
  entry: Entry,
  keys: (keyof Entry & string)[],
): (keyof Entry & string)[] {
  return keys.filter((key) => isSet(entry[key]));
}

export function warnIgnored<Entry extends object>(
  entry: Entry,
  keys: (keyof Entry & string)[],
  why: string,
  context: ReadContext,
): void {
  for (const key of keysSet(entry, keys)) {
    context.warn("ignored-field", context.at(entry, key), `${key} has no effect ${why}. Remove it.`);
  }
}

export function reportPolicyFault({ code, message }: Fault, at: Position, context: ReadContext): void {
  if (code === "doubtful-value") context.warn(code, at, message);
  else context.error(code, at, message);
}

function checkedPolicy(written: WrittenPolicy | undefined, context: ReadContext): JsonObject | undefined {
  if (!written || Object.keys(written).length === 0) return undefined;
  const policy = written as JsonObject;
  for (const fault of policyFaults(policy))
    reportPolicyFault(fault, context.at(fault.owner, fault.key), context);
  for (const { action, owner, key } of actionsIn(policy))
    context.problems.actions.push({ action, at: context.at(owner, key) });
  return policy;
}

interface RoleFields extends Pick<RoleConfig, "policyName" | "roleName" | "boundary"> {
  policyArns?: string[];
  policy?: WrittenPolicy;
  wellKnown?: WrittenWellKnown;
}

export function roleToMake(entry: object, fields: RoleFields, context: ReadContext): RoleConfig {
  const policyArns = [...new Set(fields.policyArns)];
  if (policyArns.length > DEFAULT_MANAGED_POLICY_QUOTA) {
    const message = `${policyArns.length} managed policies are over IAM's default quota of 10 a role. Check the account's quota.`;
    context.warn("doubtful-value", context.at(entry), message);
  }
  const flags = Object.entries(fields.wellKnown ?? {});
  return {
    ...fields,
    policyArns,
    policy: checkedPolicy(fields.policy, context),
    wellKnown: flags.filter(([, wanted]) => wanted).map(([name]) => name as WellKnownPolicy),
  };
}

export function irsaRoleToMake(
  entry: WrittenIrsaPolicies & { roleName?: string },
  context: ReadContext,
): RoleConfig {
  const fields = {
    policyArns: entry.attachPolicyARNs,
    policy: entry.attachPolicy,
    wellKnown: entry.wellKnownPolicies,
    roleName: entry.roleName,
    boundary: entry.permissionsBoundary,
  };
  return roleToMake(entry, fields, context);
}

/** IAM is stricter about tags than EKS and CloudFormation, so its rules bind only where a role surely gets them. */
export function checkedTags(tags: StringMap | undefined, forRole: boolean, context: ReadContext): StringMap {
  if (!tags) return {};
  const pairs = Object.entries(tags);
  if (pairs.length > MAX_TAGS) {
    context.error(
      "invalid-tag",
      context.at(tags),
      `There are ${pairs.length} tags, and AWS takes 50. Remove some.`,
    );
    return {};
  }
  for (const [key, fault] of refusedRoleTags(tags)) {
    const message = `The tag ${quote(key)} ${fault}`;
    if (forRole) context.error("invalid-tag", context.at(tags, key), message);
    else context.warn("doubtful-value", context.at(tags, key), message);
  }
  return tags;
}
