import type { Address } from "../../model/address.ts";
import { nameInArn, samePrincipal } from "../../model/arn.ts";
import type { RoleRef } from "../../model/effect.ts";
import type { Blocked, Field } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isLocalPrincipal, type LiveRole, roleFact } from "../iam/live.ts";
import { holdsRole } from "../stack/status.ts";
import { locateRole } from "./locate.ts";
import { isRename } from "./rename.ts";
import { roleAddress, type RoleSource, type RoleSpec } from "./spec.ts";

/** The role that an association, ServiceAccount or add-on is to name. */
export type ResolvedRole =
  | { arn: string; source?: undefined }
  /** `source` is the change that makes the role, and `arn` is undefined until it has been made. */
  | { arn?: string; source: Address };

export function roleRef(role: ResolvedRole): RoleRef {
  return role.source === undefined ? role.arn : (role.arn ?? { ref: role.source });
}

export function resolveRole(source: RoleSource, snapshot: Snapshot): ResolvedRole {
  if ("spec" in source) return { arn: currentArn(source.spec, snapshot), source: roleAddress(source.spec) };
  // The file may leave out the path of a role that has one.
  const named = lookUpNamedRole(source, snapshot);
  return { arn: named.state === "exists" ? named.role.arn : source.arn };
}

/** The ARN that a declared role has and will keep. */
export function currentArn(spec: RoleSpec, snapshot: Snapshot): string | undefined {
  const location = locateRole(spec, snapshot);
  let arn: string | undefined;
  if (location.type === "direct" || location.type === "shared") arn = location.role.arn;
  else if (location.type === "stack" && holdsRole(location.stack.status)) arn = location.stack.roleArn;
  else if (location.type === "nowhere" && spec.config.roleName)
    arn = snapshot.get(roleFact, spec.config.roleName)?.arn;
  return arn && !isRename(spec, nameInArn(arn)) ? arn : undefined;
}

export function roleField(path: string, from: string | undefined, role: ResolvedRole): Field[] {
  if (samePrincipal(from, role.arn)) return [];

  const known = role.arn !== undefined && role.source !== undefined;
  return [{ path, from: from ?? null, to: roleRef(role), ...(known ? { source: role.source } : {}) }];
}

export type NamedRole =
  { state: "exists"; role: LiveRole } | { state: "missing" | "elsewhere" | "to be made" };

/** Looks up a role that the file names by its ARN. */
export function lookUpNamedRole(source: Extract<RoleSource, { arn: string }>, snapshot: Snapshot): NamedRole {
  if (!isLocalPrincipal(source.arn, snapshot)) return { state: "elsewhere" };
  const role = snapshot.get(roleFact, nameInArn(source.arn));
  if (role) return { state: "exists", role };
  return { state: source.madeBy ? "to be made" : "missing" };
}

export function missingRole(source: RoleSource, snapshot: Snapshot): Blocked | undefined {
  if ("spec" in source || lookUpNamedRole(source, snapshot).state !== "missing") return undefined;
  return {
    code: "missing-role",
    message: `There is no role ${source.arn}. Create it, or correct its ARN in the file.`,
  };
}
