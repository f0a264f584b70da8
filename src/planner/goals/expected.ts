import { workloadKey } from "../../model/address.ts";
import { nameInArn } from "../../model/arn.ts";
import type { ClusterConfig } from "../../model/config.ts";
import type { ReconcileOptions } from "../../model/goal.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { associationIndexFact } from "../../kinds/association/live.ts";
import { roleFact } from "../../kinds/iam/live.ts";
import { directRoleName } from "../../kinds/role/names.ts";
import { clusterStacksFact } from "../../kinds/stack/live.ts";

/** The reads of a whole file's plan that do not depend on what the cluster turns out to be. */
export function expectDeclared(config: ClusterConfig, { roles }: ReconcileOptions, snapshot: Snapshot): void {
  snapshot.expect(associationIndexFact);
  snapshot.expect(clusterStacksFact);
  for (const { namespace, name, role } of config.associations ?? []) {
    if ("arn" in role) {
      snapshot.expect(roleFact, nameInArn(role.arn));
    } else if (roles === "iam") {
      const identity = { purpose: "pod-identity", key: workloadKey(namespace, name) } as const;
      snapshot.expect(roleFact, role.make.roleName ?? directRoleName(config, identity));
    }
  }
}
