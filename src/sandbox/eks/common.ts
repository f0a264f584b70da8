import { ApiError, invalidParameter, notFound } from "../core/errors.ts";
import type { Cluster, Document, Tags } from "../core/state.ts";
import { digest, tagFault } from "../core/values.ts";
import type { ApiRequest, World } from "../core/world.ts";

export function clusterKey({ region, name }: { region: string; name: string }): string {
  return `${region}/${name}`;
}

export function getCluster(world: World, region: string, name: string): Cluster {
  const cluster = world.state.clusters.get(clusterKey({ region, name }));
  if (!cluster) throw notFound(`No cluster found for name: ${name}.`);
  return cluster;
}

export function namedCluster({ world, region, params }: ApiRequest): Cluster {
  return getCluster(world, region, params.optionalText("clusterName") ?? params.text("name"));
}

export function invalidRequest(message: string): ApiError {
  return new ApiError(400, "InvalidRequestException", message);
}

/** EKS gives times as seconds. */
export function seconds(milliseconds: number): number {
  return milliseconds / 1000;
}

export function checkedTags(tags: Tags | undefined): Tags {
  if (!tags) return {};
  const fault = Object.keys(tags).length === 0 ? "Tags must hold at least one tag." : tagFault(tags);
  if (fault) throw invalidParameter(fault);
  return tags;
}

/** One page of an EKS list, under the response key `key`. */
export function eksPage<T>(
  { world, params }: ApiRequest,
  key: string,
  list: () => Iterable<T>,
  view: (item: T) => unknown = (item) => item,
): Document {
  const limit = Math.min(params.integer("maxResults", 1, 100) ?? 100, world.settings.pageSize);
  const token = params.optionalText("nextToken");
  const { items, next } = world.pager.page({ scope: key, token, limit, invalid: invalidParameter }, list);
  return { [key]: items.map(view), nextToken: next };
}

/** Runs a write once for each `clientRequestToken`, and answers a repeat as it answered the first. */
export function once(
  { world, region, params }: ApiRequest,
  operation: string,
  write: () => Document,
  stillExists: (answer: Document) => boolean = () => true,
): Document {
  const token = params.optionalText("clientRequestToken");
  if (token === undefined) return write();
  if (token.length < 33 || token.length > 126) {
    throw invalidParameter("The client request token parameter must be between 33 and 126 characters.");
  }
  const key = `${region}/${operation}/${token}`;
  const asked = digest(params.raw);
  const first = world.state.replays.get(key);
  if (first && (world.settings.replayReturnsDeleted || stillExists(first.answer))) {
    if (first.digest === asked || world.settings.replayIgnoresParameters) return first.answer;
    throw invalidParameter("The client request token was already used with different parameters.");
  }
  const answer = write();
  world.state.replays.set(key, { digest: asked, answer: structuredClone(answer) });
  return answer;
}
