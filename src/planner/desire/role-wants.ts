import { parsePrincipal } from "../../model/arn.ts";
import type { ClusterConfig, RoleChoice } from "../../model/config.ts";
import { compareText } from "../../model/json.ts";
import type { LiveCluster } from "../../resources/cluster/live.ts";
import { eksctlStackName, withoutIdentifyingTags } from "../../resources/role/names.ts";
import { spelledAs } from "../../resources/role/tags.ts";
import { type RoleSource, type RoleWant, roleAddress } from "../../resources/role/want.ts";

/** Turns one entry's choice of role into its source. */
export function roleSource(
  choice: RoleChoice,
  config: ClusterConfig,
  rest: Omit<RoleWant, "config">,
): RoleSource {
  if ("arn" in choice) return { arn: choice.arn };
  const tags = withoutIdentifyingTags({ ...config.tags, ...spelledAs(config.tags, rest.tags) });
  return { want: { ...rest, config: choice.make, tags, providerPlanned: config.withOidc } };
}

export function wantsAmong(sources: (RoleSource | undefined)[]): RoleWant[] {
  return sources.flatMap((source) => (source && "want" in source ? [source.want] : []));
}

/** Finds the role that the file makes under the name in an ARN. */
export function makerFinder(roles: RoleWant[], cluster: LiveCluster): (arn: string) => RoleWant | undefined {
  const byName = new Map(
    roles.flatMap((want) =>
      want.config.roleName ? [[want.config.roleName.toLowerCase(), want] as const] : [],
    ),
  );
  return (arn) => {
    const principal = byName.size > 0 ? parsePrincipal(arn) : undefined;
    const isLocalRole = principal?.type === "role" && principal.account === cluster.account;
    return isLocalRole ? byName.get(principal.name.toLowerCase()) : undefined;
  };
}

/** Fills in what each source can know only from the others: who makes a named role, and who gets a shared name. */
export function relateSources(sources: RoleSource[], cluster: LiveCluster): void {
  const roles = wantsAmong(sources);
  const makerOf = makerFinder(roles, cluster);
  for (const source of sources) {
    if ("arn" in source) source.madeBy = makerOf(source.arn);
  }
  const taken = new Set<string>();
  for (const want of roles.toSorted((left, right) => compareText(roleAddress(left), roleAddress(right)))) {
    const name = eksctlStackName(cluster.name, want);
    want.yieldsName = taken.has(name);
    taken.add(name);
  }
}
