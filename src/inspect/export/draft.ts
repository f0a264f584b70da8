import type { LiveCluster } from "../../kinds/cluster/live.ts";
import type { RoleIdentity } from "../../kinds/role/spec.ts";
import { addressOf } from "../../model/address.ts";
import { principalKey } from "../../model/arn.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gaps } from "../gaps.ts";
import type { LiveObjects } from "../live-objects.ts";
import { type Holder, madeRole, type MadeRole } from "./made-role.ts";
import { othersObject } from "./marks.ts";

/** What each part of an export is drafted from. */
export interface Draft {
  snapshot: Snapshot;
  cluster: LiveCluster;
  live: LiveObjects;
  holders: Map<string, Holder>;
  gaps: Gaps;
  owner: string | undefined;
}

/** The role behind an ARN, if it was made for this very entry and is ours to declare. */
export function roleMadeFor(
  arn: string,
  isEntry: (identity: RoleIdentity) => boolean,
  { holders, gaps, owner, snapshot }: Draft,
): MadeRole | undefined {
  const holder = holders.get(principalKey(arn));
  if (!holder || (holder.identity && !isEntry(holder.identity))) return undefined;
  if (othersObject(addressOf("trust", arn), holder.tags, owner)) return undefined;
  return gaps.read("the policies of roles", () => madeRole(holder, snapshot));
}
