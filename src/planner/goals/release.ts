import { principalKey, samePrincipal } from "../../model/arn.ts";
import type { Goal } from "../../model/goal.ts";
import type { Json } from "../../model/json.ts";
import type { RoleRemoval } from "../../kinds/role/remove.ts";

/** Tells whether one of `goals` takes a role away from the object at an address. */
export function releaseBy(goals: Goal[]): RoleRemoval["releasedBy"] {
  const byAddress = new Map(goals.map((goal) => [goal.address, goal]));
  return (user, role, snapshot) => {
    const isRole = (value: Json): boolean => typeof value === "string" && samePrincipal(value, role.arn);
    const fields = byAddress.get(user)?.decide(snapshot, true).fields ?? [];
    return fields.some(({ from, to }) => isRole(from) && !isRole(to));
  };
}

export function principalKeys(arns: (string | undefined)[]): Set<string> {
  return new Set(arns.flatMap((arn) => (arn ? [principalKey(arn)] : [])));
}
