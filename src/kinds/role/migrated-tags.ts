import { admitsIrsa } from "../../iam/trust.ts";
import type { WorkloadKey } from "../../model/address.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { declaredAssociations, declaredIrsa } from "../../model/declared-roles.ts";
import type { StringMap } from "../../model/json.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { liveTrust } from "../iam/live.ts";
import type { LiveStack } from "../stack/live.ts";
import {
  eksctlStackName,
  hasGarbledTags,
  hashedStackName,
  IRSA_TAG,
  keyTags,
  madeRoleTag,
  POD_IDENTITY_TAG,
  PURPOSE_MARK,
  stackIdentityTags,
} from "./names.ts";
import { ownIrsaRole, ownPolicies, type RoleUser } from "./own-role.ts";
import type { RoleIdentity } from "./spec.ts";

/*
 * eksctl knows a stack by its tags. With the IRSA tag, `delete iamserviceaccount --only-missing` deletes it unless the
 * file lists it as IRSA. With the pod identity tag, an update writes its policies afresh from the file's association.
 */

export type Retag = (stack: LiveStack) => StringMap;

export interface TagSituation {
  config?: ClusterConfig;
  /** The run puts the association in the file. */
  writeConfig?: boolean;
  removesIrsa?: boolean;
}

/** The tags that an IRSA stack is to have once its own workload has an association with its role. */
export function migratedTags(user: RoleUser, situation: TagSituation, snapshot: Snapshot): Retag {
  const { config, writeConfig = false, removesIrsa = false } = situation;
  const { key, roleArn, addon } = user;
  const cluster = snapshot.get(clusterFact);
  const listedAsIrsa = config !== undefined && declaredIrsa(config).has(key);
  const association = config && declaredAssociations(config).get(key);
  const keepsArn = association && "arn" in association.role && (listedAsIrsa || !writeConfig);
  const gainsPodTag = !keepsArn && ownPolicies(user, snapshot) !== undefined;

  const servesOthers = ownIrsaRole(user, snapshot)?.subjectPattern !== undefined;
  const moves = writeConfig && !(listedAsIrsa && (servesOthers || association));
  const trust = liveTrust(roleArn, snapshot);
  const irsaEnds = removesIrsa || !admitsIrsa(trust, cluster.providerArn ?? "", key);
  const losesIrsaTag = moves || (association && !listedAsIrsa) || (irsaEnds && !servesOthers);

  return (stack) => {
    const tags = { ...(gainsPodTag ? madeRoleTag(key) : {}), ...stack.tags };
    return losesIrsaTag && !addon ? withoutIrsaTag({ ...stack, tags }, key, cluster.name) : tags;
  };
}

/** Drops the IRSA tag. If the stack's name and remaining tags no longer identify it, our own tags are added. */
function withoutIrsaTag(stack: LiveStack, key: WorkloadKey, cluster: string): StringMap {
  const { [IRSA_TAG]: former, ...tags } = stack.tags;
  const identity: RoleIdentity = { purpose: "irsa", key };
  const isNamed = [eksctlStackName(cluster, identity), hashedStackName(cluster, identity)].includes(
    stack.name,
  );
  const staysKnown = former === undefined || (isNamed && hasGarbledTags({ ...stack, tags }));
  return staysKnown ? tags : { ...tags, ...keyTags(key), [PURPOSE_MARK]: "irsa" };
}

/** The tags that the stack had before either tool's migration. */
export function restoredTags(identity: RoleIdentity, cluster: string): Retag {
  return (stack) => {
    const { [POD_IDENTITY_TAG]: _pods, [PURPOSE_MARK]: _purpose, ...tags } = stack.tags;
    return { ...stackIdentityTags(cluster, identity), ...tags };
  };
}
