import { ApiError, notFound } from "../core/errors.ts";
import type { Cluster, Document } from "../core/state.ts";
import type { Operations } from "../core/world.ts";
import { eksPage, namedCluster, seconds } from "./common.ts";

function sharedFields(cluster: Cluster): Document {
  return { clusterName: cluster.name, status: "ACTIVE", createdAt: seconds(cluster.createdAt), tags: {} };
}

export const COMPUTE_OPERATIONS: Operations = {
  ListNodegroups: (request) => eksPage(request, "nodegroups", () => namedCluster(request).nodeGroups.keys()),
  DescribeNodegroup(request) {
    const cluster = namedCluster(request);
    const name = request.params.text("nodegroupName");
    const group = cluster.nodeGroups.get(name);
    if (!group) throw notFound(`No node group found for name: ${name}.`);
    return {
      nodegroup: {
        ...sharedFields(cluster),
        nodegroupName: name,
        nodegroupArn: request.world.regionalArn("eks", cluster.region, `nodegroup/${cluster.name}/${name}/1`),
        nodeRole: group.roleArn,
        amiType: group.amiType,
        scalingConfig: { minSize: 1, maxSize: 1, desiredSize: 1 },
        health: { issues: [] },
      },
    };
  },
  ListFargateProfiles(request) {
    const { settings, state } = request.world;
    if (!settings.fargate)
      throw new ApiError(
        403,
        "AccessDeniedException",
        `Account ${state.account} is not authorized to use this service`,
      );
    return eksPage(request, "fargateProfileNames", () => namedCluster(request).fargateProfiles.keys());
  },
  DescribeFargateProfile(request) {
    const cluster = namedCluster(request);
    const name = request.params.text("fargateProfileName");
    const profile = cluster.fargateProfiles.get(name);
    if (!profile) throw notFound(`No Fargate Profile found with name: ${name}.`);
    return {
      fargateProfile: {
        ...sharedFields(cluster),
        fargateProfileName: name,
        fargateProfileArn: request.world.regionalArn(
          "eks",
          cluster.region,
          `fargateprofile/${cluster.name}/${name}/1`,
        ),
        podExecutionRoleArn: profile.roleArn,
        selectors: profile.selectors,
      },
    };
  },
};
