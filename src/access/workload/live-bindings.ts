import { trustsPods, trustsProvider } from "../../iam/trust.ts";
import { addonFact, addonNamesFact, knownIrsaAccounts } from "../../kinds/addon/live.ts";
import { associationIndexFact } from "../../kinds/association/live.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import { isLocalPrincipal, type LiveRole, roleFact, workloadRolesFact } from "../../kinds/iam/live.ts";
import { annotatedRole, serviceAccountIndexFact } from "../../kinds/service-account/live.ts";
import type { WorkloadKey } from "../../model/address.ts";
import { parsePrincipal, samePrincipal } from "../../model/arn.ts";
import { sortedSet } from "../../model/json.ts";
import { attempt, attemptOr, mapTogether, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import type { World } from "../world.ts";
import { addonBinding, annotationBinding, associationBinding, type Binding } from "./binding.ts";

export interface Workload {
  key: WorkloadKey;
  /** The binding that new pods get, as far as it could be read. */
  binding?: Binding;
  /** Its association could not be read, and would win over `binding`. */
  unread?: Unreadable;
}

function workloadOf(key: WorkloadKey, byAddon: Binding | undefined, world: World): Workload {
  const association = attempt(() => associationBinding(key, world));
  if (association && !(association instanceof Unreadable)) return { key, binding: association };
  const binding = attemptOr(() => annotationBinding(key, world), undefined) ?? byAddon;
  return { key, binding, unread: association };
}

/** The bindings of the add-ons whose IRSA role no ServiceAccount is seen to name. */
function unseenAddonBindings(annotatedRoles: (string | undefined)[], world: World): Binding[] {
  const { snapshot } = world;
  const ofAddon = (name: string): Binding[] => {
    const addon = snapshot.get(addonFact, name);
    if (!addon?.irsaRoleArn || annotatedRoles.some((arn) => samePrincipal(arn, addon.irsaRoleArn))) return [];
    const keys = knownIrsaAccounts(name, addon, snapshot);
    return (keys.length > 0 ? keys : [`addon/${name}`]).flatMap(
      (key) => addonBinding(key, name, world) ?? [],
    );
  };
  const names = attemptOr(() => snapshot.get(addonNamesFact), []);
  return mapTogether(names, (name) => attemptOr(() => ofAddon(name), [])).flat();
}

/** Every ServiceAccount that is given a role. A failed read never throws here: watch the snapshot to learn of it. */
export function liveWorkloads(world: World): Workload[] {
  const { snapshot } = world;
  for (const fact of [associationIndexFact, addonNamesFact]) snapshot.expect(fact);
  const annotated = attemptOr(() => [...snapshot.get(serviceAccountIndexFact).values()], []).filter(
    annotatedRole,
  );
  const associated = attemptOr(() => [...snapshot.get(associationIndexFact).keys()], []);
  const ofAddons = new Map(
    unseenAddonBindings(annotated.map(annotatedRole), world).map((binding) => [binding.key, binding]),
  );
  const keys = sortedSet([...annotated.map(({ key }) => key), ...associated, ...ofAddons.keys()]);
  return mapTogether(keys, (key) => workloadOf(key, ofAddons.get(key), world));
}

/** A binding's role, then its target role. */
export function rolesOf(binding: Binding | undefined): string[] {
  const target = binding?.via === "pod-identity" ? binding.targetRoleArn : undefined;
  return [binding?.role, target].filter((role) => typeof role === "string");
}

export function workloadsWithRole(arn: string, world: World): WorkloadKey[] {
  const { snapshot } = world;
  // Pods from before an association still have the role of the annotation that it overrides.
  const annotated = (key: WorkloadKey): string | undefined =>
    annotatedRole(attemptOr(() => snapshot.get(serviceAccountIndexFact).get(key), undefined));
  return liveWorkloads(world)
    .filter(({ key, binding }) =>
      [...rolesOf(binding), annotated(key)].some((role) => samePrincipal(role, arn)),
    )
    .map(({ key }) => key);
}

/** Whether a role of the cluster's account trusts pod identity or the cluster's tokens. */
export function isForWorkloads(arn: string, snapshot: Snapshot): boolean {
  const name = isLocalPrincipal(arn, snapshot) ? parsePrincipal(arn)?.name : undefined;
  const trust = (name && snapshot.get(roleFact, name)?.trust) || [];
  const provider = snapshot.get(clusterFact).providerArn ?? "";
  return trust.some((statement) => trustsPods(statement) || trustsProvider(statement, provider));
}

/** The roles that take this cluster's tokens, whether or not a ServiceAccount names them. */
export function rolesTrustingCluster(snapshot: Snapshot): LiveRole[] {
  const provider = snapshot.get(clusterFact).providerArn;
  if (!provider) return [];
  return snapshot
    .get(workloadRolesFact)
    .filter(({ trust }) => trust.some((statement) => trustsProvider(statement, provider)));
}
