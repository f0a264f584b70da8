import type { LiveAssociation } from "../kinds/association/live.ts";
import {
  type Capability,
  capabilitiesFact,
  type IdentityProvider,
  identityProvidersFact,
} from "../kinds/other-access/live.ts";
import { addressOf } from "../model/address.ts";
import type { Finding } from "../model/plan.ts";
import { attempt, type Fact, type Snapshot, Unreadable } from "../model/snapshot.ts";
import type { Gaps } from "./gaps.ts";

/** Access that no file of idrecon's declares. A list that could not be read is undefined. */
export interface OtherAccess {
  identityProviders?: IdentityProvider[];
  capabilities?: Capability[];
  findings: Finding[];
}

export function otherAccess(associations: LiveAssociation[], gaps: Gaps, snapshot: Snapshot): OtherAccess {
  const findings: Finding[] = [];
  function list<Item>(fact: Fact<Item[]>, actions: string): Item[] | undefined {
    const items = attempt(() => snapshot.get(fact));
    if (!(items instanceof Unreadable)) return items;
    // The policy that an earlier release printed does not allow these reads.
    if (!items.denied) {
      gaps.add(fact.name, items.message);
      return undefined;
    }
    const message = `The cluster's ${fact.name} were not checked. ${items.message}`;
    findings.push({ code: "other-access-not-read", severity: "info", message, fix: `Allow ${actions}.` });
    return undefined;
  }
  snapshot.expect(capabilitiesFact);
  const identityProviders = list(
    identityProvidersFact,
    "eks:ListIdentityProviderConfigs and eks:DescribeIdentityProviderConfig",
  );
  const capabilities = list(capabilitiesFact, "eks:ListCapabilities and eks:DescribeCapability");
  findings.push(
    ...(identityProviders ?? []).map(providerFinding),
    ...(capabilities ?? []).map(capabilityFinding),
    ...associations.flatMap(workloadIdentityFindings),
  );
  return { identityProviders, capabilities, findings };
}

function providerFinding({ name, status, issuerUrl, groupsClaim }: IdentityProvider): Finding {
  const groups = groupsClaim ? `, with the groups in their claim ${groupsClaim}` : "";
  const message = `The identity provider ${name} (${status}) lets users of ${issuerUrl} sign in${groups}. RBAC alone decides what they may do.`;
  return { code: "identity-provider", severity: "info", message };
}

function capabilityFinding({ name, type, status, roleArn }: Capability): Finding {
  const message = `The capability ${name} (${type}, ${status}) acts in the cluster as ${roleArn}. EKS keeps that role's entry and its baseline policies.`;
  return { code: "capability", severity: "info", address: addressOf("access-entry", roleArn), message };
}

function workloadIdentityFindings({ key, workloadIdentityConfig: config }: LiveAssociation): Finding[] {
  if (!config?.enabled && !config?.templateArn && !config?.providerArn) return [];
  const message = `The association of ${key} has the workloadIdentityConfig ${JSON.stringify(config)}. A file cannot state it, and updates leave it as it is.`;
  return [{ code: "workload-identity", severity: "info", address: addressOf("pod-identity", key), message }];
}
