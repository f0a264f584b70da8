import { validationError } from "../core/errors.ts";
import type { Document } from "../core/state.ts";
import type { ApiRequest } from "../core/world.ts";

/** One page of an IAM list, under the response key `key`. */
export function iamPage<T>(
  { world, params }: ApiRequest,
  key: string,
  list: () => Iterable<T>,
  view: (item: T) => unknown = (item) => item,
): Document {
  const limit = Math.min(params.integer("MaxItems", 1, 1000) ?? 100, world.settings.pageSize);
  const token = params.optionalText("Marker");
  const { items, next } = world.pager.page({ scope: key, token, limit, invalid: validationError }, list);
  return { [key]: items.map(view), IsTruncated: next !== undefined, Marker: next };
}

export function underPath<T extends { path: string }>(
  { params }: ApiRequest,
  identities: Map<string, T>,
): T[] {
  const prefix = params.optionalText("PathPrefix") ?? "/";
  return [...identities.values()].filter((identity) => identity.path.startsWith(prefix));
}
