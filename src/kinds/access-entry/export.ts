import { STANDARD } from "../../model/access.ts";
import { addressOf } from "../../model/address.ts";
import { isServiceLinkedRole } from "../../model/arn.ts";
import { unlessEmpty } from "../../model/fields.ts";
import { compareText, sortedSet } from "../../model/json.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import { whyKeptByEks } from "../cluster/kept-by-eks.ts";
import { baselinePolicies } from "../other-access/live.ts";
import { type ExportContext, leftOutIfForeign, ownerRemarks } from "../common/export-draft.ts";
import { type Drafted, item, owned, undeclarable } from "../common/export-item.ts";
import { entryPrincipals, type LiveEntry, liveEntry, outlivedPrincipal, resolvePrincipal } from "./live.ts";
import { customUsername } from "./state.ts";

export function draftEntries(draft: ExportContext): Drafted[] {
  const { gaps, snapshot } = draft;
  return gaps.each(
    "access entries",
    () => entryPrincipals(snapshot),
    (arn) => {
      const entry = liveEntry(arn, snapshot);
      return entry && entryItem(entry, draft);
    },
  );
}

function entryItem(entry: LiveEntry, draft: ExportContext): Drafted {
  const { owner, snapshot } = draft;
  const { principalArn, type, groups, tags } = entry;
  const address = addressOf("access-entry", principalArn);
  const others = leftOutIfForeign(address, tags, draft);
  if (others) return others;
  // One with our mark came from a file, and a prune would take it if the file lost it.
  const mayBeEks = (type !== STANDARD || isServiceLinkedRole(principalArn)) && !(OWNER_MARK in tags);
  const keptByEks = mayBeEks && whyKeptByEks(principalArn, snapshot);
  if (keptByEks) return owned(address, `EKS keeps the entry of ${keptByEks}.`);
  const stack = /^(eksctl-.+-(?:nodegroup-.+|cluster))\/\w+$/.exec(tags.Name ?? "")?.[1];
  if (stack && mayBeEks) return owned(address, `It belongs to the stack ${stack}.`);
  if (outlivedPrincipal(entry, resolvePrincipal(principalArn, snapshot).live)) {
    return undeclarable(address, "Its principal was recreated, and the entry is bound to the old one.");
  }

  const baseline = baselinePolicies(principalArn, entry.policies, snapshot);
  const policies = entry.policies.filter((policy) => !baseline.includes(policy));
  if (baseline.length > 0 && policies.length + groups.length === 0 && !(OWNER_MARK in tags))
    return owned(address, "EKS keeps the entry of a capability's role.");

  const accessPolicies = policies
    .toSorted((left, right) => compareText(left.policyArn, right.policyArn))
    .map(({ policyArn, namespaces }) => ({
      policyARN: policyArn,
      accessScope: {
        type: namespaces ? "namespace" : "cluster",
        namespaces: namespaces && sortedSet(namespaces),
      },
    }));
  const form = {
    principalARN: principalArn,
    type: type === STANDARD ? undefined : type,
    kubernetesUsername: customUsername(principalArn, entry),
    kubernetesGroups: type === STANDARD ? unlessEmpty(sortedSet(groups)) : undefined,
    accessPolicies: unlessEmpty(accessPolicies),
  };
  return item("accessEntries", address, [form], { remarks: ownerRemarks(tags, owner) });
}
