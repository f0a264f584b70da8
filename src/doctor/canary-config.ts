import { shortHash } from "../kinds/role/names.ts";
import { ClusterArns } from "../kinds/common/arns.ts";
import { when } from "../kinds/common/statement.ts";
import {
  type AssociationConfig,
  type ClusterConfig,
  emptyConfig,
  type RoleConfig,
  type ServiceAccountConfig,
} from "../model/config.ts";
import type { JsonObject } from "../model/json.ts";

/* The next run finds what a killed one left by these names, so they may never change. */

/** The owner of the canary's objects, and the start of each one's name. */
export const CANARY = "idrecon-canary";
/** A namespace is never deleted, so the canary uses one that every cluster has. */
export const CANARY_NAMESPACE = "default";
export const PROBE: string = `${CANARY}-probe`;

export interface CanaryTarget {
  /** The cluster, with how it is reached and the account that it is in. */
  config: ClusterConfig;
  hasEntries: boolean;
  hasProvider: boolean;
}

export function denial(action: string): JsonObject {
  return { Version: "2012-10-17", Statement: [{ Effect: "Deny", Action: [action], Resource: "*" }] };
}

/** The role that has no stack. Role names are account-wide, so this one is the cluster's own. */
function directRole(config: ClusterConfig): { name: string; arn: string } {
  const name = `${CANARY}-${shortHash(`${config.region} ${config.name}`)}`;
  return { name, arn: new ClusterArns(config).iam(`role/${name}`) };
}

/** A config for each form of role. `updated` differs in every object that can be updated. */
export function canaryConfigs(place: CanaryTarget, updated: boolean): Record<"stack" | "iam", ClusterConfig> {
  const { config } = place;
  const { at } = config;
  const blank = withNothingDeclared(config);
  const { name: roleName, arn: principalArn } = directRole(config);
  const groups = [CANARY, ...when(updated, `${CANARY}-updated`)];
  return {
    stack: {
      ...blank,
      associations: [{ ...association(config, `${CANARY}-stack`, updated), createServiceAccount: true }],
      serviceAccounts: when(place.hasProvider, serviceAccount(config, updated)),
    },
    iam: {
      ...blank,
      associations: [association(config, `${CANARY}-direct`, updated, roleName)],
      accessEntries: place.hasEntries ? [{ at, principalArn, groups, policies: [] }] : undefined,
    },
  };
}

/** The association on which AWS's undocumented behaviour is probed. */
export function probeConfig(config: ClusterConfig): ClusterConfig {
  return { ...withNothingDeclared(config), associations: [association(config, PROBE, false)] };
}

/** All that any canary run makes, whatever the cluster was like at the time. */
export function wholeCanary({ config, hasEntries }: Omit<CanaryTarget, "hasProvider">): ClusterConfig {
  const { stack, iam } = canaryConfigs({ config, hasEntries, hasProvider: true }, false);
  const associations = [stack, iam, probeConfig(config)].flatMap((part) => part.associations ?? []);
  return { ...stack, associations, accessEntries: iam.accessEntries };
}

/** Stands in for the file of a cluster that is named without one: one object of each of the three kinds. */
export function typicalConfig(config: ClusterConfig): ClusterConfig {
  return {
    ...config,
    withOidc: true,
    serviceAccounts: [{ ...serviceAccount(config, false), name: "example" }],
    associations: [association(config, "example", false)],
    accessEntries: [{ at: config.at, principalArn: directRole(config).arn }],
  };
}

function withNothingDeclared({ name, region, assumeRoleArn, expectAccount }: ClusterConfig): ClusterConfig {
  return { ...emptyConfig(name, region), assumeRoleArn, expectAccount };
}

function role(updated: boolean, roleName?: string): { make: RoleConfig } {
  return { make: { policyArns: [], wellKnown: [], policy: denial(updated ? "sqs:*" : "s3:*"), roleName } };
}

function association(
  { at }: ClusterConfig,
  name: string,
  updated: boolean,
  roleName?: string,
): AssociationConfig {
  return {
    at,
    namespace: CANARY_NAMESPACE,
    name,
    role: role(updated, roleName),
    createServiceAccount: false,
    tags: {},
    disableSessionTags: updated,
  };
}

function serviceAccount({ at }: ClusterConfig, updated: boolean): ServiceAccountConfig {
  return {
    at,
    namespace: CANARY_NAMESPACE,
    name: `${CANARY}-irsa`,
    labels: { "idrecon/canary": updated ? "updated" : "created" },
    annotations: {},
    role: role(updated),
    roleOnly: false,
    tags: {},
  };
}
