import { AUDIENCE } from "../../iam/trust.ts";
import { addonFact } from "../../kinds/addon/live.ts";
import { associationFact, stateOf } from "../../kinds/association/live.ts";
import { annotatedRole, AUDIENCE_ANNOTATION, serviceAccountFact } from "../../kinds/service-account/live.ts";
import { type Address, addressOf, type WorkloadKey } from "../../model/address.ts";
import type { AssociationState, RoleRef } from "../../model/effect.ts";
import { attemptOr } from "../../model/snapshot.ts";
import type { World } from "../world.ts";

/** One way in which a ServiceAccount names a role. `address` is the object that says so. */
export type Binding = { key: WorkloadKey; address: Address } & (
  | ({ via: "pod-identity" } & AssociationState)
  | { via: "irsa"; role: RoleRef; audience: string }
);

export type AssociationBinding = Extract<Binding, { via: "pod-identity" }>;

export function bindingByAssociation(key: WorkloadKey, state: AssociationState): AssociationBinding {
  const address = state.addon ? addressOf("addon", state.addon) : addressOf("pod-identity", key);
  return { key, address, via: "pod-identity", ...state };
}

export function associationBinding(key: WorkloadKey, world: World): AssociationBinding | undefined {
  const effect = world.effectOn("association", key);
  const live = effect ? undefined : world.snapshot.get(associationFact, key);
  const state = live ? stateOf(live) : effect?.after;
  return state && bindingByAssociation(key, state);
}

export function annotationBinding(key: WorkloadKey, world: World): Binding | undefined {
  const effect = world.effectOn("annotation", key);
  const account = () => world.snapshot.get(serviceAccountFact, key);
  const role = effect ? effect.after : annotatedRole(account());
  if (role === undefined) return undefined;
  const audience = attemptOr(account, undefined)?.annotations[AUDIENCE_ANNOTATION] || AUDIENCE;
  return { key, address: addressOf("service-account", key), via: "irsa", role, audience };
}

/** EKS keeps the annotation of an add-on's ServiceAccounts in step with the add-on's role. */
export function addonBinding(key: string, addon: string, world: World): Binding | undefined {
  const effect = world.effectOn("addon-role", addon);
  const role = effect ? effect.after : world.snapshot.get(addonFact, addon)?.irsaRoleArn;
  if (role === undefined) return undefined;
  return { key, address: addressOf("addon", addon), via: "irsa", role, audience: AUDIENCE };
}

/** The binding that new pods get: an association wins over an annotation. */
export function bindingOf(key: WorkloadKey, world: World): Binding | undefined {
  return associationBinding(key, world) ?? annotationBinding(key, world);
}
