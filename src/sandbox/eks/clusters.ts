import { randomUUID } from "node:crypto";
import { rootCertificates } from "node:tls";
import { inUse, invalidParameter, notFound } from "../core/errors.ts";
import type { Cluster, Document, Mode, NodeGroup, Update } from "../core/state.ts";
import type { ApiRequest, Operations, World } from "../core/world.ts";
import { accessPolicyArn, CLUSTER_ADMIN } from "./access-policies.ts";
import { clusterKey, eksPage, invalidRequest, namedCluster, once, seconds } from "./common.ts";
import { ensureEntry } from "./entries.ts";

const NEXT_MODE: Partial<Record<Mode, Mode>> = {
  CONFIG_MAP: "API_AND_CONFIG_MAP",
  API_AND_CONFIG_MAP: "API",
};

// The endpoint is plain HTTP, but clients insist on a certificate that parses. Any public one will do.
const CERTIFICATE = `${rootCertificates[0]}\n`;

export function nodeEntryType(group: NodeGroup): string {
  return group.amiType.startsWith("WINDOWS") ? "EC2_WINDOWS" : "EC2_LINUX";
}

/** The entries that EKS makes when a cluster first has a mode with API. */
export function addBuiltInEntries(world: World, cluster: Cluster): void {
  ensureEntry(world, cluster, {
    principalArn: world.iamArn("role/aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS"),
    username: "eks:managed",
    policies: [{ policyArn: accessPolicyArn(world, "AmazonEKSClusterInsightsPolicy") }],
  });
  if (cluster.creatorArn) {
    const policies = [{ policyArn: accessPolicyArn(world, CLUSTER_ADMIN) }];
    ensureEntry(world, cluster, { principalArn: cluster.creatorArn, policies });
  }
  if (!world.settings.modeSwitchCreatesEntries) return;
  for (const group of cluster.nodeGroups.values()) {
    ensureEntry(world, cluster, { principalArn: group.roleArn, type: nodeEntryType(group) });
  }
  for (const profile of cluster.fargateProfiles.values()) {
    ensureEntry(world, cluster, { principalArn: profile.roleArn, type: "FARGATE_LINUX" });
  }
}

export function recordUpdate(cluster: Cluster, fields: Pick<Update, "type" | "mode" | "addonName">): Update {
  const update: Update = { ...fields, id: randomUUID(), status: "InProgress", createdAt: Date.now() };
  cluster.updates.set(update.id, update);
  return update;
}

export function startClusterUpdate(
  world: World,
  cluster: Cluster,
  fields: Pick<Update, "type" | "mode">,
  durationMs: number,
): Update {
  const update = recordUpdate(cluster, fields);
  world.schedule({
    type: "cluster-update",
    cluster: clusterKey(cluster),
    updateId: update.id,
    dueAt: Date.now() + durationMs,
  });
  return update;
}

export function finishClusterUpdate(world: World, cluster: Cluster, update: Update): void {
  update.status = "Successful";
  if (!update.mode) return;
  if (cluster.mode === "CONFIG_MAP") addBuiltInEntries(world, cluster);
  cluster.mode = update.mode;
}

export function updateAnswer(update: Update): Document {
  return {
    update: {
      id: update.id,
      status: update.status,
      type: update.type,
      params: update.mode ? [{ type: "AuthenticationMode", value: JSON.stringify(update.mode) }] : [],
      createdAt: seconds(update.createdAt),
      errors: update.error ? [{ errorCode: "ConfigurationConflict", errorMessage: update.error }] : [],
    },
  };
}

function updateConfig(request: ApiRequest): Document {
  const { world, params } = request;
  const cluster = namedCluster(request);
  const wanted = params.child("accessConfig")?.optionalText("authenticationMode");
  if (!wanted) throw invalidParameter("The sandbox updates only accessConfig.authenticationMode.");
  if (Object.keys(params.raw).some((key) => !["name", "accessConfig", "clientRequestToken"].includes(key))) {
    throw invalidParameter("Only one type of update can be allowed.");
  }
  if (cluster.status !== "ACTIVE" && cluster.status !== "UPDATING") {
    throw invalidRequest("Cluster is currently not in Active State");
  }
  const running = [...cluster.updates.values()].find(
    (update) => update.status === "InProgress" && !update.addonName,
  );
  if (running) {
    throw inUse(
      `Cannot AccessConfigUpdate because cluster ${cluster.name} currently has update ${running.id} in progress`,
    );
  }
  const mode = NEXT_MODE[cluster.mode];
  if (mode !== wanted)
    throw invalidParameter(`Unsupported authentication mode update from ${cluster.mode} to ${wanted}`);
  return updateAnswer(
    startClusterUpdate(world, cluster, { type: "AccessConfigUpdate", mode }, world.settings.updateMs),
  );
}

export const CLUSTER_OPERATIONS: Operations = {
  ListClusters(request) {
    const list = () =>
      [...request.world.state.clusters.values()].filter(({ region }) => region === request.region);
    return eksPage(request, "clusters", list, (cluster) => cluster.name);
  },
  DescribeCluster(request) {
    const cluster = namedCluster(request);
    return {
      cluster: {
        name: cluster.name,
        arn: cluster.arn,
        status: cluster.status,
        version: cluster.version,
        id: cluster.outpostClusterId,
        outpostConfig: cluster.outpostClusterId && { outpostArns: [] },
        platformVersion: "eks.1",
        createdAt: seconds(cluster.createdAt),
        endpoint: `${cluster.front?.origin ?? request.world.endpoint}/kubernetes/${clusterKey(cluster)}`,
        certificateAuthority: {
          data: Buffer.from(cluster.front?.certificate ?? CERTIFICATE).toString("base64"),
        },
        identity: { oidc: { issuer: `https://${cluster.issuer}` } },
        accessConfig: { authenticationMode: cluster.mode },
        computeConfig: { enabled: cluster.autoMode },
        kubernetesNetworkConfig: { ipFamily: cluster.ipFamily },
        resourcesVpcConfig: { endpointPublicAccess: true, endpointPrivateAccess: false },
        tags: cluster.tags,
      },
    };
  },
  UpdateClusterConfig: (request) => once(request, "UpdateClusterConfig", () => updateConfig(request)),
  ListUpdates(request) {
    const { updates } = namedCluster(request);
    const addonName = request.params.optionalText("addonName");
    const list = () => [...updates.values()].filter((update) => update.addonName === addonName);
    return eksPage(request, "updateIds", list, (update) => update.id);
  },
  DescribeUpdate(request) {
    const id = request.params.text("updateId");
    const update = namedCluster(request).updates.get(id);
    if (!update || update.addonName !== request.params.optionalText("addonName")) {
      throw notFound(`No update found for ID: ${id}`);
    }
    return updateAnswer(update);
  },
};
