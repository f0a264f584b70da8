import type { WorkloadKey } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import type { StringMap } from "../../model/json.ts";
import type { Tool } from "../../model/managers.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import { defineFact, type Fact, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import type { Deletion } from "../common/deletion.ts";

export const ROLE_ANNOTATION = "eks.amazonaws.com/role-arn";
export const ROLE_FIELD: string = `annotations.${ROLE_ANNOTATION}`;
export const AUDIENCE_ANNOTATION = "eks.amazonaws.com/audience";
export const MANAGED_BY = "app.kubernetes.io/managed-by";
export const EKSCTL = "eksctl";

/** An annotation: `created` if we made the ServiceAccount, `patched` if we only added to it. */
export const ORIGIN_MARK = "idrecon/origin";

/** An annotation: the role that our file gave it, or `none`. */
export const ROLE_MARK = "idrecon/role";
export const NO_ROLE = "none";

export interface LiveServiceAccount {
  key: WorkloadKey;
  labels: StringMap;
  annotations: StringMap;
  resourceVersion?: string;
  /** The tool that writes it from a source of its own. */
  tool?: Tool;
  deletion?: Deletion;
}

/** Keyed by `<namespace>/<name>`. */
export const serviceAccountFact: Fact<LiveServiceAccount | undefined> = defineFact("ServiceAccount");

/** Every ServiceAccount of the cluster, as first listed. */
export const serviceAccountIndexFact: Fact<Map<WorkloadKey, LiveServiceAccount>> =
  defineFact("ServiceAccount index");

export function annotatedRole(account: LiveServiceAccount | undefined): string | undefined {
  return account?.annotations[ROLE_ANNOTATION] || undefined;
}

/** The role of a marked ServiceAccount, unless others put it there. Earlier releases kept no record. */
export function roleWeGave(account: LiveServiceAccount): string | undefined {
  const [annotated, recorded] = [annotatedRole(account), account.annotations[ROLE_MARK]];
  return recorded === undefined || samePrincipal(annotated, recorded) ? annotated : undefined;
}

/** The ServiceAccounts that name a role or carry an owner's mark. */
export function liveServiceAccounts(snapshot: Snapshot): LiveServiceAccount[] {
  const listed = [...snapshot.get(serviceAccountIndexFact).values()];
  const relevant = listed.filter((account) => annotatedRole(account) || OWNER_MARK in account.labels);
  return mapTogether(relevant, ({ key }) => snapshot.get(serviceAccountFact, key)).filter(
    (item) => item !== undefined,
  );
}

/** `null` removes a key. */
export type MapPatch = Record<string, string | null>;

export type ServiceAccountWrite = { key: WorkloadKey } & (
  | { op: "CreateServiceAccount"; labels: StringMap; annotations: StringMap }
  | { op: "PatchServiceAccount"; resourceVersion?: string; labels: MapPatch; annotations: MapPatch }
  | { op: "DeleteServiceAccount"; resourceVersion?: string }
);
