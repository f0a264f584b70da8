import type { JsonObject, StringMap } from "../../model/json.ts";
import type { Tool } from "../../model/managers.ts";
import { defineFact, type Fact } from "../../model/snapshot.ts";
import type { Deletion } from "../common/deletion.ts";

/** The name of the Role, of the RoleBinding and of the user that EMR on EKS needs in a namespace. */
export const EMR = "emr-containers";

export type RbacKind = "Role" | "RoleBinding";

export interface LiveRbac {
  labels: StringMap;
  resourceVersion?: string;
  /** A Role's rules, or a RoleBinding's subjects. */
  items: JsonObject[];
  /** The `<kind>/<name>` to which a RoleBinding refers. */
  roleRef?: string;
  tool?: Tool;
  deletion?: Deletion;
}

/** Keyed by `rbacKey`. */
export const rbacFact: Fact<LiveRbac | undefined> = defineFact("EMR's RBAC object");

/** The namespaces in which one of the two objects has an owner's mark, by owner. */
export const markedRbacFact: Fact<string[]> = defineFact("namespaces with marked RBAC objects");

export function rbacKey(kind: RbacKind, namespace: string): string {
  return `${kind} ${namespace}`;
}

export type RbacWrite = { kind: RbacKind; namespace: string } & (
  | { op: "CreateRbac"; items: JsonObject[]; labels: StringMap }
  | { op: "PatchRbac"; items: JsonObject[]; labels: StringMap; resourceVersion?: string }
  | { op: "DeleteRbac"; resourceVersion?: string }
);
