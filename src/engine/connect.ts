import { AwsConnector, type AwsSettings } from "../aws/connect.ts";
import type { Environment } from "../config/source.ts";
import type { KubeconfigConnection } from "../kube/kubeconfig.ts";
import { Failure } from "../model/failure.ts";
import type { Fleet, FleetDeclaration } from "./fleet.ts";
import type { ConnectionOptions } from "./open-cloud.ts";

export type ConnectSettings = AwsSettings & Omit<ConnectionOptions, "connector" | "cache">;

/** The clients and the cache of one run. Nothing is sent until a cluster is opened. */
export function connectFleet(declaration: FleetDeclaration, settings: ConnectSettings): Fleet {
  return {
    ...declaration,
    connection: { ...settings, connector: new AwsConnector(settings), cache: new Map() },
  };
}

export async function kubeconfigOf(
  { kubeconfig: file, context }: { kubeconfig?: string; context?: string },
  { configs }: FleetDeclaration,
  env: Environment,
): Promise<KubeconfigConnection | undefined> {
  if (file === undefined && context !== undefined)
    throw new Failure("usage", "--context needs --kubeconfig.");
  if (file === undefined) return undefined;
  if (configs.length > 1) {
    throw new Failure(
      "usage",
      "--kubeconfig leads to one cluster, and the files hold several. Pick it with --cluster.",
    );
  }
  const { loadKubeconfig } = await import("../kube/kubeconfig.ts");
  return loadKubeconfig({ file, context, env });
}
