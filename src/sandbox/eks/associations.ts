import { ApiError, inUse, invalidParameter, notFound } from "../core/errors.ts";
import type { Association, Cluster, Document } from "../core/state.ts";
import * as values from "../core/values.ts";
import type { ApiRequest, Operations, World } from "../core/world.ts";
import { trustAllows } from "../iam/documents.ts";
import { findRole } from "../iam/roles.ts";
import { checkedTags, eksPage, namedCluster, once, seconds } from "./common.ts";

type Binding = Pick<Association, "roleArn" | "targetRoleArn" | "policy" | "disableSessionTags">;
export type NewAssociation = Pick<Association, "namespace" | "serviceAccount" | "roleArn"> &
  Partial<Pick<Association, keyof Binding | "ownerArn" | "tags">>;

export function findAssociation(cluster: Cluster, namespace: string, name: string): Association | undefined {
  return cluster.associations.get(cluster.associationIds.get(`${namespace}/${name}`) ?? "");
}

/** Returns the role's name. */
export function checkSameAccount(world: World, roleArn: string): string {
  const principal = values.parsePrincipal(roleArn);
  if (principal?.type === "role" && principal.account === world.state.account) return principal.name;
  throw new ApiError(403, "AccessDeniedException", "Cross-account pass role is not allowed.");
}

export function checkPodRole(world: World, roleArn: string): void {
  const role = world.iamLag.view(findRole(world, checkSameAccount(world, roleArn)));
  if (!role) throw invalidParameter("Role provided in the request does not exist.");
  const allows = (action: string) => trustAllows(role.trust, "Service", ["pods.eks.amazonaws.com"], action);
  if (!allows("sts:AssumeRole") || !allows("sts:TagSession")) {
    throw invalidParameter("Trust policy of the role provided is invalid.");
  }
}

function checkSession({ policy, disableSessionTags, targetRoleArn }: Binding): void {
  if (targetRoleArn && values.parsePrincipal(targetRoleArn)?.type !== "role") {
    throw invalidParameter(`The provided targetRoleArn ${targetRoleArn} is invalid.`);
  }
  if (!policy) return;
  if (!disableSessionTags)
    throw invalidParameter("When policy is specified, disableSessionTags must be set to true");
  if (!values.parseDocument(policy)) throw invalidParameter("The provided policy is not valid JSON.");
}

/** Stores an association without looking at its role. */
export function insertAssociation(world: World, cluster: Cluster, wanted: NewAssociation): Association {
  const taken = findAssociation(cluster, wanted.namespace, wanted.serviceAccount);
  if (taken?.roleArn === wanted.roleArn) throw inUse(`Association already exists: ${taken.id}`);
  if (taken)
    throw inUse(`The service account is already associated with a different IAM role: ${taken.roleArn}`);

  const id = `a-${values.randomText(17, values.LOWER_ALPHANUMERIC)}`;
  const association: Association = {
    ...wanted,
    id,
    arn: world.regionalArn("eks", cluster.region, `podidentityassociation/${cluster.name}/${id}`),
    disableSessionTags: wanted.disableSessionTags ?? false,
    tags: { ...wanted.tags },
    createdAt: Date.now(),
    modifiedAt: Date.now(),
  };
  cluster.associations.set(id, association);
  cluster.associationIds.set(`${wanted.namespace}/${wanted.serviceAccount}`, id);
  world.eksLag.created(association);
  return association;
}

export function removeAssociation(cluster: Cluster, association: Association): void {
  cluster.associations.delete(association.id);
  cluster.associationIds.delete(`${association.namespace}/${association.serviceAccount}`);
}

function summary(cluster: Cluster, association: Association): Document {
  const { namespace, serviceAccount, arn, id, ownerArn } = association;
  return {
    clusterName: cluster.name,
    namespace,
    serviceAccount,
    associationArn: arn,
    associationId: id,
    ownerArn,
  };
}

function answer(world: World, cluster: Cluster, association: Association): Document {
  const { roleArn, targetRoleArn, policy, disableSessionTags, tags, namespace, serviceAccount } = association;
  return {
    association: {
      ...summary(cluster, association),
      roleArn,
      targetRoleArn,
      policy,
      disableSessionTags,
      tags,
      workloadIdentityConfig: association.workloadIdentityConfig,
      externalId: [cluster.region, world.state.account, cluster.name, namespace, serviceAccount].join("/"),
      createdAt: seconds(association.createdAt),
      modifiedAt: seconds(association.modifiedAt),
    },
  };
}

function named(request: ApiRequest, cluster: Cluster, lagging = false): Association {
  const id = request.params.text("associationId");
  const current = cluster.associations.get(id);
  const association = lagging ? request.world.eksLag.view(current) : current;
  if (!association) throw notFound(`No service account role association found for ID: ${id}`);
  return association;
}

function create(request: ApiRequest): Document {
  const { world, params } = request;
  const wanted = {
    namespace: params.text("namespace"),
    serviceAccount: params.text("serviceAccount"),
    roleArn: params.text("roleArn"),
    targetRoleArn: params.optionalText("targetRoleArn") || undefined,
    policy: params.optionalText("policy") || undefined,
    disableSessionTags: params.flag("disableSessionTags") ?? false,
    tags: checkedTags(params.map("tags")),
  };
  checkSameAccount(world, wanted.roleArn);
  request.needs("iam:PassRole");
  if (params.map("tags")) request.needs("eks:TagResource");
  const cluster = namedCluster(request);
  if (!values.isDnsLabel(wanted.namespace))
    throw invalidParameter("The parameter namespace contains invalid characters.");
  if (!values.isDnsSubdomain(wanted.serviceAccount)) {
    throw invalidParameter("The parameter serviceAccount contains invalid characters.");
  }
  checkSession(wanted);
  const write = () => {
    checkPodRole(world, wanted.roleArn);
    return answer(world, cluster, insertAssociation(world, cluster, wanted));
  };
  return once(request, "CreatePodIdentityAssociation", write, (first) =>
    cluster.associations.has(String(values.fieldAt(first, "association.associationId"))),
  );
}

function updatedBinding({ world, params }: ApiRequest, current: Binding): Binding {
  const { omittedFieldsKept, emptyPolicyClears } = world.settings;
  const kept = omittedFieldsKept ? current : { policy: undefined, disableSessionTags: false };
  const policy = params.optionalText("policy") ?? kept.policy;
  return {
    roleArn: params.optionalText("roleArn") ?? current.roleArn,
    targetRoleArn: (params.optionalText("targetRoleArn") ?? current.targetRoleArn) || undefined,
    policy: policy === "" && !emptyPolicyClears ? current.policy : policy || undefined,
    disableSessionTags: params.flag("disableSessionTags") ?? kept.disableSessionTags,
  };
}

function update(request: ApiRequest): Document {
  const { world, params } = request;
  const cluster = namedCluster(request);
  const association = named(request, cluster);
  const binding = updatedBinding(request, association);
  if (params.optionalText("roleArn") !== undefined) {
    request.needs("iam:PassRole");
    checkPodRole(world, binding.roleArn);
  }
  checkSession(binding);
  const unchanged = values.canonical({ ...association, ...binding }) === values.canonical(association);
  if (unchanged && world.settings.noOpUpdateFails)
    throw invalidParameter("At least one field must be changed.");
  world.eksLag.changing(association);
  Object.assign(association, binding, { modifiedAt: Date.now() });
  return answer(world, cluster, association);
}

function matching({ world, params }: ApiRequest, cluster: Cluster): Association[] {
  const namespace = params.optionalText("namespace");
  const name = params.optionalText("serviceAccount");
  const candidates =
    namespace && name ? [findAssociation(cluster, namespace, name)] : [...cluster.associations.values()];
  return candidates
    .flatMap((association) => world.eksLag.view(association) ?? [])
    .filter(
      (found) => (!namespace || found.namespace === namespace) && (!name || found.serviceAccount === name),
    );
}

export const ASSOCIATION_OPERATIONS: Operations = {
  CreatePodIdentityAssociation: create,
  UpdatePodIdentityAssociation: (request) =>
    once(request, "UpdatePodIdentityAssociation", () => update(request)),
  ListPodIdentityAssociations(request) {
    const cluster = namedCluster(request);
    const list = () => matching(request, cluster);
    return eksPage(request, "associations", list, (association) => summary(cluster, association));
  },
  DescribePodIdentityAssociation(request) {
    const cluster = namedCluster(request);
    return answer(request.world, cluster, named(request, cluster, true));
  },
  DeletePodIdentityAssociation(request) {
    const cluster = namedCluster(request);
    const association = named(request, cluster);
    removeAssociation(cluster, association);
    return answer(request.world, cluster, association);
  },
};
