import { parsePrincipal } from "../../model/arn.ts";
import type { RoleChoice } from "../../model/config.ts";
import { compareText } from "../../model/json.ts";
import type { LiveCluster } from "../cluster/live.ts";
import type { ClusterDeclaration } from "../kind.ts";
import { eksctlStackName, withoutIdentifyingTags } from "./names.ts";
import { roleAddress, type RoleSource, type RoleSpec } from "./spec.ts";
import { spelledAs } from "./tags.ts";

type Without<Spec, Key extends PropertyKey> = Spec extends unknown ? Omit<Spec, Key> : never;

/** Turns one entry's choice of role into its source. */
export function roleSource(
  choice: RoleChoice,
  { config, options }: SourceContext,
  entry: Without<RoleSpec, "config" | "findByTags" | "stackNameTaken" | "predecessor">,
): RoleSource {
  if ("arn" in choice) return { arn: choice.arn };
  const tags = withoutIdentifyingTags({ ...config.tags, ...spelledAs(config.tags, entry.tags) });
  return {
    spec: {
      ...entry,
      config: choice.make,
      tags,
      findByTags: options.prune,
      sharesWith: config.sharesRolesWith,
    },
  };
}

export type SourceContext = Pick<ClusterDeclaration, "config" | "options">;

export function specsAmong(sources: (RoleSource | undefined)[]): RoleSpec[] {
  return sources.flatMap((source) => (source && "spec" in source ? [source.spec] : []));
}

/** Finds the role that the file makes under the name in an ARN. */
export function declaredRoleFinder(
  roles: RoleSpec[],
  cluster: LiveCluster,
): (arn: string) => RoleSpec | undefined {
  const byName = new Map(
    roles.flatMap((spec) =>
      spec.config.roleName ? [[spec.config.roleName.toLowerCase(), spec] as const] : [],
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
  const roles = specsAmong(sources);
  const declaredRoleAt = declaredRoleFinder(roles, cluster);
  for (const source of sources) {
    if ("arn" in source) source.madeBy = declaredRoleAt(source.arn);
  }
  const taken = new Set<string>();
  for (const spec of roles.toSorted((left, right) => compareText(roleAddress(left), roleAddress(right)))) {
    const name = eksctlStackName(cluster.name, spec);
    spec.stackNameTaken = taken.has(name);
    taken.add(name);
  }
}
