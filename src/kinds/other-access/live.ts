import type { AccessPolicy } from "../../model/config.ts";
import { nameInArn, samePrincipal } from "../../model/arn.ts";
import { attemptOptional, defineFact, type Fact, type Snapshot, Unreadable } from "../../model/snapshot.ts";

/* Ways into a cluster that idrecon shows and does not manage. */

export interface IdentityProvider {
  name: string;
  status: string;
  issuerUrl: string;
  clientId?: string;
  usernameClaim?: string;
  usernamePrefix?: string;
  groupsClaim?: string;
  groupsPrefix?: string;
}

export interface Capability {
  name: string;
  type: string;
  status: string;
  roleArn: string;
}

export const identityProvidersFact: Fact<IdentityProvider[]> = defineFact("identity providers");
export const capabilitiesFact: Fact<Capability[]> = defineFact("capabilities");

/** The type of capability for which EKS puts each of these on the entry of its role. */
const BASELINE = new Map([
  ["AmazonEKSArgoCDPolicy", "ARGOCD"],
  ["AmazonEKSArgoCDClusterPolicy", "ARGOCD"],
  ["AmazonEKSACKPolicy", "ACK"],
  ["AmazonEKSKROPolicy", "KRO"],
]);

/** Those of a principal's policies that EKS gave it for a capability. If that cannot be read, all that may be. */
export function baselinePolicies(
  principalArn: string,
  policies: AccessPolicy[],
  snapshot: Snapshot,
): AccessPolicy[] {
  return policies.filter(({ policyArn }) => {
    const type = BASELINE.get(nameInArn(policyArn));
    if (!type) return false;
    const capabilities = attemptOptional(() => snapshot.get(capabilitiesFact));
    if (capabilities instanceof Unreadable) return true;
    return capabilities.some((item) => item.type === type && samePrincipal(item.roleArn, principalArn));
  });
}
