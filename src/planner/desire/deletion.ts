import { AUTH_MODE, OIDC_PROVIDER } from "../../model/address.ts";
import { emrNamespaces } from "../../model/config-parts.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { type Desire, fixedGoal, type Goal, type Intent, UNREADABLE, unchanged } from "../../model/goal.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { entryRemovalGoal } from "../../resources/access-entry/remove.ts";
import { addonRemovalGoal } from "../../resources/addon/diff.ts";
import { associationRemovalGoal } from "../../resources/association/diff.ts";
import { mappingRemovalGoal } from "../../resources/aws-auth/diff.ts";
import { clusterFact } from "../../resources/cluster/live.ts";
import { rbacRemovalGoal } from "../../resources/rbac/diff.ts";
import { locateRole } from "../../resources/role/locate.ts";
import { roleRemovalGoal } from "../../resources/role/remove.ts";
import { roleAddress } from "../../resources/role/want.ts";
import { serviceAccountRemovalGoal } from "../../resources/service-account/remove.ts";
import type { AddonPlan } from "./addon-wants.ts";
import { declaredAccounts, declaredRows } from "./declared.ts";
import { releaseBy } from "./release.ts";
import { wantsAmong } from "./role-wants.ts";
import { wantsOf } from "./wants.ts";

const REASON = "the file declares it";

/** What `delete` wants: all that the file declares gone, but for what others share. */
export function deletionDesire(config: ClusterConfig, intent: Intent, snapshot: Snapshot): Desire {
  const wants = wantsOf(config, intent, snapshot);
  const rows = declaredRows(config, snapshot.get(clusterFact)).map((row) => row.arn);
  const users = [
    ...[...wants.accounts.values()].map(({ key, irsa }) =>
      serviceAccountRemovalGoal({ key, reason: REASON, declared: { role: irsa?.role } }, intent),
    ),
    ...[...wants.associations.keys()].map((key) => associationRemovalGoal(key, REASON, intent)),
    ...wants.addons.map(addonIdentityRemoval),
    ...(config.accessEntries ?? []).map((entry) => entryRemovalGoal(entry.principalArn, REASON, intent)),
    ...[...rows, ...declaredAccounts(config)].map((subject) => mappingRemovalGoal(subject, REASON, intent)),
    ...emrNamespaces(config).map((namespace) => rbacRemovalGoal(namespace, REASON, intent)),
  ];
  const shared = { reason: REASON, releasedBy: releaseBy(users), namedInFile: new Set<string>() };
  const roles = wantsAmong(wants.sources).map((want) =>
    roleRemovalGoal(
      { ...shared, address: roleAddress(want), locate: (now) => locateRole(want, now) },
      intent,
    ),
  );
  const provider = config.withOidc ? [fixedGoal(OIDC_PROVIDER, unchanged("is shared, and stays"))] : [];
  const mode = config.authenticationMode
    ? [fixedGoal(AUTH_MODE, unchanged("cannot go back, and stays"))]
    : [];
  return { goals: [...users, ...roles, ...provider, ...mode], findings: config.findings };
}

function addonIdentityRemoval({ want, verdict }: AddonPlan): Goal {
  const address = `addon/${want.name}`;
  if (verdict?.blocked?.code === UNREADABLE) return fixedGoal(address, verdict);
  if (!want.irsaRole && !want.associations?.length)
    return fixedGoal(address, unchanged("has no identity settings"));
  return addonRemovalGoal(want, REASON);
}
