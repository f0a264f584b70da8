import { loadConfigs } from "../../src/config/load.ts";
import type { RunOptions } from "../../src/kinds/shared/rights.ts";
import type { CommandName } from "../../src/permissions/commands.ts";
import { clusterPermissions } from "../../src/permissions/permissions.ts";
import type { Permissions } from "../../src/permissions/types.ts";
import { ACCOUNT, type ConfigSpec, clusterConfig } from "../support/index.ts";

export function permissionsFor(
  spec: ConfigSpec,
  command: CommandName,
  options: Partial<RunOptions> = {},
): Permissions {
  const {
    clusters: [config],
    errors,
  } = loadConfigs([{ name: "cluster.yaml", bytes: Buffer.from(clusterConfig(spec)) }], {});
  if (!config) throw new Error(JSON.stringify(errors));
  const run: RunOptions = { prune: false, owner: "default", roles: "stack", ...options };
  return clusterPermissions({ ...config, expectAccount: ACCOUNT }, [command], run)[command]!;
}
