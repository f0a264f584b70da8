import { entryRemovalGoal } from "../../kinds/access-entry/remove.ts";
import { addonRemovalGoal } from "../../kinds/addon/diff.ts";
import { associationRemovalGoal } from "../../kinds/association/diff.ts";
import { mappingRemovalGoal } from "../../kinds/aws-auth/diff.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import { rbacRemovalGoal } from "../../kinds/rbac/diff.ts";
import { locateRole } from "../../kinds/role/locate.ts";
import { roleRemovalGoal } from "../../kinds/role/remove.ts";
import { roleAddress } from "../../kinds/role/spec.ts";
import { serviceAccountRemovalGoal } from "../../kinds/service-account/remove.ts";
import { addressOf, AUTH_MODE, OIDC_PROVIDER } from "../../model/address.ts";
import { emrNamespaces } from "../../model/config-parts.ts";
import type { ClusterConfig } from "../../model/config.ts";
import {
  fixedGoal,
  type Goal,
  type GoalSet,
  type ReconcileOptions,
  unchanged,
  UNREADABLE,
} from "../../model/goal.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { AddonPlan } from "./addon-specs.ts";
import { declaredAccounts, declaredRows } from "./declared.ts";
import { releaseBy } from "./release.ts";
import { specsAmong } from "./role-specs.ts";
import { workloadSpecs } from "./specs.ts";

const REASON = "the file declares it";

/** What `delete` wants: all that the file declares gone, but for what others share. */
export function deletionGoals(config: ClusterConfig, options: ReconcileOptions, snapshot: Snapshot): GoalSet {
  const specs = workloadSpecs(config, options, snapshot);
  const rows = declaredRows(config, snapshot.get(clusterFact)).map((row) => row.arn);
  const users = [
    ...[...specs.accounts.values()].map(({ key, irsa }) =>
      serviceAccountRemovalGoal({ key, reason: REASON, declared: { role: irsa?.role } }, options),
    ),
    ...[...specs.associations.keys()].map((key) => associationRemovalGoal(key, REASON, options)),
    ...specs.addons.map(addonIdentityRemoval),
    ...(config.accessEntries ?? []).map((entry) => entryRemovalGoal(entry.principalArn, REASON, options)),
    ...[...rows, ...declaredAccounts(config)].map((subject) => mappingRemovalGoal(subject, REASON, options)),
    ...emrNamespaces(config).map((namespace) => rbacRemovalGoal(namespace, REASON, options)),
  ];
  const shared = { reason: REASON, releasedBy: releaseBy(users), namedInFile: new Set<string>() };
  const roles = specsAmong(specs.sources).map((spec) =>
    roleRemovalGoal(
      { ...shared, address: roleAddress(spec), locate: (now) => locateRole(spec, now) },
      options,
    ),
  );
  const provider = config.withOidc ? [fixedGoal(OIDC_PROVIDER, unchanged("is shared, and stays"))] : [];
  const mode = config.authenticationMode
    ? [fixedGoal(AUTH_MODE, unchanged("cannot go back, and stays"))]
    : [];
  return { goals: [...users, ...roles, ...provider, ...mode], findings: config.findings };
}

function addonIdentityRemoval({ spec, verdict }: AddonPlan): Goal {
  const address = addressOf("addon", spec.name);
  if (verdict?.blocked?.code === UNREADABLE) return fixedGoal(address, verdict);
  if (!spec.irsaRole && !spec.associations?.length)
    return fixedGoal(address, unchanged("has no identity settings"));
  return addonRemovalGoal(spec, REASON);
}
