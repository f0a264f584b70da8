import { parseBody } from "./cfn/template.ts";
import type { Cluster, Document, KubeObject, Role, Stack, State } from "./core/state.ts";
import { canonical, parseDocument } from "./core/values.ts";

/** All that lasts, with no ids, times or history, in a fixed order. Equal states give deeply equal snapshots. */
export interface Snapshot {
  roles: Document[];
  users: Document[];
  policies: Document[];
  oidcProviders: Document[];
  stacks: Document[];
  clusters: Record<string, ClusterSnapshot>;
}

export type ClusterSnapshot = { mode: string; tags: Document } & Record<
  "associations" | "entries" | "addons" | "nodeGroups" | "fargateProfiles" | "objects",
  Document[]
>;

type Lister = <T>(items: Iterable<T>, view: (item: T) => object) => Document[];

const VOLATILE = [
  "id",
  "arn",
  "principalId",
  "createdAt",
  "modifiedAt",
  "uid",
  "resourceVersion",
  "creationTimestamp",
];

function lasting(item: object): Document {
  return Object.fromEntries(Object.entries(item).filter(([key]) => !VOLATILE.includes(key)));
}

function roleView(role: Role): Document {
  const inline = Object.fromEntries([...role.inline].map(([name, text]) => [name, parseDocument(text)]));
  return { ...lasting(role), trust: parseDocument(role.trust), attached: role.attached.toSorted(), inline };
}

function stackView({ name, region, status, body, tags, outputs, roleArn, ...stack }: Stack): Document {
  return {
    name,
    region,
    status,
    template: parseBody(body),
    tags,
    outputs,
    roleArn,
    protected: stack.protected,
  };
}

function objectsOf(cluster: Cluster): KubeObject[] {
  const namespaces = [...cluster.objects.values()].flatMap((byNamespace) => [...byNamespace.values()]);
  return namespaces.flatMap((byName) => [...byName.values()]);
}

function clusterView(cluster: Cluster, list: Lister): ClusterSnapshot {
  return {
    mode: cluster.mode,
    tags: { ...cluster.tags },
    associations: list(cluster.associations.values(), ({ ownerArn, policy, ...association }) => ({
      ...lasting(association),
      policy: policy && parseDocument(policy),
      owner: ownerArn?.split("/")[2],
    })),
    entries: list(cluster.entries.values(), (entry) => ({
      ...lasting(entry),
      groups: entry.groups.toSorted(),
      policies: list(entry.policies, (grant) => ({ ...grant, namespaces: grant.namespaces?.toSorted() })),
    })),
    addons: list(cluster.addons.values(), (addon) => ({ ...lasting(addon), associationIds: undefined })),
    nodeGroups: list(cluster.nodeGroups.values(), lasting),
    fargateProfiles: list(cluster.fargateProfiles.values(), lasting),
    objects: list(objectsOf(cluster), (object) => ({ ...object, metadata: lasting(object.metadata) })),
  };
}

export function snapshotOf(state: State): Snapshot {
  // Lists and not maps, so that two roles that differ only in their random part both show.
  const list: Lister = (items, view) =>
    [...items]
      .map((item) =>
        canonical(view(item)).replace(/[A-Za-z0-9-]+/g, (word) => state.aliases.get(word) ?? word),
      )
      .sort()
      .map((text) => parseDocument(text) ?? {});
  const liveStacks = [...state.stacks.values()].filter(({ status }) => status !== "DELETE_COMPLETE");
  return {
    roles: list(state.roles.values(), roleView),
    users: list(state.users.values(), lasting),
    policies: list(state.policies.values(), lasting),
    oidcProviders: list(state.oidcProviders.values(), lasting),
    stacks: list(liveStacks, stackView),
    clusters: Object.fromEntries(
      [...state.clusters].map(([key, cluster]) => [key, clusterView(cluster, list)]),
    ),
  };
}
