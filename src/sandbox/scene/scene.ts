import type { Cluster, Mode, Tags } from "../core/state.ts";
import { digest } from "../core/values.ts";
import { POD_IDENTITY_AGENT } from "../eks/catalogue.ts";
import { addBuiltInEntries } from "../eks/clusters.ts";
import { clusterKey, getCluster } from "../eks/common.ts";
import { AccountScene, DEFAULT_REGION } from "./account.ts";
import { ClusterScene } from "./cluster.ts";

export interface ClusterSpec {
  region?: string;
  /** API_AND_CONFIG_MAP by default. */
  mode?: Mode;
  /** The default caller by default; `null` for a cluster whose creator has no access. */
  creatorArn?: string | null;
  /** Whether the pod identity agent is installed, as it is by default. */
  agent?: boolean;
  /** Whether the OIDC provider exists. By default it does not. */
  oidc?: boolean;
  autoMode?: boolean;
  ipFamily?: "ipv4" | "ipv6";
  status?: string;
  tags?: Tags;
}

/** The account and its clusters. */
export class Scene extends AccountScene {
  addCluster(name: string, spec: ClusterSpec = {}): ClusterScene {
    const { region = DEFAULT_REGION, creatorArn = this.callerArn } = spec;
    if (this.hasCluster(name, region))
      throw new Error(`The sandbox already has a cluster ${name} in ${region}.`);
    const arn = this.world.regionalArn("eks", region, `cluster/${name}`);
    const domain = this.world.urlSuffix;
    const cluster: Cluster = {
      name,
      region,
      arn,
      status: spec.status ?? "ACTIVE",
      version: "1.33",
      mode: spec.mode ?? "API_AND_CONFIG_MAP",
      autoMode: spec.autoMode ?? false,
      ipFamily: spec.ipFamily ?? "ipv4",
      issuer: `oidc.eks.${region}.${domain}/id/${digest(arn).slice(0, 32).toUpperCase()}`,
      creatorArn: creatorArn ?? undefined,
      tags: spec.tags ?? {},
      createdAt: Date.now(),
      associations: new Map(),
      associationIds: new Map(),
      entries: new Map(),
      addons: new Map(),
      nodeGroups: new Map(),
      fargateProfiles: new Map(),
      updates: new Map(),
      objects: new Map(),
      resourceVersion: 0,
    };
    this.change(() => {
      this.state.clusters.set(clusterKey(cluster), cluster);
      if (cluster.mode !== "CONFIG_MAP") addBuiltInEntries(this.world, cluster);
    });
    const scene = this.cluster(name, region);
    for (const namespace of ["default", "kube-system"]) scene.addServiceAccount(`${namespace}/default`);
    if (spec.agent ?? !spec.autoMode) scene.addAddon(POD_IDENTITY_AGENT);
    if (spec.oidc) scene.addOidcProvider();
    return scene;
  }

  hasCluster(name: string, region: string = DEFAULT_REGION): boolean {
    return this.state.clusters.has(clusterKey({ region, name }));
  }

  cluster(name: string, region: string = DEFAULT_REGION): ClusterScene {
    return new ClusterScene(this.world, this, getCluster(this.world, region, name));
  }
}
