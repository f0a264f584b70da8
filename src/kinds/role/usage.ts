import { trustsProvider } from "../../iam/trust.ts";
import { type Address, addressOf } from "../../model/address.ts";
import { nameInArn, principalKey, samePrincipal } from "../../model/arn.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { entryIndex } from "../access-entry/live.ts";
import { liveAddons } from "../addon/live.ts";
import { liveAssociations } from "../association/live.ts";
import { clusterFact } from "../cluster/live.ts";
import { type LiveRole, roleFact } from "../iam/live.ts";
import { annotatedRole, liveServiceAccounts } from "../service-account/live.ts";
import { type LiveStack, stackRolesFact } from "../stack/live.ts";

/** The addresses of the objects in this cluster that name a role. */
export function usersOfRole(role: LiveRole, snapshot: Snapshot): Address[] {
  const isIt = (arn: string | undefined): boolean =>
    Boolean(arn?.endsWith(role.name)) && samePrincipal(arn, role.arn);
  const users = liveAssociations(snapshot)
    .filter((association) => isIt(association.roleArn) || isIt(association.targetRoleArn))
    .map((association) =>
      association.addon ? addressOf("addon", association.addon) : addressOf("pod-identity", association.key),
    );
  users.push(
    ...(entryIndex(snapshot).get(principalKey(role.arn)) ?? []).map((arn) => addressOf("access-entry", arn)),
  );

  const provider = snapshot.get(clusterFact).providerArn ?? "";
  if (role.trust.some((statement) => trustsProvider(statement, provider))) {
    const addons = liveAddons(snapshot).filter((addon) => isIt(addon.irsaRoleArn));
    // An add-on's ServiceAccounts carry its role for as long as it does.
    const accounts =
      addons.length > 0
        ? []
        : liveServiceAccounts(snapshot).filter((account) => isIt(annotatedRole(account)));
    users.push(
      ...addons.map((addon) => addressOf("addon", addon.name)),
      ...accounts.map((account) => addressOf("service-account", account.key)),
    );
  }
  return [...new Set(users)];
}

/** The roles of a stack that exist in IAM. A stack that failed has no output to name them. */
export function rolesLeftBy(stack: LiveStack, snapshot: Snapshot): LiveRole[] {
  const names = stack.roleArn ? [nameInArn(stack.roleArn)] : snapshot.get(stackRolesFact, stack.id);
  return names.map((name) => snapshot.get(roleFact, name)).filter((role) => role !== undefined);
}
