import { awsAuthFact } from "../../kinds/aws-auth/live.ts";
import { RBAC_FACTS } from "../../kinds/authorization/live.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import type { Address } from "../../model/address.ts";
import { accountOf } from "../../model/arn.ts";
import { type Effect, indexEffects } from "../../model/effect.ts";
import { type FailedRead, recordFailures } from "../../model/failed-reads.ts";
import type { AccessDiff, Grant, GrantChange, SubjectGrants } from "../../model/grant.ts";
import { compareText } from "../../model/json.ts";
import type { Risk } from "../../model/plan.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { kubernetesGrantsBeyond } from "../kubernetes/grants.ts";
import { abilitiesOf, kubernetesRisks } from "../kubernetes/risks.ts";
import { awsGrantsBeyond, awsRisks } from "../workload/grants.ts";
import { podsHolding } from "../workload/running.ts";
import { liveWorld, withEffects, type World } from "../world.ts";
import { type TouchedSubject, touchedSubjects, type WorldComparison } from "./subjects.ts";

/** One step's effects, and the change that it is part of. */
export interface StepEffects {
  address: Address;
  effects: Effect[];
}

/** A read that failed, and the changes whose gains or losses are unknown for want of it. */
export interface Unjudged extends FailedRead {
  causes: Address[];
}

/** What `grants` give and `others` cannot be shown to give. */
export function grantsBeyond(grants: Grant[], others: Grant[]): Grant[] {
  const inKubernetes = (list: Grant[]) => list.filter((grant) => grant.kind === "kubernetes");
  const inAws = (list: Grant[]) => list.filter((grant) => grant.kind === "aws");
  return [
    ...kubernetesGrantsBeyond(inKubernetes(grants), inKubernetes(others)),
    ...awsGrantsBeyond(inAws(grants), inAws(others)),
  ];
}

/** Compares the live world with the one after some steps, for the subjects that those touch. */
export function accessDiff(steps: StepEffects[], snapshot: Snapshot): AccessDiff & { unjudged: Unjudged[] } {
  const causeOf = new Map(
    steps.flatMap(({ address, effects }) => effects.map((effect) => [effect, address] as const)),
  );
  if (causeOf.size === 0) return { subjects: [], changes: [], unjudged: [] };

  const reads = recordFailures(snapshot);
  const before = liveWorld(reads.snapshot);
  const after = withEffects(before, indexEffects([...causeOf.keys()]));
  const comparison = { before, after, causeOf };
  const touched = touchedSubjects(comparison).sort((left, right) => compareText(left.name, right.name));
  const roleChanges = steps.filter(({ effects }) =>
    effects.some(({ type }) => type === "role" || type === "trust"),
  );
  const unlisted = unjudged(reads.drain(), () => roleChanges.map(({ address }) => address));

  const compared = mapTogether(touched, (subject) => compare(subject, comparison, () => reads.drain()));
  const changes = compared.flatMap((item) => item.changes);
  return {
    subjects: compared.map(({ held }) => held),
    changes: mapTogether(changes, (change) => withRiskOfLoss(change, snapshot)),
    unjudged: [...unlisted, ...compared.flatMap((item) => item.unjudged)],
    ...(after.mode !== before.mode && { mode: { before: before.mode, after: after.mode } }),
  };
}

/** An unreadable aws-auth is left to the guards, which know when a change can go ahead without it. */
function unjudged(failures: FailedRead[], causes: () => Address[]): Unjudged[] {
  return failures
    .filter(({ fact }) => fact !== awsAuthFact)
    .map((failure) => ({ ...failure, causes: causes() }));
}

function compare(
  subject: TouchedSubject,
  comparison: WorldComparison,
  failedReads: () => FailedRead[],
): { held: SubjectGrants; changes: GrantChange[]; unjudged: Unjudged[] } {
  const [before = [], after = []] = mapTogether(["before", "after"] as const, (side) => subject.grants(side));
  const failures = failedReads();
  const changeOf = (grant: Grant, direction: GrantChange["direction"]): GrantChange =>
    grantChange(subject.name, direction, grant, subject.causes(grant, direction), comparison.after);
  const changes = [
    ...grantsBeyond(after, before).map((grant) => changeOf(grant, "gains")),
    ...grantsBeyond(before, after).map((grant) => changeOf(grant, "loses")),
  ];
  const rbacUnread = failures.some(({ fact }) => RBAC_FACTS.includes(fact));
  return {
    held: { subject: subject.name, kind: subject.kind, before, after, ...(rbacUnread && { rbacUnread }) },
    changes,
    // With no difference in what is stated, what could not be read is the same on both sides.
    unjudged: changes.length === 0 ? [] : unjudged(failures, () => changes.flatMap(({ causes }) => causes)),
  };
}

/** A gain or a loss, with what it means in `world`. */
export function grantChange(
  subject: string,
  direction: GrantChange["direction"],
  grant: Grant,
  causes: Address[],
  world: World,
): GrantChange {
  return {
    subject,
    direction,
    grant,
    causes,
    risks: direction === "gains" ? risksOf(grant, subject, world) : [],
    abilities: grant.kind === "kubernetes" ? abilitiesOf(grant, world.mode) : [],
  };
}

/** A failure to list pods is ignored here: the planner reports it, and no grant depends on pods. */
function withRiskOfLoss(change: GrantChange, snapshot: Snapshot): GrantChange {
  const { direction, grant } = change;
  if (direction === "gains" || grant.kind !== "aws") return change;
  const pods = attemptOr(() => podsHolding(grant, liveWorld(snapshot)), []);
  return pods.length > 0 ? { ...change, risks: ["in-use"] } : change;
}

function risksOf(grant: Grant, subject: string, world: World): Risk[] {
  if (grant.kind === "aws") return awsRisks(grant, world);
  const account = accountOf(subject);
  const isOutsider = account !== undefined && account !== world.snapshot.get(clusterFact).account;
  return [...kubernetesRisks(grant, world.mode), ...(isOutsider ? (["other-account"] as const) : [])];
}
