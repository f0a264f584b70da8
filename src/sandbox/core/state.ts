/* Everything that the sandbox remembers: plain data and Maps only, so that it can be saved as it is. */

export type Tags = Record<string, string>;
export type Document = Record<string, unknown>;
export type Mode = "CONFIG_MAP" | "API_AND_CONFIG_MAP" | "API";

export interface Identity {
  name: string;
  path: string;
  arn: string;
  id: string;
  createdAt: number;
}

export interface Role extends Identity {
  trust: string;
  attached: string[];
  inline: Map<string, string>;
  boundary?: string;
  description?: string;
  maxSessionDuration: number;
  tags: Tags;
  instanceProfiles: string[];
  lastUsedAt?: number;
}

export interface OidcProvider {
  arn: string;
  url: string;
  clientIds: string[];
  thumbprints: string[];
  tags: Tags;
  createdAt: number;
}

export interface Caller {
  /** The IAM role or user, with its path. */
  principalArn: string;
  session: string;
}

export interface Association {
  id: string;
  arn: string;
  namespace: string;
  serviceAccount: string;
  roleArn: string;
  targetRoleArn?: string;
  policy?: string;
  disableSessionTags: boolean;
  workloadIdentityConfig?: Document;
  ownerArn?: string;
  tags: Tags;
  createdAt: number;
  modifiedAt: number;
}

export interface Grant {
  policyArn: string;
  /** Undefined for cluster scope. */
  namespaces?: string[];
}

export interface Entry {
  arn: string;
  principalArn: string;
  /** The hidden IAM id that the entry is bound to. Unknown for another account. */
  principalId?: string;
  type: string;
  username: string;
  groups: string[];
  policies: Grant[];
  tags: Tags;
  createdAt: number;
  modifiedAt: number;
}

export interface Addon {
  name: string;
  arn: string;
  version: string;
  status: string;
  roleArn?: string;
  configurationValues?: string;
  associationIds: string[];
  namespace?: string;
  tags: Tags;
  createdAt: number;
}

export interface AddonChange {
  version?: string;
  roleArn?: string;
  configurationValues?: string;
  associations?: { serviceAccount: string; roleArn: string }[];
}

/** What EKS offers under one add-on name. */
export interface AddonOffer {
  namespace: string;
  /** Names of AWS managed policies, with any path, by ServiceAccount. */
  serviceAccounts: Record<string, string[]>;
  /** The first is the default. One that the cluster has outgrown can stay, but cannot be asked for. */
  versions: { version: string; podIdentity: boolean; outgrown?: boolean }[];
}

export interface NodeGroup {
  name: string;
  roleArn: string;
  amiType: string;
}

export interface FargateProfile {
  name: string;
  roleArn: string;
  selectors: { namespace: string; labels?: Tags }[];
}

export interface Update {
  id: string;
  type: string;
  status: "InProgress" | "Successful" | "Failed";
  addonName?: string;
  mode?: Mode;
  error?: string;
  createdAt: number;
}

export interface KubeMetadata {
  name: string;
  namespace?: string;
  labels?: Tags;
  annotations?: Tags;
  uid?: string;
  resourceVersion?: string;
  creationTimestamp?: string;
  [field: string]: unknown;
}

export interface KubeObject {
  metadata: KubeMetadata;
  [field: string]: unknown;
}

export interface Cluster {
  name: string;
  region: string;
  arn: string;
  status: string;
  version: string;
  mode: Mode;
  autoMode: boolean;
  ipFamily: "ipv4" | "ipv6";
  /** Without the scheme. */
  issuer: string;
  creatorArn?: string;
  /** A TLS server in front of the sandbox, which DescribeCluster then names as the endpoint. */
  front?: { origin: string; certificate: string };
  /** The id of a local cluster on an Outpost, for which its tokens must be signed. */
  outpostClusterId?: string;
  /** As EKS describes them. */
  capabilities?: Document[];
  identityProviders?: Document[];
  tags: Tags;
  createdAt: number;
  /** By id. */
  associations: Map<string, Association>;
  /** Association ids by `<namespace>/<name>`. */
  associationIds: Map<string, string>;
  /** By `principalKey`. */
  entries: Map<string, Entry>;
  addons: Map<string, Addon>;
  nodeGroups: Map<string, NodeGroup>;
  fargateProfiles: Map<string, FargateProfile>;
  updates: Map<string, Update>;
  /** By plural resource name, namespace ("" for none) and name. */
  objects: Map<string, Map<string, Map<string, KubeObject>>>;
  resourceVersion: number;
}

export interface StackResource {
  logicalId: string;
  type: string;
  physicalId: string;
  arn?: string;
  /** With functions resolved and stack tags merged in. */
  properties: Document;
  retain: boolean;
  status: string;
}

export interface StackEvent {
  id: string;
  at: number;
  logicalId: string;
  physicalId?: string;
  type: string;
  status: string;
  reason?: string;
  token?: string;
  operationId: string;
  /** Set on a failed early validation, which only DescribeEvents shows. */
  validation?: true;
}

export interface StackDefinition {
  body: string;
  tags: Tags;
  parameters: Tags;
}

export interface Stack extends StackDefinition {
  id: string;
  name: string;
  region: string;
  status: string;
  reason?: string;
  capabilities: string[];
  roleArn?: string;
  protected: boolean;
  onFailure: string;
  /** What an update rolls back to. */
  previous?: StackDefinition;
  resources: Map<string, StackResource>;
  /** Resources that the running update replaced, kept until it succeeds or rolls back. */
  replaced: StackResource[];
  outputs: Tags;
  events: StackEvent[];
  operation: { id: string; token?: string; validate?: boolean; skip?: string[] };
  /** A digest of the request that each token was used for. */
  tokens: Map<string, string>;
  changeSets: string[];
  createdAt: number;
  updatedAt?: number;
}

export type StackStep =
  "create" | "undo-create" | "update" | "undo-update" | "clean-up" | "delete" | "finish";

export type Job = { dueAt: number } & (
  | { type: "stack"; stackId: string; step: StackStep }
  | { type: "cluster-update"; cluster: string; updateId: string }
  | { type: "addon"; cluster: string; name: string; updateId?: string; change?: AddonChange }
);

export interface State {
  account: string;
  partition: string;
  /** By access key id. */
  callers: Map<string, Caller>;
  /** Roles and users go by their lower-case name. */
  roles: Map<string, Role>;
  users: Map<string, Identity>;
  /** Customer policies by ARN. */
  policies: Map<string, Identity & { document: string }>;
  missingPolicies: string[];
  oidcProviders: Map<string, OidcProvider>;
  /** By `<region>/<name>`. */
  clusters: Map<string, Cluster>;
  addonOffers: Map<string, AddonOffer>;
  /** By id, deleted ones included. */
  stacks: Map<string, Stack>;
  /** Ids of live stacks by `<region>/<name>`. */
  stackIds: Map<string, string>;
  /** Stack ids by physical resource id. */
  stackOwners: Map<string, string>;
  /** A stable spelling of each name that has a random part. */
  aliases: Map<string, string>;
  /** First answers to EKS calls, by operation and token. */
  replays: Map<string, { digest: string; answer: Document }>;
  /** Asynchronous work, soonest first. */
  jobs: Job[];
}

export function emptyState(account: string, partition: string): State {
  return {
    account,
    partition,
    callers: new Map(),
    roles: new Map(),
    users: new Map(),
    policies: new Map(),
    missingPolicies: [],
    oidcProviders: new Map(),
    clusters: new Map(),
    addonOffers: new Map(),
    stacks: new Map(),
    stackIds: new Map(),
    stackOwners: new Map(),
    aliases: new Map(),
    replays: new Map(),
    jobs: [],
  };
}
