import type { WorkloadKey } from "../../model/address.ts";
import type { AssociationState } from "../../model/effect.ts";
import type { StringMap } from "../../model/json.ts";
import { defineFact, type Fact, mapTogether, type Snapshot } from "../../model/snapshot.ts";

export interface AssociationSettings {
  roleArn: string;
  targetRoleArn?: string;
  disableSessionTags: boolean;
  sessionPolicy?: string;
}

export interface LiveAssociation extends AssociationSettings {
  key: WorkloadKey;
  id: string;
  arn: string;
  tags: StringMap;
  /** The add-on that owns it. */
  addon?: string;
  /** idrecon never sends it, so it stays as it is. */
  workloadIdentityConfig?: { enabled?: boolean; templateArn?: string; providerArn?: string };
  /** Milliseconds since 1970. */
  modifiedAt: number;
}

/* Keyed by `<namespace>/<name>`. */
export const associationFact: Fact<LiveAssociation | undefined> = defineFact("association");
export const associationIdFact: Fact<string | undefined> = defineFact("association id");

/** Association ids by `<namespace>/<name>`, as first listed. */
export const associationIndexFact: Fact<Map<WorkloadKey, string>> = defineFact("association index");

export function liveAssociations(snapshot: Snapshot): LiveAssociation[] {
  const keys = snapshot.get(associationIndexFact).keys();
  return mapTogether(keys, (key) => snapshot.get(associationFact, key)).filter((item) => item !== undefined);
}

export type AssociationWrite = { key: WorkloadKey } & (
  | { op: "CreateAssociation"; settings: AssociationSettings; tags: StringMap }
  /** An empty string clears a field; an undefined one is not sent. */
  | { op: "UpdateAssociation"; id: string; settings: AssociationSettings }
  | { op: "TagAssociation"; arn: string; tags: StringMap }
  | { op: "DeleteAssociation"; id: string }
);

export function stateOf(live: AssociationSettings & { addon?: string }): AssociationState {
  const { roleArn: role, targetRoleArn, disableSessionTags, sessionPolicy, addon } = live;
  return { role, targetRoleArn, disableSessionTags, sessionPolicy, addon };
}
