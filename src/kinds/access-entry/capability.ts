import type { AccessPolicy } from "../../model/config.ts";
import { addressOf } from "../../model/address.ts";
import { nameInArn } from "../../model/arn.ts";
import { decided, type Decision, unchanged } from "../../model/goal.ts";
import type { Finding } from "../../model/plan.ts";
import { attempt, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { baselinePolicies, capabilitiesFact } from "../other-access/live.ts";
import { entryFact, entryPoliciesFact, type LiveEntry } from "./live.ts";
import { entryFields, updateWrites } from "./state.ts";

/* EKS makes the entry of a capability's role and gives it baseline policies. Users add their own beside those. */

/** The baseline policies that `stated` would otherwise take away. */
export function unstatedBaseline(
  live: LiveEntry,
  stated: AccessPolicy[],
  snapshot: Snapshot,
): AccessPolicy[] {
  const unstated = live.policies.filter(
    ({ policyArn }) => !stated.some((item) => item.policyArn === policyArn),
  );
  return baselinePolicies(live.principalArn, unstated, snapshot);
}

export function baselineFindings(principalArn: string, kept: AccessPolicy[], snapshot: Snapshot): Finding[] {
  if (kept.length === 0) return [];
  const address = addressOf("access-entry", principalArn);
  const names = kept.map(({ policyArn }) => nameInArn(policyArn)).join(", ");
  const read = attempt(() => snapshot.get(capabilitiesFact));
  if (!(read instanceof Unreadable)) {
    const message = `It is a capability's entry, and keeps what EKS gave it: ${names}.`;
    return [{ code: "capability", severity: "info", address, message }];
  }
  const message = `It keeps ${names}, which EKS may have given it for a capability. ${read.message}`;
  const fix = "Allow eks:ListCapabilities and eks:DescribeCapability.";
  return [{ code: "not-checked", severity: "info", address, message, fix }];
}

/** In place of its deletion, a capability's entry goes back to what EKS made. Undefined for any other entry. */
export function resetToBaseline(live: LiveEntry, reason: string, snapshot: Snapshot): Decision | undefined {
  const { principalArn: arn } = live;
  const policies = unstatedBaseline(live, [], snapshot);
  if (policies.length === 0) return undefined;
  const findings = baselineFindings(arn, policies, snapshot);
  const target = { ...live, groups: [], policies };
  const fields = entryFields(arn, live, target);
  if (fields.length === 0) return unchanged("has only what EKS gave it", findings);
  return decided("update", reason, {
    fields,
    findings,
    writes: updateWrites(arn, live, target),
    effects: [{ type: "entry", arn, before: live, after: target }],
    recheck: [entryFact, entryPoliciesFact],
  });
}
