/* What a report has to say about the lines of the user's files, for SARIF and for annotations. */
import type { Address } from "../model/address.ts";
import type { ClusterConfig } from "../model/config.ts";
import { groupBy } from "../model/group.ts";
import { parentAddress, placesOf } from "../model/places.ts";
import type { AccessNote, Change, Finding, Position, RunError, Severity } from "../model/plan.ts";
import { someOf } from "../model/words.ts";
import { needsCloseLook } from "./access-notes.ts";

interface AnnotatableCluster {
  name: string;
  region: string;
  account?: string;
  findings: Finding[];
  changes?: Change[];
  access?: AccessNote[];
}

/** A plan, a validation or an audit. */
export interface AnnotatableReport {
  errors: RunError[];
  clusters: AnnotatableCluster[];
}

export interface Remark extends Partial<Position> {
  /** A rule's name, a code or a risk. */
  id: string;
  severity: Severity;
  message: string;
  /** `<name> (<region>)` */
  cluster?: string;
  account?: string;
  address?: Address;
}

export function remarksOf({ errors, clusters }: AnnotatableReport, configs: ClusterConfig[]): Remark[] {
  return [
    ...errors.map(
      ({ code, ...error }): Remark => ({ ...error, id: code, severity: "error", cluster: undefined }),
    ),
    ...clusters.flatMap((cluster) => {
      const { name, region, account, findings, changes = [], access = [] } = cluster;
      const namesakes = configs.filter((config) => config.name === name && config.region === region);
      const config = namesakes.find((other) => account && accountOf(other) === account) ?? namesakes[0];
      const remarks = [
        ...ofRules(changes),
        ...changes.flatMap(ofChange),
        ...ofAccess(access),
        ...findings.map(ofFinding),
      ];
      return remarks.map((remark) => ({
        ...(config && placesOf(config, remark.address)[0]),
        ...remark,
        message: `${name}: ${remark.message}`,
        cluster: `${name} (${region})`,
        account,
      }));
    }),
  ];
}

function accountOf({ expectAccount, assumeRoleArn }: ClusterConfig): string | undefined {
  return expectAccount ?? assumeRoleArn?.split(":")[4];
}

/** An item and its role are on one line, so a rule that denies both is told once. */
function ofRules(changes: Change[]): Remark[] {
  const remarks = changes.flatMap(({ address, blocked }) =>
    (blocked?.rules ?? []).map(
      ({ name, message }): Remark => ({
        id: name,
        severity: "error",
        address: parentAddress(address),
        message,
      }),
    ),
  );
  return [...groupBy(remarks, ({ id, address }) => `${id} ${address}`).values()].map(([first]) => first);
}

function ofChange({ address, blocked, result, error }: Change): Remark[] {
  if (!blocked) {
    const message = `${address} failed. ${error}`;
    return result === "failed" ? [{ id: "failed", severity: "error", address, message }] : [];
  }
  const { code, rules, message } = blocked;
  if (rules) return [];
  return [{ id: code, severity: "error", address, message: `${address} is blocked. ${message}` }];
}

/** One remark for each object's worst risk, which a note lists first. */
function ofAccess(notes: AccessNote[]): Remark[] {
  const alike = groupBy(notes.filter(needsCloseLook), ({ address, risks }) => `${address} ${risks[0]}`);
  return [...alike.values()].map((group) => {
    const [{ address, risks }] = group;
    const texts = group.map(
      (note) => `${note.subject} ${note.direction} ${note.what} [${note.risks.join(", ")}]`,
    );
    return { id: risks[0] ?? "", severity: "warning", address, message: `${someOf(texts, 3)}.` };
  });
}

function ofFinding({ code, rule, message, fix, ...finding }: Finding): Remark {
  const subject = finding.address && !rule ? `${finding.address}: ` : "";
  return { ...finding, id: rule ?? code, message: `${subject}${message}${fix ? ` Fix: ${fix}` : ""}` };
}
