import { nameInArn, principalKey } from "../../model/arn.ts";
import { groupBy } from "../../model/group.ts";
import { memoizeFor } from "../../model/memoize.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { roleFact } from "../iam/live.ts";
import { clusterOfStack, clusterStacksFact, type LiveStack } from "../stack/live.ts";
import { holdsRole } from "../stack/status.ts";
import { templateRoleOf } from "./locate.ts";
import {
  eksctlStackName,
  hasGarbledTags,
  hashedStackName,
  identityOfDirectRole,
  identityOfStack,
} from "./names.ts";
import type { RoleIdentity } from "./spec.ts";

/** Whom eksctl or idrecon made a role for, and the stack that holds it, if one does. */
export interface RoleOrigin {
  identity: RoleIdentity;
  stack?: LiveStack;
}

const DESCRIPTION = /^IAM role for (serviceaccount )?"(.+)" \[/;

/**
 * A migrated stack may lack the tag that says whose it is, and two keys can share a stack's name. The
 * template's description tells them apart.
 */
export function identityOfRoleStack(stack: LiveStack, snapshot: Snapshot): RoleIdentity | undefined {
  if (!hasGarbledTags(stack)) return identityOfStack(stack);
  const description = templateRoleOf(stack, snapshot)?.template.Description;
  const [, ofAccount, name] = DESCRIPTION.exec(typeof description === "string" ? description : "") ?? [];
  if (!name) return undefined;
  const identity: RoleIdentity = ofAccount
    ? { purpose: "irsa", key: name }
    : { purpose: "addon-irsa", key: "", addon: name };
  const cluster = snapshot.get(clusterFact).name;
  const names = [eksctlStackName(cluster, identity), hashedStackName(cluster, identity)];
  return names.includes(stack.name) ? identity : undefined;
}

const stacksByRole = memoizeFor((stacks: LiveStack[]) =>
  groupBy(stacks, ({ roleArn = "" }) => principalKey(roleArn)),
);

/** The stack of this cluster that holds a role, as first listed. */
export function stackHolding(roleArn: string, snapshot: Snapshot): LiveStack | undefined {
  const index = stacksByRole(snapshot.get(clusterStacksFact));
  const { name } = snapshot.get(clusterFact);
  return index
    .get(principalKey(roleArn))
    ?.find((stack) => holdsRole(stack.status) && (clusterOfStack(stack) ?? name) === name);
}

/** Undefined for a role that neither tool made for this cluster. */
export function originOf(roleArn: string, snapshot: Snapshot): RoleOrigin | undefined {
  const stack = stackHolding(roleArn, snapshot);
  const tags = stack ? {} : (snapshot.get(roleFact, nameInArn(roleArn))?.tags ?? {});
  const identity = stack
    ? identityOfRoleStack(stack, snapshot)
    : identityOfDirectRole(tags, snapshot.get(clusterFact));
  return identity && { identity, stack };
}

/** Whether the role was made for this ServiceAccount, or for the add-on that it belongs to. */
export function isMadeFor({ identity }: RoleOrigin, user: { key: string; addon?: string }): boolean {
  if (!identity.addon) return identity.key === user.key;
  const name = (key: string): string => key.slice(key.indexOf("/") + 1);
  const sameAccount = identity.key === "" || name(identity.key) === name(user.key);
  return identity.addon.toLowerCase() === user.addon && sameAccount;
}
