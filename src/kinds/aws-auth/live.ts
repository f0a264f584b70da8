import type { Row } from "../../model/access.ts";
import { rowKey } from "../../model/arn.ts";
import type { StringMap } from "../../model/json.ts";
import type { KubeObject } from "../../model/kube-object.ts";
import { OWNER_MARK, SHARED_MARK } from "../../model/ownership.ts";
import { defineFact, type Fact } from "../../model/snapshot.ts";

/** An annotation on the ConfigMap: a JSON object of owners by `rowKey` or account. */
export const OWNERS_MARK = "idrecon/owners";

export const EDIT_AWS_AUTH = "`kubectl -n kube-system edit configmap aws-auth`";

export interface ConfigMap extends KubeObject {
  data?: StringMap;
  immutable?: boolean;
}

export interface LiveRow extends Row {
  /** A user under mapRoles. Whether EKS honours such a row is not documented. */
  misfiled?: true;
  /** The fields that are of the wrong type, which EKS reads as empty. */
  mistyped?: string[];
}

export interface LiveAwsAuth {
  /** Undefined if the ConfigMap does not exist. */
  object?: ConfigMap;
  /** Every row of a principal by `rowKey`, in order, those that cannot work included. */
  rows: Map<string, LiveRow[]>;
  accounts: string[];
  owners: Map<string, string>;
  /** The SharedIdentity documents of those that have one, from an annotation of the same form. */
  shared: Map<string, string>;
  /** Why parts of it cannot be parsed. EKS ignores such a part whole. */
  faults: string[];
  /** Keys such as `maproles`, which EKS does not read, with the rows under each. */
  misnamed: Map<string, LiveRow[]>;
}

export const awsAuthFact: Fact<LiveAwsAuth> = defineFact("aws-auth");

const MATCHABLE_ARN =
  /^arn:[\w-]+:iam::\d{12}:(?:root|role\/[\w+=,.@-]{1,64}|user\/(?:\S+\/)?[\w+=,.@-]{1,64})$/i;

/** EKS compares a row with the caller's ARN as IAM spells it, but with no path for a role. */
export function canMatch(row: LiveRow): boolean {
  return !row.misfiled && MATCHABLE_ARN.test(row.arn);
}

export function listFor(arn: string): "mapRoles" | "mapUsers" {
  return rowKey(arn).includes(":role/") ? "mapRoles" : "mapUsers";
}

export function rowsOf(awsAuth: LiveAwsAuth, arn: string): LiveRow[] {
  return awsAuth.rows.get(rowKey(arn)) ?? [];
}

/** The owner's record of a row or an account, in the form of other objects' tags. */
export function marksOf({ owners, shared }: LiveAwsAuth, key: string): StringMap {
  const [owner, document] = [owners.get(key), shared.get(key)];
  return owner === undefined ? {} : { [OWNER_MARK]: owner, ...(document && { [SHARED_MARK]: document }) };
}

/** Of duplicates the last wins, and a role under mapRoles wins over the same under mapUsers. */
export function effectiveRow(awsAuth: LiveAwsAuth, arn: string): Row | undefined {
  return rowsOf(awsAuth, arn).findLast(canMatch);
}

export function effectiveRows(awsAuth: LiveAwsAuth): Row[] {
  return [...awsAuth.rows.values()].flatMap((rows) => rows.findLast(canMatch) ?? []);
}

/** `key` is a `rowKey` or an account. An undefined `owner` or `shared` leaves that record as it is. */
export type AwsAuthEdit = { key: string; owner?: string; shared?: string } & (
  | { type: "put-row"; row: Row }
  | { type: "put-account" }
  | { type: "remove" }
);

/** All that an edit of one key depends on. */
export function stateOfKey(awsAuth: LiveAwsAuth, key: string): string {
  const { rows, accounts, owners, faults } = awsAuth;
  return JSON.stringify([rows.get(key), accounts.includes(key), owners.get(key), faults.length]);
}

export interface AwsAuthWrite {
  op: "EditAwsAuth";
  edit: AwsAuthEdit;
  /** The `stateOfKey` on which the edit was decided. */
  expected: string;
}
