import { whyDormant } from "../../access/dormant.ts";
import { nodeTypeOf, type Row } from "../../model/access.ts";
import { addressOf } from "../../model/address.ts";
import { rowKey, withoutRolePath } from "../../model/arn.ts";
import { unlessEmpty } from "../../model/fields.ts";
import { sortedSet } from "../../model/json.ts";
import { toolOfObject } from "../../model/managers.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import { attemptOr } from "../../model/snapshot.ts";
import { whyKeptByEks } from "../cluster/kept-by-eks.ts";
import { rbacAddress } from "../rbac/diff.ts";
import { emrNamespacesOf } from "../rbac/export.ts";
import { EMR } from "../rbac/live.ts";
import { type ExportContext, leftOutIfForeign, ownerRemarks } from "../common/export-draft.ts";
import { type Drafted, item, owned, undeclarable } from "../common/export-item.ts";
import { awsAuthFact, canMatch, type LiveAwsAuth, marksOf } from "./live.ts";

export function draftMappings(draft: ExportContext): Drafted[] {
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
        leftOutIfForeign(address, marksOf(awsAuth, account), draft, toolOfObject(awsAuth.object?.metadata)) ??
        item("iamIdentityMappings", address, [{ account }])
      );
    }),
  ];
}

function rowItems(rows: Row[], awsAuth: LiveAwsAuth, draft: ExportContext): Drafted[] {
  const effective = rows.findLast(canMatch);
  const unmatched = rows
    .filter((row) => !canMatch(row))
    .map((row) =>
      undeclarable(addressOf("aws-auth", row.arn), `It lets nobody in: ${whyDormant(row, draft.snapshot)}.`),
    );
  return [...unmatched, ...(effective ? effectiveRowItems(effective, awsAuth, draft) : [])];
}

function effectiveRowItems(row: Row, awsAuth: LiveAwsAuth, draft: ExportContext): Drafted[] {
  const { owner, snapshot } = draft;
  const marks = marksOf(awsAuth, rowKey(row.arn));
  const { arn, username, groups } = row;
  const address = addressOf("aws-auth", withoutRolePath(arn));
  const others = leftOutIfForeign(address, marks, draft, toolOfObject(awsAuth.object?.metadata));
  if (others) return [others];
  const remarks = ownerRemarks(marks, owner);
  const emr = emrNamespacesOf(row, marks[OWNER_MARK], snapshot).map((namespace) =>
    item("iamIdentityMappings", rbacAddress(namespace), [{ serviceName: EMR, namespace }], {
      alsoAt: [address],
      remarks,
    }),
  );
  if (emr.length > 0) return emr;
  if (!(OWNER_MARK in marks)) {
    const keptByEks = nodeTypeOf(row) && whyKeptByEks(arn, snapshot);
    if (keptByEks) return [owned(address, `EKS keeps the row of ${keptByEks}.`)];
    const dormant = whyDormant(row, snapshot);
    if (dormant) return [undeclarable(address, `It lets nobody in: ${dormant}.`)];
  }

  return [
    item("iamIdentityMappings", address, [{ arn, username, groups: unlessEmpty([...new Set(groups)]) }], {
      remarks,
    }),
  ];
}
