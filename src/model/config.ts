import type { JsonObject, StringMap } from "./json.ts";
import type { Blocked, Declared, Finding, Position } from "./plan.ts";

/*
 * A validated ClusterConfig, reduced to identity. An optional field is undefined when the file omits it
 * or gives null, which differs from an empty list or string.
 */

export type WellKnownPolicy =
  | "imageBuilder"
  | "autoScaler"
  | "awsLoadBalancerController"
  | "externalDNS"
  | "certManager"
  | "ebsCSIController"
  | "efsCSIController";

export type AuthenticationMode = "CONFIG_MAP" | "API_AND_CONFIG_MAP" | "API";

export const ENTRY_TYPES = [
  "STANDARD",
  "EC2",
  "EC2_LINUX",
  "EC2_WINDOWS",
  "FARGATE_LINUX",
  "HYBRID_LINUX",
  "HYPERPOD_LINUX",
] as const;

export type EntryType = (typeof ENTRY_TYPES)[number];

/** A role that the file asks to have made. */
export interface RoleConfig {
  policyArns: string[];
  /** As written. It may hold CloudFormation functions such as `Fn::Sub`. */
  policy?: JsonObject;
  policyName?: string;
  wellKnown: WellKnownPolicy[];
  roleName?: string;
  boundary?: string;
}

/** An existing role by its ARN, or one to make. */
export type RoleChoice = { arn: string } | { make: RoleConfig };

export interface ServiceAccountConfig {
  at: Position;
  namespace: string;
  name: string;
  labels: StringMap;
  annotations: StringMap;
  role: RoleChoice;
  roleOnly: boolean;
  subjectPattern?: string;
  tags: StringMap;
}

export interface AssociationConfig {
  at: Position;
  namespace: string;
  name: string;
  role: RoleChoice;
  createServiceAccount: boolean;
  tags: StringMap;
  targetRoleArn?: string;
  disableSessionTags?: boolean;
  /** The session policy as JSON text. */
  sessionPolicy?: string;
}

export interface AccessPolicy {
  policyArn: string;
  /** Undefined for cluster scope. */
  namespaces?: string[];
}

export interface AccessEntryConfig {
  at: Position;
  principalArn: string;
  type?: EntryType;
  groups?: string[];
  username?: string;
  policies?: AccessPolicy[];
}

export type MappingConfig = { at: Position } & (
  | { type: "principal"; arn: string; username?: string; groups?: string[] }
  | { type: "account"; account: string }
  | { type: "emr-containers"; namespace: string }
);

/** What the pod identity agent is installed with, besides its version and configuration. */
export interface InstallOptions {
  tags: StringMap;
  resolveConflicts?: "NONE" | "OVERWRITE" | "PRESERVE";
  namespace?: string;
  /** What is wrong with them. It matters only if the agent has to be installed. */
  fault?: Blocked;
}

export interface AddonConfig {
  at: Position;
  /** As typed: eksctl uses this spelling in stack names. */
  name: string;
  version?: string;
  configurationValues?: string;
  agent?: InstallOptions;
  irsaRole?: RoleChoice;
  associations?: AssociationConfig[];
  useDefaultAssociations: boolean;
}

export const SECTIONS = [
  "serviceAccounts",
  "associations",
  "accessEntries",
  "mappings",
  "addons",
  "authenticationMode",
] as const;

export type Section = (typeof SECTIONS)[number];
export interface NamedAction {
  action: string;
  at: Position;
}

export interface SharedOrigins {
  /** The names of the run's SharedIdentity documents, whichever clusters they select. */
  documents: string[];
  /** The document that an item comes from, by the item's `at`. */
  origins: Map<Position, string>;
}

export interface ClusterConfig {
  /** Where the cluster's first document starts. */
  at: Position;
  name: string;
  region: string;
  tags: StringMap;
  /** From the annotation `idrecon/assume-role-arn`. */
  assumeRoleArn?: string;
  /** From the annotation `idrecon/account`. */
  expectAccount?: string;
  /** From the annotation `idrecon/owner`. */
  owner?: string;
  /** From the annotation `idrecon/share-roles-with`. */
  sharesRolesWith?: string;
  withOidc: boolean;
  serviceAccounts?: ServiceAccountConfig[];
  associations?: AssociationConfig[];
  authenticationMode?: AuthenticationMode;
  accessEntries?: AccessEntryConfig[];
  mappings?: MappingConfig[];
  addons?: AddonConfig[];
  autoApplyAssociations: boolean;
  managedNodeGroups: string[];
  fargateProfiles: string[];
  /** Where each section starts, in each document that has it. */
  sections: Partial<Record<Section, Position[]>>;
  sharing?: SharedOrigins;
  /** What the loader noticed and accepted. */
  findings: Finding[];
  /** The IAM actions that its policies name. */
  namedActions?: NamedAction[];
}

export function countDeclared(config: ClusterConfig): Declared {
  return {
    serviceAccounts: config.serviceAccounts?.length ?? 0,
    podIdentityAssociations: config.associations?.length ?? 0,
    accessEntries: config.accessEntries?.length ?? 0,
    iamIdentityMappings: config.mappings?.length ?? 0,
  };
}

const NO_FILE = "--cluster";

export function hasFile({ at }: ClusterConfig): boolean {
  return at.file !== NO_FILE;
}

/** Stands in for a file when a command is given `--cluster`. */
export function emptyConfig(name: string, region: string): ClusterConfig {
  return {
    at: { file: NO_FILE, line: 1, column: 1 },
    name,
    region,
    tags: {},
    withOidc: false,
    autoApplyAssociations: false,
    managedNodeGroups: [],
    fargateProfiles: [],
    sections: {},
    findings: [],
  };
}
