import type { AddressInfo } from "node:net";
import { DEFAULT_SETTINGS, type Settings } from "./core/settings.ts";
import { emptyState, type State } from "./core/state.ts";
import { World } from "./core/world.ts";
import { Faults } from "./faults.ts";
import { type Credentials, DEFAULT_CALLER_ROLE, DEFAULT_CREDENTIALS } from "./iam/sts.ts";
import type { Access } from "./kube/access.ts";
import { serviceTrust } from "./scene/documents.ts";
import { Scene } from "./scene/scene.ts";
import { listen } from "./server.ts";
import { type Snapshot, snapshotOf } from "./snapshot.ts";
import { loadState, StateSaver } from "./state-file.ts";
import type { Call } from "./wire/exchange.ts";

export { ApiError, SandboxError } from "./core/errors.ts";
export type { Document } from "./core/state.ts";
export { isBuiltInAddon, LEGACY_ADDON_VERSION, POD_IDENTITY_AGENT } from "./eks/catalogue.ts";
export type { CallMatch, Fault } from "./faults.ts";
export { ROLE_ANNOTATION } from "./kube/store.ts";
export type { ClusterScene } from "./scene/cluster.ts";
export { allowActions, podTrust, policyDocument, roleTemplate, serviceTrust } from "./scene/documents.ts";
export { addMessyCluster, MESSY_CLUSTER } from "./scene/messy.ts";
export type { ClusterSpec } from "./scene/scene.ts";
export type { Access, Call, Credentials, Faults, Scene, Settings, Snapshot, State };

export const DEFAULT_ACCOUNT = "111122223333";

export interface SandboxOptions {
  /** A state file that exists decides the account and the partition. */
  account?: string;
  partition?: string;
  /** By default any free port. */
  port?: number;
  settings?: Partial<Settings>;
  stateFile?: string;
  /** A state to start from, such as a copy of another sandbox's. The sandbox changes it in place. */
  state?: State;
  /** Set to false for a server that runs for long, as the call log only grows. */
  logCalls?: boolean;
}

export interface Sandbox {
  endpoint: string;
  account: string;
  /** The default caller: the role `deployer`, which created every cluster unless a scene says otherwise. */
  credentials: Credentials;
  scene: Scene;
  /** The state as it stands. Unlike `scene.state`, looking at it does none of the work that is due. */
  rawState: State;
  settings: Settings;
  faults: Faults;
  /** Every request, in order of arrival. */
  calls: Call[];
  /** IAM actions that stacks have used with their caller's rights. */
  stackActions: Set<string>;
  /** Exceptions from the sandbox's own code or from a hook. Each was answered with a 500. */
  crashes: unknown[];
  /** A principal's effective access to a cluster, by default the first one. */
  access(principalArn: string, cluster?: string, region?: string): Access;
  snapshot(): Snapshot;
  close(): Promise<void>;
}

export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const { stateFile, account = DEFAULT_ACCOUNT, partition = "aws", logCalls = true } = options;
  const saved = stateFile === undefined ? options.state : await loadState(stateFile);
  const world = new World(saved ?? emptyState(account, partition), {
    ...DEFAULT_SETTINGS,
    ...options.settings,
  });
  const scene = new Scene(world);
  if (!saved) {
    scene.addRole(DEFAULT_CALLER_ROLE);
    const trust = [serviceTrust("eks.amazonaws.com")];
    scene.addRole("AWSServiceRoleForAmazonEKS", { path: "/aws-service-role/eks.amazonaws.com/", trust });
  }

  const faults = new Faults();
  const calls: Call[] = [];
  const crashes: unknown[] = [];
  const saver = stateFile === undefined ? undefined : new StateSaver(stateFile, world.state);
  world.denies = (action) => faults.denies(action);
  world.onChange = () => saver?.changed();
  const record = (call: Call) => {
    if (logCalls) calls.push(call);
  };
  const parts = { world, faults, record, crashed: (error: unknown) => void crashes.push(error) };
  const server = await listen(parts, options.port ?? 0).catch((error: unknown) => {
    saver?.close();
    throw error;
  });
  world.endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    endpoint: world.endpoint,
    account: world.state.account,
    credentials: { ...DEFAULT_CREDENTIALS },
    scene,
    rawState: world.state,
    settings: world.settings,
    faults,
    calls,
    stackActions: world.stackActions,
    crashes,
    access(principalArn, cluster, region) {
      const found = [...world.state.clusters.values()].find(
        (other) => other.name === (cluster ?? other.name) && other.region === (region ?? other.region),
      );
      if (!found) throw new Error(`The sandbox has no cluster ${cluster ?? "at all"}.`);
      return scene.cluster(found.name, found.region).access(principalArn);
    },
    snapshot: () => snapshotOf(scene.state),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
      saver?.close();
    },
  };
}
