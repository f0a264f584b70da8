import {
  allowActions,
  association,
  type ConfigSpec,
  type Fields,
  irsa,
  S3_READ,
  type Sandbox,
  type Scene,
  SQS_FULL,
} from "../../support/index.ts";
import { assumedRole, inlineActions } from "./grants.ts";
import type { Command } from "./host.ts";

/* Two clusters whose IRSA, pod identity and add-on entries name the same roles. */

export const SHARED_ROLES: string[] = ["ebs", "ledger", "web"];
export const WIDER: string[] = [S3_READ, SQS_FULL];

const WORKLOADS = ["kube-system/ebs-csi-controller-sa", "pay/ledger", "apps/web"];
const ADDON = "aws-ebs-csi-driver";

export function addClusters(scene: Scene, names: string[] = ["blue", "green"]): void {
  for (const name of names) scene.addCluster(name, { oidc: true }).addAddon(ADDON);
}

export function sharing(cluster: string | undefined): Fields | undefined {
  return cluster ? { annotations: { "idrecon/share-roles-with": cluster } } : undefined;
}

export function fileOf(name: string, sharesWith?: string, policies: string[] = [S3_READ]): ConfigSpec {
  const pods = (workload: string, roleName: string) =>
    association(workload, { roleName, permissionPolicyARNs: policies });
  const attachPolicy = allowActions("kms:Decrypt");
  return {
    name,
    metadata: sharing(sharesWith),
    serviceAccounts: [irsa("pay/ledger", { roleName: "ledger", attachPolicyARNs: policies, attachPolicy })],
    associations: [pods("apps/web", "web")],
    addons: [{ name: ADDON, podIdentityAssociations: [pods("kube-system/ebs-csi-controller-sa", "ebs")] }],
  };
}

export function emptied(file: ConfigSpec): ConfigSpec {
  const addons = [{ name: ADDON, podIdentityAssociations: [] }];
  return { ...file, serviceAccounts: [], associations: [], addons };
}

export const BLUE: ConfigSpec = fileOf("blue");
export const GREEN: ConfigSpec = fileOf("green", "blue");

/** What follows blue's first apply, in order. */
export const JOURNEY: Record<string, Command> = {
  "green joins": { name: "apply", file: GREEN },
  "both change": {
    name: "apply",
    file: fileOf("blue", undefined, WIDER),
    others: [fileOf("green", "blue", WIDER)],
  },
  "blue lets go": { name: "delete", file: fileOf("blue", undefined, WIDER) },
  "green changes alone": { name: "apply", file: GREEN },
  "blue comes back": { name: "apply", file: fileOf("blue", "green") },
  "blue leaves": { name: "apply", file: emptied(fileOf("blue", "green")), prune: true },
  "green goes": { name: "delete", file: GREEN },
};

/** What the pods of each cluster can do, and under which role id. */
export function podGrants({ scene }: Sandbox, clusters: string[] = ["blue", "green"]): string[] {
  return clusters.flatMap((name) =>
    WORKLOADS.flatMap((workload) => {
      const role = assumedRole(scene, scene.cluster(name), workload);
      const grants = role ? [role.id, ...role.attached, ...inlineActions(role)] : [];
      return grants.map((grant) => `${workload} on ${name} has ${grant}`);
    }),
  );
}
