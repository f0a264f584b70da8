import type { PolicyRule } from "../../model/rbac.ts";
import { CORE, READ, rule } from "./access-policies.ts";

/** The most that Kubernetes' Node authorizer lets a kubelet do. It narrows most of this to the node's own objects. */
export const NODE_RULES: PolicyRule[] = [
  rule(READ, CORE, "configmaps nodes pods secrets services"),
  rule("get", CORE, "endpoints persistentvolumeclaims persistentvolumes serviceaccounts"),
  rule("create", CORE, "pods pods/eviction serviceaccounts/token"),
  rule("delete", CORE, "pods"),
  rule("create update patch", "core events.k8s.io", "events"),
  rule("create update patch", CORE, "nodes"),
  rule("update patch", CORE, "nodes/status persistentvolumeclaims/status pods/status"),
  rule("create", "authentication.k8s.io authorization.k8s.io", "subjectaccessreviews tokenreviews"),
  rule(`${READ} create`, "certificates.k8s.io", "certificatesigningrequests"),
  rule("get create update patch delete", "coordination.k8s.io storage.k8s.io", "csinodes leases"),
  rule(READ, "node.k8s.io storage.k8s.io", "csidrivers runtimeclasses"),
  rule("get", "storage.k8s.io", "volumeattachments"),
];
