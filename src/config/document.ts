import type { AuthenticationMode, ClusterConfig, Section } from "../model/config.ts";
import type { Position } from "../model/plan.ts";
import type { ReadContext } from "./context.ts";
import { type ReadConfig, readConfig } from "./schema/read.ts";
import { toAccessEntry, toMapping } from "./sections/access.ts";
import { toAddon } from "./sections/addons.ts";
import { reportNotReconciled } from "./sections/not-reconciled.ts";
import { namesIn, warnOfStrays } from "./sections/other-sections.ts";
import { checkedTags } from "./sections/roles.ts";
import { toAssociation, toServiceAccount } from "./sections/workloads.ts";
import type { MapNode } from "./text/tree.ts";

/** A value that documents for one cluster must agree on. */
export interface Stated<Value> {
  value: Value;
  at: Position;
}

type Lists = "serviceAccounts" | "associations" | "accessEntries" | "mappings" | "addons";

/** What one document says. Its name or region is undefined if it could not be read. */
export interface DocumentPart
  extends Pick<ClusterConfig, "at" | Lists | "managedNodeGroups" | "fargateProfiles"> {
  sections: Partial<Record<Section, Position>>;
  name?: string;
  region?: string;
  tags: Map<string, Stated<string>>;
  assumeRoleArn?: Stated<string>;
  expectAccount?: Stated<string>;
  owner?: Stated<string>;
  sharesRolesWith?: Stated<string>;
  withOidc?: Stated<boolean>;
  authenticationMode?: Stated<AuthenticationMode>;
  autoApplyAssociations?: Stated<boolean>;
  /** Only with `keepsWritten`. */
  written?: Written;
}

/** A document's identity fields, and the way from each back to its node. */
export interface Written {
  config: ReadConfig;
  context: ReadContext;
}

export function readDocument(root: MapNode, context: ReadContext): DocumentPart {
  return partOf(readConfig(root, context), root, context);
}

export function partOf(config: ReadConfig, root: MapNode, context: ReadContext): DocumentPart {
  const { metadata, iam, accessConfig, iamIdentityMappings, addons, addonsConfig } = config;
  warnOfStrays(root, context);
  reportNotReconciled(root, context);

  function stated<Owner extends object, Key extends keyof Owner & string>(
    owner: Owner | undefined,
    key: Key,
  ) {
    const value = owner?.[key];
    return owner && value !== undefined && value !== null ? { value, at: context.at(owner, key) } : undefined;
  }
  const tags = checkedTags(metadata?.tags, false, context);

  return {
    at: context.at(root),
    written: context.source.keepsWritten ? { config, context } : undefined,
    sections: {
      serviceAccounts: stated(iam, "serviceAccounts")?.at,
      associations: stated(iam, "podIdentityAssociations")?.at,
      accessEntries: stated(accessConfig, "accessEntries")?.at,
      mappings: iamIdentityMappings && context.at(root, "iamIdentityMappings"),
      addons: addons && context.at(root, "addons"),
      authenticationMode: stated(accessConfig, "authenticationMode")?.at,
    },
    name: metadata?.name,
    region: metadata?.region,
    tags: new Map(Object.entries(tags).map(([key, value]) => [key, { value, at: context.at(tags, key) }])),
    assumeRoleArn: stated(metadata?.annotations, "idrecon/assume-role-arn"),
    expectAccount: stated(metadata?.annotations, "idrecon/account"),
    owner: stated(metadata?.annotations, "idrecon/owner"),
    sharesRolesWith: stated(metadata?.annotations, "idrecon/share-roles-with"),
    withOidc: stated(iam, "withOIDC"),
    authenticationMode: stated(accessConfig, "authenticationMode"),
    autoApplyAssociations: stated(addonsConfig, "autoApplyPodIdentityAssociations"),
    serviceAccounts: iam?.serviceAccounts?.map((entry) => toServiceAccount(entry, context)),
    associations: iam?.podIdentityAssociations?.map((entry) => toAssociation(entry, context)),
    accessEntries: accessConfig?.accessEntries?.map((entry) => toAccessEntry(entry, context)),
    mappings: iamIdentityMappings?.flatMap((entry) => toMapping(entry, context) ?? []),
    addons: addons?.map((entry) => toAddon(entry, context)),
    managedNodeGroups: namesIn(root, "managedNodeGroups", context),
    fargateProfiles: namesIn(root, "fargateProfiles", context),
  };
}
