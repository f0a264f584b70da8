/* The uses of a role that no change to its own cluster can end. */
import { missingStatements } from "../iam/canonical.ts";
import { isAllow, principalsOf } from "../iam/statement.ts";
import { PODS_SERVICE } from "../iam/trust.ts";
import { callerFact, clusterFact } from "../kinds/cluster/live.ts";
import { instanceProfilesFact, type LiveRole } from "../kinds/iam/live.ts";
import { neighbourNames, neighbourObjects, neighbours } from "../kinds/neighbour/live.ts";
import { nameInArn, parsePrincipal, principalKey, samePrincipal } from "../model/arn.ts";
import { declaredPrincipals, statedAccount, workloadRoles } from "../model/config-parts.ts";
import type { ClusterConfig } from "../model/config.ts";
import { type JsonObject, sortedSet } from "../model/json.ts";
import { memoizeFor } from "../model/memoize.ts";
import { attemptOptional, mapTogether, type Snapshot, Unreadable } from "../model/snapshot.ts";
import { entryUse, type RoleUse, workloadUses } from "./role-users.ts";

const PRINCIPAL_TYPES = ["AWS", "Service", "Federated", "CanonicalUser"];
const EKS_PROVIDER = /:oidc-provider\/oidc[.-]eks\./;

/** In words. `own` is the trust that the role was given for its entry, which may name a former issuer. */
export function outsideUses(role: LiveRole, own: JsonObject[], snapshot: Snapshot): string[] {
  const ours = [PODS_SERVICE, snapshot.get(clusterFact).providerArn];
  const outsidersIn = (trust: JsonObject[]): string[] =>
    trust
      .filter(isAllow)
      .flatMap((statement) => PRINCIPAL_TYPES.flatMap((type) => principalsOf(statement, type)))
      .filter((principal) => !ours.includes(principal));
  const added = outsidersIn(missingStatements(role.trust, own));
  const admitted = sortedSet(outsidersIn(role.trust)).flatMap((principal) => {
    const cluster = clusterWithProvider(principal, snapshot);
    if (cluster) return `the cluster ${cluster}, whose issuer its trust admits`;
    return added.includes(principal) ? `${principal}, which its trust admits` : [];
  });
  return [
    ...admitted,
    ...snapshot.get(instanceProfilesFact, role.name).map((name) => `the instance profile ${name}`),
    ...(samePrincipal(role.arn, snapshot.get(callerFact)) ? ["this run, which is signed in with it"] : []),
  ];
}

function clusterWithProvider(principal: string, snapshot: Snapshot): string | undefined {
  const clusters = EKS_PROVIDER.test(principal) ? attemptOptional(() => neighbours(snapshot)) : [];
  if (clusters instanceof Unreadable) return undefined;
  return clusters.find(({ providerArn }) => providerArn === principal)?.name;
}

export interface NeighbourUse extends RoleUse {
  cluster: string;
}

/** The objects of the region's other clusters that name a role, and the reads for them that were refused. */
export function neighbourUses(
  arn: string,
  planning: boolean,
  snapshot: Snapshot,
): { uses: NeighbourUse[]; refused: Unreadable[] } {
  const names = attemptOptional(() => neighbourNames(snapshot));
  if (names instanceof Unreadable) return { uses: [], refused: [names] };
  const isIt = (other: string): boolean => samePrincipal(other, arn);
  const found = mapTogether(names, (cluster) =>
    attemptOptional(() => {
      const { associations, entries } = neighbourObjects(cluster, planning, snapshot);
      const uses = [...workloadUses({ associations }, isIt), ...entries.filter(isIt).map(entryUse)];
      return uses.map((use) => ({ ...use, cluster }));
    }),
  );
  return {
    uses: found.flatMap((item) => (item instanceof Unreadable ? [] : item)),
    refused: found.filter((item) => item instanceof Unreadable),
  };
}

export function neighbourUseText({ user, cluster }: NeighbourUse): string {
  return `${user} on the cluster ${cluster}`;
}

/** Whether a file names a role: by its ARN anywhere, or by `roleName` unless its cluster is in another account. */
export function namesRole(config: ClusterConfig, arn: string): boolean {
  const { arns, names } = rolesNamedIn(config);
  const principal = parsePrincipal(arn);
  if (arns.has(principalKey(arn))) return true;
  const mayShareAccount = (statedAccount(config) ?? principal?.account) === principal?.account;
  return mayShareAccount && names.has(nameInArn(arn).toLowerCase());
}

const rolesNamedIn = memoizeFor((config: ClusterConfig) => {
  const choices = workloadRoles(config);
  const arns = [
    ...choices.flatMap((choice) => ("arn" in choice ? choice.arn : [])),
    ...(config.associations ?? []).flatMap(({ targetRoleArn }) => targetRoleArn || []),
    ...declaredPrincipals(config),
  ];
  const names = choices.flatMap((choice) => ("make" in choice && choice.make.roleName?.toLowerCase()) || []);
  return { arns: new Set(arns.map(principalKey)), names: new Set(names) };
});
