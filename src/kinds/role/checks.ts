import { policyOf } from "../../iam/canonical.ts";
import { hasIntrinsics } from "../../iam/intrinsics.ts";
import { admittedAccounts } from "../../iam/admitted.ts";
import { missingPodActions } from "../../iam/trust.ts";
import type { Address } from "../../model/address.ts";
import { nameInArn, parseArn } from "../../model/arn.ts";
import type { RoleContent } from "../../model/effect.ts";
import type { Write } from "../../model/goal.ts";
import type { JsonObject } from "../../model/json.ts";
import type { Blocked, Finding } from "../../model/plan.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { type LiveRole, policyExistsFact, roleFact, trustQuotaFact } from "../iam/live.ts";
import type { IamWrite } from "../iam/ops.ts";
import { managedPolicyFact } from "../managed-policy/live.ts";
import { oidcProviderFact } from "../oidc-provider/live.ts";
import { without } from "./content.ts";
import { roleAddress, type RoleSpec, usesOidc } from "./spec.ts";

const INLINE_LIMIT = 10_240;
const USUAL_TRUST_LIMIT = 2048;
export const USUAL_MANAGED_LIMIT = 10;

/** Why IAM would refuse to take a role from `live` to `target`. */
export function iamRefusal(
  live: RoleContent | undefined,
  target: RoleContent,
  snapshot: Snapshot,
): Blocked | undefined {
  const { account, partition } = snapshot.get(clusterFact);
  const referenced = (content?: RoleContent): string[] =>
    content ? [...content.managed, ...(content.boundary ? [content.boundary] : [])] : [];
  const missing = mapTogether(without(referenced(target), referenced(live)), (arn) => {
    const parsed = parseArn(arn);
    const reachable = parsed?.partition === partition && [account, "aws"].includes(parsed.account);
    if (!reachable) return [arn];
    // The plan goes on to show what the policy grants.
    snapshot.expect(managedPolicyFact, arn);
    return snapshot.get(policyExistsFact, arn) ? [] : [arn];
  }).flat();
  if (missing.length > 0) {
    return {
      code: "missing-policy",
      message: `There is no policy ${missing.join(", ")} in account ${account}. Create it, or correct its ARN in the file.`,
    };
  }

  const size = Object.values(target.inline).reduce(
    (sum, item) => sum + JSON.stringify(item).replace(/\s/g, "").length,
    0,
  );
  if (size <= INLINE_LIMIT) return undefined;
  return {
    code: "policy-too-large",
    message: `The role's inline policies come to ${size} characters, and IAM allows ${INLINE_LIMIT}. Move some to a managed policy.`,
  };
}

/** The quota is asked for only beyond its default, which stands if it cannot be read. */
export function trustTooLarge(role: LiveRole, trust: JsonObject[], snapshot: Snapshot): Blocked | undefined {
  const size = trustSize(trust);
  if (size <= USUAL_TRUST_LIMIT) return undefined;
  const limit = attemptOr(() => snapshot.get(trustQuotaFact), undefined) ?? USUAL_TRUST_LIMIT;
  if (size <= limit) return undefined;
  return {
    code: "trust-too-large",
    message: `With this cluster, the trust policy of the role ${role.name} would come to ${size} characters, and IAM allows ${limit}. Have another cluster leave the role, or have the quota raised.`,
  };
}

function trustSize(trust: JsonObject[]): number {
  return JSON.stringify(policyOf(trust)).length;
}

/** A direct IAM call cannot evaluate the CloudFormation functions in a document. */
export function needsStack(writes: Write[]): Blocked | undefined {
  const put = (writes as IamWrite[]).find(
    (write) => write.op === "PutInlinePolicy" && hasIntrinsics(write.document),
  );
  if (!put) return undefined;
  return {
    code: "needs-stack",
    message: `A policy of the role ${put.role} has to be written straight to IAM, and uses a function that only CloudFormation can work out. Write the value out.`,
  };
}

export function missingProvider(spec: RoleSpec, snapshot: Snapshot): Blocked | undefined {
  if (!usesOidc(spec) || spec.providerPlanned || snapshot.get(oidcProviderFact)) return undefined;
  return {
    code: "missing-oidc-provider",
    message: "An IRSA role needs the cluster's IAM OIDC provider, and there is none. Set iam.withOIDC: true.",
  };
}

export function contentFindings(
  spec: RoleSpec,
  target: RoleContent,
  changing: boolean,
  snapshot: Snapshot,
): Finding[] {
  const address = roleAddress(spec);
  const findings = changing ? quotaFindings(address, target.trust, target.managed) : [];
  const provider = snapshot.get(clusterFact).providerArn ?? "";
  if (admittedAccounts(target.trust, provider).every) {
    findings.push({
      code: "trusts-every-service-account",
      severity: "warning",
      address,
      message: "Every ServiceAccount in the cluster may assume this role, as its trust names no subject.",
      fix: "Use pod identity for it, or name a role of your own that is limited to its ServiceAccount.",
    });
  }
  return findings;
}

export function quotaFindings(address: Address, trust: JsonObject[], managed: string[] = []): Finding[] {
  const passed = [
    ...(managed.length > USUAL_MANAGED_LIMIT ? [`${USUAL_MANAGED_LIMIT} managed policies`] : []),
    ...(trustSize(trust) > USUAL_TRUST_LIMIT ? [`${USUAL_TRUST_LIMIT} characters of trust`] : []),
  ];
  if (passed.length === 0) return [];
  return [
    {
      code: "over-default-quota",
      severity: "warning",
      address,
      message: `The role passes IAM's default quota of ${passed.join(" and ")}.`,
      fix: "Have the account's quota raised, or the write will fail.",
    },
  ];
}

/** `eksctl update iamserviceaccount` puts a migrated role's trust back to OIDC alone. */
export function brokenMigrationFindings(spec: RoleSpec, arn: string, snapshot: Snapshot): Finding[] {
  const role = snapshot.get(roleFact, nameInArn(arn));
  // Whether the association tags its sessions is not known here, so either way in will do.
  const refuses = (trust: JsonObject[], sessionTags: boolean): boolean =>
    missingPodActions(trust, snapshot.get(clusterFact), spec.key, sessionTags).length > 0;
  if (!role || !refuses(role.trust, true) || !refuses(role.trust, false)) return [];
  return [
    {
      code: "trust-refuses-pods",
      severity: "warning",
      address: roleAddress(spec),
      message: "An association gives pods this role, but its trust no longer admits pod identity.",
      fix: "Run `idrecon migrate pod-identity -f FILE` again, or delete the association.",
    },
  ];
}
