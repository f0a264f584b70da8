import { whyDormant } from "../../access/dormant.ts";
import {
  entryIndex,
  liveEntry,
  type LiveEntry,
  outlivedPrincipal,
  resolvePrincipal,
} from "../../kinds/access-entry/live.ts";
import { customUsername } from "../../kinds/access-entry/state.ts";
import { awsAuthFact, canMatch, type LiveAwsAuth, marksOf } from "../../kinds/aws-auth/live.ts";
import { EMR, EMR_ROLE, markedRbacFact } from "../../kinds/rbac/live.ts";
import { nodeTypeOf, type Row, STANDARD } from "../../model/access.ts";
import { addressOf, AUTH_MODE } from "../../model/address.ts";
import { isServiceLinkedRole, nameInArn, rowKey, withoutRolePath } from "../../model/arn.ts";
import { unlessEmpty } from "../../model/fields.ts";
import { compareText, sortedSet, type StringMap } from "../../model/json.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import { attemptOr, mapTogether } from "../../model/snapshot.ts";
import { whyKeptByEks } from "../managers.ts";
import type { Draft } from "./draft.ts";
import { type Drafted, item, owned, undeclarable } from "./item.ts";
import { othersObject, ownerRemarks } from "./marks.ts";

export function draftAccess(draft: Draft): Drafted[] {
  const { gaps, snapshot, cluster } = draft;
  const entries = (): Drafted[] =>
    gaps.each(
      "access entries",
      () => [...entryIndex(snapshot).values()].flat(),
      (arn) => {
        const entry = liveEntry(arn, snapshot);
        return entry && entryItem(entry, draft);
      },
    );
  const parts = mapTogether([entries, () => draftMappings(draft)], (part) => part());
  return [item("authenticationMode", AUTH_MODE, [cluster.mode]), ...parts.flat()];
}

function entryItem(entry: LiveEntry, { owner, snapshot }: Draft): Drafted {
  const { principalArn, type, groups, policies, tags } = entry;
  const address = addressOf("access-entry", principalArn);
  const others = othersObject(address, tags, owner);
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

function draftMappings(draft: Draft): Drafted[] {
  const { gaps, snapshot, cluster } = draft;
  if (cluster.mode === "API") {
    // Nothing of aws-auth could be declared in this mode, so failing to read it leaves no gap.
    const ignored = attemptOr(() => snapshot.get(awsAuthFact), undefined);
    const subjects = [...(ignored?.rows.values() ?? [])].flat().map(({ arn }) => arn);
    return sortedSet([...subjects, ...(ignored?.accounts ?? [])]).map((subject) =>
      undeclarable(addressOf("aws-auth", subject), "The mode API ignores aws-auth."),
    );
  }
  const awsAuth = gaps.read("aws-auth", () => snapshot.get(awsAuthFact));
  if (!awsAuth) return [];
  return [
    ...awsAuth.faults.map((fault) => undeclarable("aws-auth", `A part of it cannot be parsed: ${fault}.`)),
    ...gaps.each(
      "aws-auth",
      () => awsAuth.rows.values(),
      (rows) => rowItems(rows, awsAuth, draft),
    ),
    ...sortedSet(awsAuth.accounts).map((account) => {
      const address = addressOf("aws-auth", account);
      return (
        othersObject(address, marksOf(awsAuth, account), draft.owner) ??
        item("iamIdentityMappings", address, [{ account }])
      );
    }),
  ];
}

function rowItems(rows: Row[], awsAuth: LiveAwsAuth, draft: Draft): Drafted[] {
  const effective = rows.findLast(canMatch);
  const unmatched = rows
    .filter((row) => !canMatch(row))
    .map((row) =>
      undeclarable(addressOf("aws-auth", row.arn), `It lets nobody in: ${whyDormant(row, draft.snapshot)}.`),
    );
  return [
    ...unmatched,
    ...(effective ? effectiveRowItems(effective, marksOf(awsAuth, rowKey(effective.arn)), draft) : []),
  ];
}

function effectiveRowItems(row: Row, marks: StringMap, { owner, snapshot }: Draft): Drafted[] {
  const { arn, username, groups } = row;
  const address = addressOf("aws-auth", withoutRolePath(arn));
  const others = othersObject(address, marks, owner);
  if (others) return [others];
  const marked = marks[OWNER_MARK];
  if (marked === undefined) {
    const keptByEks = nodeTypeOf(row) && whyKeptByEks(arn, snapshot);
    if (keptByEks) return [owned(address, `EKS keeps the row of ${keptByEks}.`)];
    const dormant = whyDormant(row, snapshot);
    if (dormant) return [undeclarable(address, `It lets nobody in: ${dormant}.`)];
  }

  const remarks = ownerRemarks(marks, owner);
  const namespaces =
    marked !== undefined && nameInArn(arn) === EMR_ROLE ? snapshot.get(markedRbacFact, marked) : [];
  if (namespaces.length > 0) {
    return namespaces.map((namespace) =>
      item("iamIdentityMappings", addressOf("rbac", namespace, EMR), [{ serviceName: EMR, namespace }], {
        alsoAt: [address],
        remarks,
      }),
    );
  }
  return [
    item("iamIdentityMappings", address, [{ arn, username, groups: unlessEmpty([...new Set(groups)]) }], {
      remarks,
    }),
  ];
}
