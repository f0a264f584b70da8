import { regionFromEnvironment } from "../../engine/environment.ts";
import { Failure } from "../../model/failure.ts";
import { statedOwner } from "../../model/ownership.ts";
import { accountPermissions } from "../../permissions/accounts.ts";
import type { CommandName } from "../../permissions/commands.ts";
import { clusterPermissions } from "../../permissions/permissions.ts";
import { renderPermissions } from "../../permissions/render.ts";
import { EXIT } from "../exit-codes.ts";
import type { ApplyFlags, InputFlags, OutputFlags } from "../flags.ts";
import { readClusters } from "../input.ts";
import { printErrors, printJson } from "../print.ts";

export interface PermissionsFlags
  extends InputFlags,
    OutputFlags,
    Pick<ApplyFlags, "prune" | "owner" | "roles" | "cfnRoleArn" | "assumeRoleArn" | "expectAccount"> {
  for: CommandName[];
}

const NEED_A_FILE: CommandName[] = ["plan", "apply", "delete"];

export async function permissionsCommand(flags: PermissionsFlags): Promise<number> {
  if (!flags.configFile && flags.for.some((command) => NEED_A_FILE.includes(command))) {
    throw new Failure("usage", "Name a ClusterConfig with -f FILE. See --help.");
  }
  const namesSuffice = flags.for.every((command) => command === "delete");
  const { configs, declared, errors } = await readClusters({ ...flags, namesSuffice }, () =>
    regionFromEnvironment(process.env),
  );
  if (errors.length > 0) {
    printErrors(errors, flags);
    return EXIT.failed;
  }
  const { prune = false, roles, cfnRoleArn } = flags;
  const fleet = configs.map((config) => {
    const assumeRoleArn = config.assumeRoleArn ?? flags.assumeRoleArn;
    const expectAccount = config.expectAccount ?? flags.expectAccount;
    const owner = statedOwner(flags.owner, config) ?? "default";
    const options = { prune, owner, roles, cfnRoleArn, failOn: flags.failOn };
    // The cluster that holds a shared role needs no annotation of its own.
    const sharer = declared.find(
      ({ sharesRolesWith, region }) => sharesRolesWith === config.name && region === config.region,
    );
    const placed = {
      ...config,
      assumeRoleArn,
      expectAccount,
      sharesRolesWith: config.sharesRolesWith ?? sharer?.name,
    };
    return { config: placed, permissions: clusterPermissions(placed, flags.for, options) };
  });
  const clusters = fleet.map(({ permissions }) => permissions);
  const accounts = accountPermissions(fleet);
  if (flags.output === "json") printJson({ formatVersion: 1, errors, clusters, accounts });
  else process.stdout.write(renderPermissions(clusters, accounts));
  return EXIT.ok;
}
