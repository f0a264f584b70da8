import { ApiError } from "../core/errors.ts";
import type { Cluster, Tags } from "../core/state.ts";
import { asList, tagFault } from "../core/values.ts";
import type { ApiRequest, Operations } from "../core/world.ts";
import { clusterKey } from "./common.ts";

type Taggable = { arn: string; tags: Tags };

function childOf(cluster: Cluster, kind: string, path: string[]): Taggable | undefined {
  if (kind === "podidentityassociation") return cluster.associations.get(path[0] ?? "");
  if (kind === "access-entry") return cluster.entries.get(path.slice(0, 3).join("/").toLowerCase());
  if (kind === "addon") return cluster.addons.get(path[0] ?? "");
  return cluster;
}

function namedResource({ world, region, params }: ApiRequest): Taggable {
  const arn = params.text("resourceArn");
  const [kind = "", name = "", ...path] = arn.split(":").slice(5).join(":").split("/");
  const cluster = world.state.clusters.get(clusterKey({ region, name }));
  const resource = cluster && childOf(cluster, kind, path);
  if (resource?.arn !== arn) throw new ApiError(404, "NotFoundException", "Resource was not found");
  return resource;
}

export const TAG_OPERATIONS: Operations = {
  ListTagsForResource: (request) => ({ tags: namedResource(request).tags }),
  TagResource(request) {
    const resource = namedResource(request);
    const added = request.params.map("tags") ?? {};
    const tags = { ...resource.tags, ...added };
    const fault = Object.keys(added).length === 0 ? "Tags must hold at least one tag." : tagFault(tags);
    if (fault) throw new ApiError(400, "BadRequestException", fault);
    request.world.eksLag.changing(resource);
    resource.tags = tags;
    return {};
  },
  UntagResource(request) {
    const resource = namedResource(request);
    const keys = asList(request.params.raw.tagKeys);
    request.world.eksLag.changing(resource);
    resource.tags = Object.fromEntries(Object.entries(resource.tags).filter(([key]) => !keys.includes(key)));
    return {};
  },
};
