import type { Document } from "../core/state.ts";
import type { ClusterScene } from "./cluster.ts";
import { splitKey } from "./workloads.ts";

const READ = ["get", "list", "watch"];
const WRITE = [...READ, "create", "update", "patch", "delete"];

const group = (name: string): Document => ({ kind: "Group", name });
const user = (name: string): Document => ({ kind: "User", name });
const account = (key: string): Document => ({ kind: "ServiceAccount", ...splitKey(key) });

/** A role with one rule, and its binding. A key with no namespace makes cluster-wide ones. */
function grant(cluster: ClusterScene, key: string, subjects: Document[], rule: Document): void {
  const metadata = splitKey(key);
  const [prefix, kind] = metadata.namespace ? ["", "Role"] : ["cluster", "ClusterRole"];
  cluster.putObject(`${prefix}roles`, { metadata, rules: [{ apiGroups: [""], ...rule }] });
  cluster.putObject(`${prefix}rolebindings`, { metadata, roleRef: { kind, name: metadata.name }, subjects });
}

export function addMessyRbac(cluster: ClusterScene): void {
  const collector = "generic-garbage-collector";
  grant(cluster, `system:controller:${collector}`, [account(`kube-system/${collector}`)], {
    apiGroups: ["*"],
    resources: ["*"],
    verbs: [...READ, "update", "patch", "delete"],
  });
  grant(cluster, "external-secrets", [account("external-secrets/external-secrets")], {
    resources: ["secrets"],
    verbs: WRITE,
  });
  for (const namespace of ["shop", "kube-system"]) {
    grant(cluster, `${namespace}/deployer`, [group("deployers")], {
      apiGroups: ["apps"],
      resources: ["deployments"],
      verbs: WRITE,
    });
  }
  grant(cluster, "shop/dashboards", [account("monitoring/grafana")], {
    resources: ["secrets"],
    resourceNames: ["orders-db"],
    verbs: ["get"],
  });
  // Left behind by somebody who signs in through the administrators' role.
  grant(cluster, "data/debug", [user("admin:ana@example.com")], {
    resources: ["pods/exec"],
    verbs: ["create"],
  });
  grant(cluster, "monitoring/status-page", [group("system:unauthenticated")], {
    resources: ["pods"],
    verbs: READ,
  });
}
