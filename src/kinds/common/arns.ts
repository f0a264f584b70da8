import { parsePrincipal, partitionOfRegion } from "../../model/arn.ts";
import { statedAccount } from "../../model/config-parts.ts";
import type { ClusterConfig, RoleChoice } from "../../model/config.ts";
import { sortedSet } from "../../model/json.ts";
import { legalName } from "../role/names.ts";

/* A name that is cut to fit keeps at least this many of its first characters. */
const KEPT_OF_STACK_NAME = 117;
const KEPT_OF_DIRECT_ROLE_NAME = 53;
/** CloudFormation names a role `<stack>-Role1-<up to 13 random characters>`, within 64. */
const KEPT_IN_GENERATED_ROLE_NAME = 44;

/** The ARN patterns of what belongs to one cluster. */
export class ClusterArns {
  readonly name: string;
  readonly region: string;
  readonly partition: string;
  /** `*` if nothing says which. */
  readonly account: string;

  constructor(config: ClusterConfig) {
    const { name, region } = config;
    this.name = name;
    this.region = region;
    this.partition = partitionOfRegion(region);
    this.account = statedAccount(config) ?? "*";
  }

  get cluster(): string {
    return this.regional("eks", `cluster/${this.name}`);
  }

  get anyClusterAndAssociation(): string[] {
    return ["cluster/*", "podidentityassociation/*"].map((resource) => this.regional("eks", resource));
  }

  /** Every object of an EKS resource type in the cluster, or those under one name. */
  inCluster(type: string, name?: string): string {
    return this.regional("eks", [type, this.name, ...(name ? [name] : []), "*"].join("/"));
  }

  iam(resource: string): string {
    return `arn:${this.partition}:iam::${this.account}:${resource}`;
  }

  /** Not `eksctl-<cluster>-*`, which would take in the stacks of the cluster itself and of its nodes. */
  get roleStacks(): string[] {
    return this.roleStackPrefixes().map((prefix) => this.stacks(prefix.slice(0, KEPT_OF_STACK_NAME)));
  }

  get entryStacks(): string {
    return this.stacks(`eksctl-${this.name}-accessentry-`);
  }

  get rolesOfStacks(): string[] {
    const prefixes = this.roleStackPrefixes().map((prefix) => prefix.slice(0, KEPT_IN_GENERATED_ROLE_NAME));
    return sortedSet(prefixes).map((prefix) => this.iam(`role/${prefix}*-Role1-*`));
  }

  get directRoles(): string {
    return this.iam(`role/${legalName(`idrecon-${this.name}-`).slice(0, KEPT_OF_DIRECT_ROLE_NAME)}*`);
  }

  get policies(): string[] {
    return [this.iam("policy/*"), `arn:${this.partition}:iam::aws:policy/*`];
  }

  /** The issuer's id is known only to the live cluster. */
  get oidcProviders(): string {
    return this.iam(`oidc-provider/oidc*eks.${this.region}.*/id/*`);
  }

  /** IAM has been seen to authorise a provider's creation on the issuer's host alone. */
  get oidcHosts(): string {
    return this.iam(`oidc-provider/oidc*eks.${this.region}.*`);
  }

  /** The roles that the file names with `roleName`. */
  namedRoles(choices: RoleChoice[]): string[] {
    const names = choices.flatMap((choice) => ("make" in choice && choice.make.roleName) || []);
    return names.map((name) => this.iam(`role/${name}`));
  }

  stacks(prefix: string): string {
    return this.regional("cloudformation", `stack/${prefix}*`);
  }

  private regional(service: string, resource: string): string {
    return `arn:${this.partition}:${service}:${this.region}:${this.account}:${resource}`;
  }

  private roleStackPrefixes(): string[] {
    return ["addon", "podidentityrole"].map((kind) => legalName(`eksctl-${this.name}-${kind}-`));
  }
}

/** A file may leave out a role's path, and IAM authorises on the whole ARN. */
export function underAnyPath(arn: string): string[] {
  return parsePrincipal(arn)?.path === "/" ? [arn, arn.replace(":role/", ":role/*/")] : [arn];
}
