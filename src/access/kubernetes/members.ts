import { clusterFact } from "../../kinds/cluster/live.ts";
import type { KubernetesGrant } from "../../model/grant.ts";
import { accessOf } from "../sign-in.ts";
import type { World } from "../world.ts";
import { rbacGrants } from "./rbac.ts";

/** A mapped account's users and roles sign in under their ARNs, which RBAC may bind. One with an entry or a row goes by that. */
export function memberGrants(account: string, world: World): KubernetesGrant[] {
  const { partition } = world.snapshot.get(clusterFact);
  return [`iam::${account}:user/{{Name}}`, `sts::${account}:assumed-role/{{Name}}/{{SessionName}}`]
    .flatMap((member) => rbacGrants({ username: `arn:${partition}:${member}`, groups: [] }, world).grants)
    .filter(({ source }) => source.type === "binding" && accessOf(world, source.as.name)?.via === "account");
}
