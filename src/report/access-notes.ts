import { type Address, keyOf, kindOf, workloadInAddress } from "../model/address.ts";
import type { AwsGrant } from "../model/aws-grant.ts";
import type { AccessDiff, Grant, GrantChange, KubernetesGrant } from "../model/grant.ts";
import { groupBy } from "../model/group.ts";
import { type AccessNote, type Change, type Risk, RISKS } from "../model/plan.ts";
import { describeAwsGrants } from "./aws-grants.ts";
import { describeKubernetesGrants } from "./kubernetes-grants.ts";

/** The Access section: by subject, the worst first. */
export function accessNotes(diff: AccessDiff, changes: Change[]): AccessNote[] {
  const notes = [
    ...modeNotes(diff),
    ...changes.flatMap(replacementNote),
    ...grantNotes(diff),
    ...moveNotes(diff, changes),
  ];
  const bySubject = groupBy(
    notes.toSorted((left, right) => rank(left) - rank(right)),
    ({ subject }) => subject,
  );
  return [...bySubject.values()].flat();
}

/** A wildcard alone is too common to call for a close look. */
export function needsCloseLook({ risks }: AccessNote): boolean {
  return risks.some((risk) => risk !== "wildcard-action");
}

function rank(note: AccessNote): number {
  return needsCloseLook(note) ? RISKS.findIndex((risk) => note.risks.includes(risk)) : RISKS.length;
}

export function grantNotes({ subjects, changes }: AccessDiff): AccessNote[] {
  const held = groupBy(subjects, ({ subject }) => subject);
  return [...groupBy(changes, ({ subject, direction }) => `${direction} ${subject}`).values()].flatMap(
    (group) => {
      const [{ subject, direction }] = group;
      const kept = (held.get(subject) ?? []).flatMap(({ after }) => after);
      return describe(group, kept).map(({ what, changes: parts }) => ({
        address: parts.flatMap(({ causes }) => causes)[0] ?? fallbackAddress(parts),
        subject,
        direction,
        what,
        risks: RISKS.filter((risk) => parts.some(({ risks }) => risks.includes(risk))),
      }));
    },
  );
}

/** Only the authentication mode changes somebody's access without being on the path to it. */
function fallbackAddress(parts: GrantChange[]): Address {
  return parts.flatMap(({ grant }) => (grant.kind === "aws" ? grant.causes : []))[0] ?? "auth-mode";
}

function describe(changes: GrantChange[], kept: Grant[]): { what: string; changes: GrantChange[] }[] {
  const inKubernetes = changes.filter(
    (change): change is GrantChange<KubernetesGrant> => change.grant.kind === "kubernetes",
  );
  const inAws = new Map<AwsGrant, GrantChange>();
  for (const change of changes) if (change.grant.kind === "aws") inAws.set(change.grant, change);
  return [
    ...describeKubernetesGrants(
      inKubernetes,
      kept.filter((grant) => grant.kind === "kubernetes"),
    ),
    ...describeAwsGrants([...inAws.keys()]).map(({ what, grants }) => ({
      what,
      changes: grants.flatMap((grant) => inAws.get(grant) ?? []),
    })),
  ];
}

const MIGRATION_NOTES: Partial<Record<ReturnType<typeof kindOf>, string>> = {
  "access-entry": "an access entry, for the access that it already has",
  "pod-identity": "an association, for the access that it already has",
};

/** Says of a migration that it changes nobody's rights, where silence would leave that in doubt. */
function moveNotes(diff: AccessDiff, changes: Change[]): AccessNote[] {
  const keeping = new Set(
    diff.subjects.filter(({ after }) => after.length > 0).map(({ subject }) => subject),
  );
  for (const { subject } of diff.changes) keeping.delete(subject);
  return changes.flatMap(({ address, action }): AccessNote[] => {
    const what = MIGRATION_NOTES[kindOf(address)];
    const subject = keyOf(address);
    return what && action === "create" && keeping.has(subject)
      ? [{ address, subject, direction: "gains", what, risks: [] }]
      : [];
  });
}

function modeNotes({ mode }: AccessDiff): AccessNote[] {
  const note = (direction: AccessNote["direction"], what: string): AccessNote[] => [
    { address: "auth-mode", subject: "the cluster", direction, what, risks: ["one-way"] },
  ];
  return [
    ...(mode?.before === "CONFIG_MAP" ? note("gains", "sign-in through access entries") : []),
    ...(mode?.after === "API" ? note("loses", "sign-in through aws-auth") : []),
  ];
}

function replacementNote({ address, action }: Change): AccessNote[] {
  if (action !== "replace") return [];
  const what = `access until its ${kindOf(address).replaceAll("-", " ")} has been made again`;
  const risks: Risk[] = ["replacement"];
  return [
    { address, subject: workloadInAddress(address) ?? keyOf(address), direction: "loses", what, risks },
  ];
}
