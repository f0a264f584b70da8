import { adminPolicyHolders } from "../kinds/access-entry/live.ts";
import { callerFact } from "../kinds/cluster/live.ts";
import { MASTERS_GROUP } from "../model/access.ts";
import { isServiceLinkedRole } from "../model/arn.ts";
import { attempt, attemptOr, mapTogether } from "../model/snapshot.ts";
import { kubernetesGrants, makesAdmin } from "./kubernetes/grants.ts";
import { accessOf, canSignIn, listedPrincipals, plannedPrincipals, readableRows } from "./sign-in.ts";
import type { World } from "./world.ts";

function isCertainAdmin(arn: string, world: World): boolean {
  const access = attemptOr(() => accessOf(world, arn), undefined);
  return makesAdmin(kubernetesGrants(access, world));
}

/** The principals that an access policy or `system:masters` may make admins, which takes no RBAC to see. */
function statedAdmins(world: World): string[] {
  const masters = readableRows(world).filter((row) => row.groups.includes(MASTERS_GROUP));
  return [
    ...plannedPrincipals(world),
    ...masters.map((row) => row.arn),
    ...adminPolicyHolders(world.snapshot),
  ];
}

/** Whether somebody who can sign in is certain to be a cluster admin both in `world` and in `later`. */
export function keepsAnAdmin(world: World, later: World): boolean {
  const { snapshot } = world;
  const isAdmin = (arn: string): boolean => isCertainAdmin(arn, world) && isCertainAdmin(arn, later);
  const caller = snapshot.get(callerFact);
  // The caller exists, whatever IAM lets it read of itself.
  if (isAdmin(caller) && attemptOr(() => canSignIn(caller, world), true)) return true;

  const counts = (arn: string): boolean => !isServiceLinkedRole(arn) && isAdmin(arn) && canSignIn(arn, world);
  if (statedAdmins(world).some(counts)) return true;
  // Only now is every entry read, for its groups.
  const everyone = listedPrincipals(world);
  mapTogether(everyone, (arn) => attempt(() => world.entry(arn)));
  return everyone.some(counts);
}
