import { loadConfigs } from "../../src/config/load.ts";
import type { PermissionOptions } from "../../src/kinds/common/rights.ts";
import type { CommandName } from "../../src/permissions/commands.ts";
import { clusterPermissions } from "../../src/permissions/permissions.ts";
import type { Permissions } from "../../src/permissions/types.ts";
import {
  ACCOUNT,
  accessEntry,
  association,
  type ConfigSpec,
  clusterConfig,
  irsa,
  roleArn,
  S3_READ,
} from "../support/index.ts";

/** A file for which every kind asks for all that it can. */
export const EVERY_RIGHT: ConfigSpec = {
  serviceAccounts: [irsa("shop/orders"), irsa("shop/named", { roleName: "named" })],
  associations: [association("data/spark"), association("data/airflow", { roleARN: roleArn("pods") })],
  mode: "API_AND_CONFIG_MAP",
  accessEntries: [accessEntry(roleArn("developers")), accessEntry(roleArn("nodes"), { type: "EC2_LINUX" })],
  mappings: [{ serviceName: "emr-containers", namespace: "emr" }],
  addons: [{ name: "eks-pod-identity-agent" }, { name: "vpc-cni", attachPolicyARNs: [S3_READ] }],
};

export function permissionsFor(
  spec: ConfigSpec,
  command: CommandName,
  options: Partial<PermissionOptions> = {},
): Permissions {
  const {
    clusters: [config],
    errors,
  } = loadConfigs([{ name: "cluster.yaml", bytes: Buffer.from(clusterConfig(spec)) }], {});
  if (!config) throw new Error(JSON.stringify(errors));
  const run: PermissionOptions = { prune: false, owner: "default", roles: "stack", ...options };
  return clusterPermissions({ ...config, expectAccount: ACCOUNT }, [command], run)[command]!;
}
