import { nameInArn, parsePrincipal } from "../../model/arn.ts";
import type { JsonObject, StringMap } from "../../model/json.ts";
import { defineFact, type Fact, type Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";

export interface LivePrincipal {
  /** With its path. */
  arn: string;
  name: string;
  /** Milliseconds since 1970. */
  createdAt: number;
}

export interface LiveRole extends LivePrincipal {
  trust: JsonObject[];
  boundary?: string;
  tags: StringMap;
}

export interface RolePolicies {
  managed: string[];
  /** Documents by policy name. */
  inline: Record<string, JsonObject>;
}

const OF_ACCOUNT = { ofAccount: true };
const BY_NAME = { ofAccount: true, ignoresCase: true };

/* Roles and users are keyed by name, policies by ARN. */
export const roleFact: Fact<LiveRole | undefined> = defineFact("role", BY_NAME);
export const rolePoliciesFact: Fact<RolePolicies> = defineFact("role policies", BY_NAME);
/** Milliseconds since 1970. IAM keeps a use for 400 days. */
export const roleLastUsedFact: Fact<number | undefined> = defineFact("last use of a role", BY_NAME);
export const instanceProfilesFact: Fact<string[]> = defineFact("instance profiles of a role", BY_NAME);
export const userFact: Fact<LivePrincipal | undefined> = defineFact("user", BY_NAME);
export const policyExistsFact: Fact<boolean> = defineFact("policy exists", OF_ACCOUNT);

/** How many characters the account allows in a trust policy. */
export const trustQuotaFact: Fact<number | undefined> = defineFact("trust quota", OF_ACCOUNT);

/** The account's roles that trust pods or an OIDC provider. Not shared, as it depends on what the caller may list. */
export const workloadRolesFact: Fact<LiveRole[]> = defineFact("workload roles");

/** The ARNs of the roles that IAM Identity Center made. */
export const ssoRolesFact: Fact<string[]> = defineFact("SSO roles", OF_ACCOUNT);

/** Only roles and users of the cluster's own account can be looked up. */
export function isLocalPrincipal(arn: string, snapshot: Snapshot): boolean {
  return parsePrincipal(arn)?.account === snapshot.get(clusterFact).account;
}

/** Looks up a local role or user by name, so the answer's ARN may have another path. */
export function localPrincipal(arn: string, snapshot: Snapshot): LivePrincipal | undefined {
  const principal = parsePrincipal(arn);
  if (!principal) return undefined;
  return snapshot.get<LivePrincipal | undefined>(
    principal.type === "role" ? roleFact : userFact,
    principal.name,
  );
}

/** The statements of a role's trust policy. A role that does not exist has none. */
export function liveTrust(roleArn: string, snapshot: Snapshot): JsonObject[] {
  return snapshot.get(roleFact, nameInArn(roleArn))?.trust ?? [];
}
