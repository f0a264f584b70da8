import type { Effect, RoleContent } from "../../model/effect.ts";
import type { Blocked } from "../../model/plan.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { roleFact } from "../iam/live.ts";
import { holdingStackFact } from "../stack/live.ts";
import { roleAddress, type RoleSpec } from "./spec.ts";

/** An omitted `roleName` keeps the live name, and IAM ignores its case. */
export function isRename(spec: RoleSpec, liveName: string): boolean {
  const stated = spec.config.roleName;
  return stated !== undefined && stated.toLowerCase() !== liveName.toLowerCase();
}

export function renameOutage(liveName: string): string {
  return `The role ${liveName} is deleted: running pods lose their credentials until they restart, and policies that name its ARN stop matching`;
}

export function renameObstacle(
  spec: RoleSpec,
  migrated: boolean,
  snapshot: Snapshot,
  stackName?: string,
): Blocked | undefined {
  if (migrated) {
    return {
      code: "migrated-role-renamed",
      message:
        "The role has moved to pod identity, and its association would be left naming a deleted role. Move the entry to iam.podIdentityAssociations, then rename it.",
    };
  }
  const taken = snapshot.get(roleFact, spec.config.roleName ?? "");
  if (!taken) return undefined;
  // Another run may have made this very rename since the stack was read.
  if (stackName && attemptOr(() => snapshot.get(holdingStackFact, taken.name), "") === stackName)
    return undefined;
  return {
    code: "role-name-taken",
    message: `The role cannot be renamed, as ${taken.arn} exists. Choose another roleName.`,
  };
}

/** The effects of taking a role from `before` to `after`. A rename ends one role and makes another. */
export function updateEffects(
  spec: RoleSpec,
  name: string,
  before: RoleContent | undefined,
  after: RoleContent,
): Effect[] {
  const ref = roleAddress(spec);
  if (!isRename(spec, name)) return [{ type: "role", name, ref, before, after }];
  return [
    { type: "role", name, before },
    { type: "role", name: spec.config.roleName, ref, after },
  ];
}
