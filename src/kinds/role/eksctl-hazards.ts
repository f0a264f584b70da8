import { addressOf } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { declaredAssociations, declaredIrsa } from "../../model/declared-roles.ts";
import type { Finding } from "../../model/plan.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { associationFact, associationIndexFact } from "../association/live.ts";
import { clusterStacksFact, type LiveStack } from "../stack/live.ts";
import { identityOfRoleStack, isMadeFor, stackHolding } from "./holder.ts";
import { migratedTags } from "./migrated-tags.ts";
import { identityOfStack, IRSA_TAG, POD_IDENTITY_TAG } from "./names.ts";
import type { RoleUser } from "./own-role.ts";
import { roleAddress } from "./spec.ts";

/* Setups that work today, and that a common eksctl command would break. */

/** Migrated stacks that are still tagged as IRSA's, as release 0.1 left them. */
export function outdatedTagFindings(config: ClusterConfig | undefined, snapshot: Snapshot): Finding[] {
  return mapTogether(snapshot.get(clusterStacksFact), (stack): Finding[] => {
    const { roleArn } = stack;
    const identity = IRSA_TAG in stack.tags ? identityOfStack(stack) : undefined;
    if (!identity || !roleArn || stackHolding(roleArn, snapshot) !== stack) return [];
    const { key } = identity;
    if (!snapshot.get(associationIndexFact).has(key)) return [];
    const association = snapshot.get(associationFact, key);
    if (association?.addon || !samePrincipal(association?.roleArn, roleArn)) return [];
    const due = migratedTags({ key, roleArn }, { config }, snapshot)(stack);
    if (IRSA_TAG in due && POD_IDENTITY_TAG in due === POD_IDENTITY_TAG in stack.tags) return [];
    return [
      {
        code: "stack-tags-outdated",
        severity: "warning",
        address: roleAddress(identity),
        message: `${key} has moved to pod identity, and to eksctl its stack ${stack.name} is still IRSA's. \`eksctl delete iamserviceaccount --only-missing\` deletes the live role once the file does not list it as IRSA.`,
        fix: "Run `idrecon migrate pod-identity -f FILE --write-config` again, which mends the stack's tags.",
      },
    ];
  }).flat();
}

interface NamingEntry extends RoleUser {
  isAssociation: boolean;
}

/** Entries that name the role of their own stack by its ARN. */
export function ownStackFindings(config: ClusterConfig, snapshot: Snapshot): Finding[] {
  const irsa = declaredIrsa(config);
  const byIrsa = [...irsa].flatMap(([name, role]): NamingEntry[] => {
    const user = name.includes("/") ? { key: name } : { key: "", addon: name };
    return "arn" in role ? [{ ...user, roleArn: role.arn, isAssociation: false }] : [];
  });
  const byAssociation = [...declaredAssociations(config).values()].flatMap(({ key, role, addon }) =>
    "arn" in role ? [{ key, addon, roleArn: role.arn, isAssociation: true }] : [],
  );
  return mapTogether([...byIrsa, ...byAssociation], (entry): Finding[] => {
    const stack = stackHolding(entry.roleArn, snapshot);
    const identity = stack && identityOfRoleStack(stack, snapshot);
    if (!identity || !isMadeFor({ identity }, entry)) return [];
    // The stack's IRSA entry still gives its policies, and eksctl does not take it for the association's.
    if (entry.isAssociation && irsa.has(entry.key) && !entry.addon && !(POD_IDENTITY_TAG in stack.tags))
      return [];
    const kind = entry.isAssociation ? "pod-identity" : "service-account";
    return [
      {
        code: "own-stack-by-arn",
        severity: "warning",
        address: entry.addon ? addressOf("addon", entry.addon) : addressOf(kind, entry.key),
        message: `The entry names the role of its own stack, ${stack.name}, by ARN. ${hazardText(stack, entry)}`,
        fix: "State the role's policies in place of its ARN, as `idrecon export` writes them.",
      },
    ];
  }).flat();
}

function hazardText({ tags }: LiveStack, { addon, isAssociation }: NamingEntry): string {
  const strips = (noun: string): string =>
    `\`eksctl update ${noun} -f\` with this file would take every policy off the role.`;
  if (addon)
    return isAssociation ? strips("addon") : "`eksctl delete addon` would delete the role with the stack.";
  if (!isAssociation) return strips("iamserviceaccount");
  if (POD_IDENTITY_TAG in tags) return strips("podidentityassociation");
  if (IRSA_TAG in tags) return "`eksctl delete iamserviceaccount --only-missing` would delete the role.";
  return "eksctl no longer finds the stack, and would leave it behind.";
}
