import { whyDormant } from "../../access/dormant.ts";
import { losses, lossText } from "../../access/losses.ts";
import { unmanagedNodes } from "../../access/nodes.ts";
import { accessByEntry, accessByRow } from "../../access/sign-in.ts";
import { presentArn } from "../../kinds/access-entry/live.ts";
import {
  awsAuthFact,
  canMatch,
  EDIT_AWS_AUTH,
  listFor,
  type LiveAwsAuth,
  type LiveRow,
} from "../../kinds/aws-auth/live.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import { nodeTypeOf, type Row, servesNodeType } from "../../model/access.ts";
import {
  isServiceLinkedRole,
  parseArn,
  parsePrincipal,
  principalKey,
  samePrincipal,
  withoutRolePath,
} from "../../model/arn.ts";
import { groupBy } from "../../model/group.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { broken, type Check, note, ok, warning } from "../link.ts";
import { groupsText } from "../words.ts";
import { goesByRow } from "./access.ts";
import { entriesOf } from "./entry.ts";

const rowsByPrincipal = new WeakMap<LiveAwsAuth, Map<string, Row[]>>();

/** A principal's rows in any spelling, those that cannot work included. */
function rowsAbout(arn: string, snapshot: Snapshot): Row[] {
  const awsAuth = snapshot.get(awsAuthFact);
  const index =
    rowsByPrincipal.get(awsAuth) ??
    groupBy([...awsAuth.rows.values()].flat(), (row) => principalKey(row.arn));
  rowsByPrincipal.set(awsAuth, index);
  return index.get(principalKey(arn)) ?? [];
}

/** The rows whose ARN is spelled as EKS matches it. The last of them counts. */
export function matchingRows(arn: string, snapshot: Snapshot): Row[] {
  const { partition } = snapshot.get(clusterFact);
  const rows = rowsAbout(arn, snapshot).filter(
    (row) => canMatch(row) && parseArn(row.arn)?.partition === partition,
  );
  if (parsePrincipal(arn)?.type !== "user") return rows;
  const present = presentArn(arn, snapshot);
  return rows.filter((row) => row.arn.toLowerCase() === present.toLowerCase());
}

export function checkRows(arn: string, snapshot: Snapshot): Check[] {
  if (snapshot.get(clusterFact).mode === "API") return [checkIgnoredRows(arn, snapshot)];
  const matching = matchingRows(arn, snapshot);
  const misspelt = rowsAbout(arn, snapshot).filter((row) => !matching.includes(row));
  const effective = matching.at(-1);
  const checks = [
    ...(effective ? [checkEffectiveRow(effective, snapshot)] : []),
    ...checkDuplicates(matching),
    ...misspelt.map((row) => misspeltRow(row, snapshot)),
    ...matching.flatMap(checkFieldTypes),
    ...checkMisnamedLists(arn, snapshot),
  ];
  return checks.length > 0 ? checks : [ok("No row.")];
}

function rowText({ username, groups }: Row): string {
  return `${username ? `the username ${username} and ` : ""}${groupsText(groups)}`;
}

/** Nothing depends on aws-auth in this mode, so failing to read it leaves no gap. */
function checkIgnoredRows(arn: string, snapshot: Snapshot): Check {
  const row = attemptOr(() => rowsAbout(arn, snapshot).at(-1), undefined);
  if (!row) return ok("The mode API ignores aws-auth.");
  return note(
    "row-ignored",
    `The mode API ignores aws-auth, so the row for ${row.arn} with ${rowText(row)} has no effect.`,
  );
}

function checkEffectiveRow(row: Row, snapshot: Snapshot): Check {
  const [entry] = attemptOr(() => entriesOf(row.arn, snapshot), []);
  if (!entry || goesByRow(row.arn, snapshot)) return ok(`A row for ${row.arn} gives ${rowText(row)}.`);
  const nodeType = nodeTypeOf(row);
  const servesAutoMode =
    entry.type === "EC2" && attemptOr(() => unmanagedNodes(nodeType, snapshot).length === 0, false);
  if (nodeType && !servesAutoMode && !servesNodeType(entry.type, nodeType)) {
    return broken(
      "cannot-join",
      `The aws-auth row for ${row.arn} is that of ${nodeType} nodes, but its ${entry.type} access entry wins, so those nodes cannot join.`,
      `Replace the entry with one of type ${nodeType}.`,
    );
  }
  if (nodeType || isServiceLinkedRole(row.arn)) return ok(`A row gives ${rowText(row)}, and its entry wins.`);
  const lost = losses(accessByRow(row), accessByEntry(row.arn, entry));
  const revival = lost.length > 0 ? ` Deleting the entry would bring back ${lossText(lost)}.` : "";
  return note(
    "row-shadowed",
    `The aws-auth row for ${row.arn}, with ${rowText(row)}, is shadowed: the access entry wins.${revival}`,
    `Remove the row with ${EDIT_AWS_AUTH}.`,
  );
}

function checkFieldTypes({ arn, mistyped }: LiveRow): Check[] {
  if (!mistyped) return [];
  const message = `In the aws-auth row for ${arn}, EKS cannot read all of the ${mistyped.join(" and ")}: a username is text, and groups are a list of text.`;
  return [warning("row-mistyped", message, `Correct it with ${EDIT_AWS_AUTH}.`)];
}

function checkMisnamedLists(arn: string, snapshot: Snapshot): Check[] {
  return [...snapshot.get(awsAuthFact).misnamed]
    .filter(([, rows]) => rows.some((row) => samePrincipal(row.arn, arn)))
    .map(([key]) =>
      warning(
        "row-never-matches",
        `aws-auth has a row for ${arn} under the key ${key}, which EKS does not read.`,
        `Move it to ${listFor(arn)}, in that letter case, with ${EDIT_AWS_AUTH}.`,
      ),
    );
}

function checkDuplicates(matching: Row[]): Check[] {
  const last = matching.at(-1);
  if (!last || matching.length < 2) return [];
  const earlier = [...new Set(matching.slice(0, -1).map(rowText))].join("; ");
  return [
    warning(
      "duplicate-rows",
      `aws-auth has ${matching.length} rows for ${last.arn}. Of duplicates only the last counts, with ${rowText(last)}; ignored: ${earlier}.`,
      `Keep one row, with ${EDIT_AWS_AUTH}.`,
    ),
  ];
}

function misspeltRow(row: Row, snapshot: Snapshot): Check {
  const isUser = parsePrincipal(row.arn)?.type === "user";
  const spelling = isUser ? presentArn(row.arn, snapshot) : withoutRolePath(row.arn);
  const cause = attemptOr(() => whyDormant(row, snapshot), undefined) ?? "EKS does not match that spelling";
  return warning(
    "row-never-matches",
    `aws-auth has a row for ${row.arn}, with ${rowText(row)}: ${cause}.`,
    spelling === row.arn
      ? `Correct or remove it with ${EDIT_AWS_AUTH}.`
      : `Write its ARN as ${spelling}, or remove the row.`,
  );
}

export function checkParsable(snapshot: Snapshot): Check[] {
  if (snapshot.get(clusterFact).mode === "API") return [];
  return snapshot
    .get(awsAuthFact)
    .faults.map((fault) =>
      broken(
        "aws-auth-unparsable",
        `A part of aws-auth cannot be parsed, and EKS ignores all of its rows: ${fault}.`,
        `Repair it with ${EDIT_AWS_AUTH}.`,
      ),
    );
}
