import type { Blocked } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { roleFact } from "../iam/live.ts";
import type { RoleWant } from "./want.ts";

/** An omitted `roleName` keeps the live name, and IAM ignores its case. */
export function isRename(want: RoleWant, liveName: string): boolean {
  const stated = want.config.roleName;
  return stated !== undefined && stated.toLowerCase() !== liveName.toLowerCase();
}

export function renameOutage(liveName: string): string {
  return `The role ${liveName} is deleted: running pods lose their credentials until they restart, and policies that name its ARN stop matching`;
}

export function takenName(want: RoleWant, snapshot: Snapshot): Blocked | undefined {
  const taken = snapshot.get(roleFact, want.config.roleName ?? "");
  if (!taken) return undefined;
  return {
    code: "role-name-taken",
    message: `The role cannot be renamed, as ${taken.arn} exists. Choose another roleName.`,
  };
}
