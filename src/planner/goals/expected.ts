import { nameInArn } from "../../model/arn.ts";
import type { ClusterConfig } from "../../model/config.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { associationIndexFact } from "../../kinds/association/live.ts";
import { roleFact } from "../../kinds/iam/live.ts";
import { clusterStacksFact } from "../../kinds/stack/live.ts";

/** The reads of a whole file's plan that do not depend on what the cluster turns out to be. */
export function expectDeclared({ associations = [] }: ClusterConfig, snapshot: Snapshot): void {
  snapshot.expect(associationIndexFact);
  snapshot.expect(clusterStacksFact);
  for (const { role } of associations) {
    if ("arn" in role) snapshot.expect(roleFact, nameInArn(role.arn));
  }
}
