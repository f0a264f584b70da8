/* Turns the permission sets that a file names into the roles that they have now. */
import { type Address, addressOf } from "../../model/address.ts";
import { nameInArn, parsePrincipal, samePrincipal, withoutRolePath } from "../../model/arn.ts";
import { nameOfItem } from "../../model/config-items.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { UNREADABLE } from "../../model/goal.ts";
import { isSetPattern, namesPrincipal, permissionSetOf } from "../../model/permission-set.ts";
import { showPosition } from "../../model/places.ts";
import type { Blocked, Position } from "../../model/plan.ts";
import { attempt, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { someOf } from "../../model/words.ts";
import { isLocalPrincipal, ssoRolesFact } from "../iam/live.ts";

/** An entry or a row whose principal is a pattern. */
export interface NamedSet {
  kind: "access-entry" | "aws-auth";
  pattern: string;
  /** The address of the set's role, or of the pattern where it is blocked. */
  address: Address;
  blocked?: Blocked;
  /** The account is known to have no role for it. */
  hasNoRole?: boolean;
}

type SetLookup = { role: string } | Pick<NamedSet, "blocked" | "hasNoRole">;

const CANDIDATES_SHOWN = 20;

/** The config with each pattern replaced by its role, and without the items whose pattern is blocked. */
export function resolveSets(
  config: ClusterConfig,
  snapshot: Snapshot,
): { config: ClusterConfig; sets: NamedSet[] } {
  const principals = [...(config.accessEntries ?? []), ...(config.mappings ?? [])].map(nameOfItem);
  if (!principals.some(isSetPattern)) return { config, sets: [] };
  const sets: NamedSet[] = [];
  const isShared = ({ at }: { at: Position }): boolean => config.sharing?.origins.get(at) !== undefined;

  function resolve<Item extends { at: Position }>(
    kind: NamedSet["kind"],
    items: Item[] | undefined,
    arnOf: (item: Item) => string,
    withArn: (item: Item, arn: string) => Item,
  ): Item[] | undefined {
    const addressFor = (arn: string): Address =>
      addressOf(kind, kind === "aws-auth" ? withoutRolePath(arn) : arn);
    const overridden = new Set<Item>();
    const resolved = items?.flatMap((item) => {
      const pattern = arnOf(item);
      if (!isSetPattern(pattern)) return [item];
      const found = lookUp(pattern, snapshot);
      if (!("role" in found)) {
        sets.push({ kind, pattern, address: addressFor(pattern), ...found });
        return [];
      }
      const duplicate = items.find((other) => samePrincipal(arnOf(other), found.role));
      // As between two items with one key, the cluster's own replaces a shared one.
      if (duplicate && isShared(item) && !isShared(duplicate)) return [];
      if (duplicate && !isShared(item) && isShared(duplicate)) overridden.add(duplicate);
      else if (duplicate) {
        sets.push({
          kind,
          pattern,
          address: addressFor(pattern),
          blocked: declaredTwice(found.role, duplicate.at),
        });
        return [];
      }
      sets.push({ kind, pattern, address: addressFor(found.role) });
      return [withArn(item, found.role)];
    });
    return resolved?.filter((item) => !overridden.has(item));
  }

  const accessEntries = resolve(
    "access-entry",
    config.accessEntries,
    (entry) => entry.principalArn,
    (entry, principalArn) => ({ ...entry, principalArn }),
  );
  const mappings = resolve(
    "aws-auth",
    config.mappings,
    (mapping) => (mapping.type === "principal" ? mapping.arn : ""),
    (mapping, arn) => ({ ...mapping, arn }),
  );
  return { config: { ...config, accessEntries, mappings }, sets };
}

function lookUp(pattern: string, snapshot: Snapshot): SetLookup {
  const name = permissionSetOf(pattern);
  if (!isLocalPrincipal(pattern, snapshot)) {
    const message = `The permission set ${name} cannot be looked up in account ${parsePrincipal(pattern)?.account}, which is not the cluster's. Correct the account, or give the role's full ARN.`;
    return { blocked: { code: "missing-principal", message } };
  }
  const all = attempt(() => snapshot.get(ssoRolesFact));
  if (all instanceof Unreadable) {
    const message = `The role of the permission set ${name} could not be looked up. ${all.message}`;
    return { blocked: { code: UNREADABLE, message } };
  }
  const roles = all.filter((arn) => namesPrincipal(pattern, arn));
  const [role] = roles;
  if (!role) {
    const message = `The permission set ${name} has no role in this account. ${candidatesText(pattern, all)} Assign it to the account in IAM Identity Center, or correct its name.`;
    return { blocked: { code: "missing-principal", message }, hasNoRole: true };
  }
  if (roles.length === 1) return { role };
  const message = `The permission set ${name} has ${roles.length} roles in this account: ${roles.toSorted().join(", ")}. Give the full ARN of the one that is meant.`;
  return { blocked: { code: "ambiguous-principal", message } };
}

/** The roles whose names start most like the pattern come first. */
function candidatesText(pattern: string, roles: string[]): string {
  const wanted = nameInArn(pattern).toLowerCase();
  const commonPrefixLength = (name: string): number =>
    name
      .toLowerCase()
      .split("")
      .findIndex((letter, index) => letter !== wanted[index]);
  const names = roles.map(nameInArn).sort();
  names.sort((left, right) => commonPrefixLength(right) - commonPrefixLength(left));
  if (names.length === 0) return "No permission set has one.";
  return `The permission sets' roles are ${someOf(names, CANDIDATES_SHOWN)}.`;
}

function declaredTwice(role: string, at: Position): Blocked {
  const message = `The permission set's role is ${role}, which ${showPosition(at)} declares too. Keep one of the two.`;
  return { code: "conflict", message };
}
