import { changeIdentity } from "../kinds/addon/diff.ts";
import { addonFact, notInstalled } from "../kinds/addon/live.ts";
import { associationRemovalGoal } from "../kinds/association/diff.ts";
import { associationFact, associationIndexFact } from "../kinds/association/live.ts";
import { resolveRole } from "../kinds/role/resolve.ts";
import { restartFindings } from "../kinds/service-account/binding.ts";
import { withRole } from "../kinds/service-account/diff.ts";
import { serviceAccountFact, serviceAccountIndexFact } from "../kinds/service-account/live.ts";
import { addressOf, type GoalId } from "../model/address.ts";
import { principalKey } from "../model/arn.ts";
import { type Goal, goalId, type GoalSet, type ReconcileOptions, refused } from "../model/goal.ts";
import { groupBy } from "../model/group.ts";
import { OWNER_MARK } from "../model/ownership.ts";
import type { Finding } from "../model/plan.ts";
import { mapTogether, type Snapshot } from "../model/snapshot.ts";
import { type Candidate, candidateAddress, isChosen, nameOf } from "./candidates.ts";
import { irsaEdits } from "./config-edits.ts";
import { declaredAssociations, declaredIrsa } from "../model/declared-roles.ts";
import { type PodIdentityMigration, withFindings } from "./pod-identity.ts";
import { cameFromIrsa, obstacleToIrsa, rollbackCandidates } from "./rollback-candidates.ts";
import { irsaTrustGoal } from "./rollback-trust.ts";

const REASON = "goes back to IRSA";

/** The goals of `migrate pod-identity --rollback`: trust, annotation, and only then the association. */
export function podIdentityRollback(migration: PodIdentityMigration, snapshot: Snapshot): GoalSet {
  const { config, selection, options } = migration;
  for (const fact of [associationIndexFact, serviceAccountIndexFact]) snapshot.expect(fact);
  const declared = declaredIrsa(config);
  const isNamed = ({ key, addon }: Candidate): boolean =>
    selection.include.length > 0 || declared.has(addon ?? key);
  const all = rollbackCandidates(snapshot);
  const judged = mapTogether(
    all.filter((candidate) => isChosen(candidate, selection)),
    (candidate) => ({
      ...candidate,
      obstacle:
        isNamed(candidate) || cameFromIrsa(candidate, snapshot)
          ? obstacleToIrsa(candidate, snapshot)
          : NEVER_IRSA,
    }),
  );
  const free = judged.filter(({ obstacle }) => !obstacle);
  const withSiblings = judged.map((candidate) => ({
    ...candidate,
    obstacle: candidate.obstacle ?? siblingObstacle(candidate, all, free),
  }));
  const moving = withSiblings.filter(({ obstacle }) => !obstacle);

  const ofRoles = mapTogether(groupBy(moving, ({ roleArn }) => principalKey(roleArn)).values(), (users) =>
    goalsOfRole(users, options, snapshot),
  );
  return {
    goals: ofRoles.flat(),
    findings: [
      ...withSiblings.filter(({ obstacle }) => obstacle).map(skipped),
      ...(migration.writeConfig ? [] : stillDeclared(moving, migration)),
      ...(moving.length > 0 ? [POD_TRUST_NOTICE] : []),
    ],
    edits: (now) => irsaEdits(migration, now),
  };
}

const POD_TRUST_NOTICE: Finding = {
  code: "pod-trust-stays",
  severity: "info",
  message:
    "The roles go on trusting pod identity, as that statement may be older than the migration, or serve other associations.",
  fix: "Where no association uses a role any more, take the statement out of its trust, or of its stack's template.",
};

const NEVER_IRSA = "nothing shows that it came from there. Name it with --include to move it all the same";

/** An add-on has one IRSA role, so its ServiceAccounts go back together. */
function siblingObstacle({ addon }: Candidate, all: Candidate[], free: Candidate[]): string | undefined {
  if (!addon) return undefined;
  const staying = all.find((other) => other.addon === addon && !free.some(({ key }) => key === other.key));
  return staying && `its ServiceAccounts go back together, and ${staying.key} does not`;
}

function skipped(candidate: Candidate): Finding {
  return {
    code: "migration-skipped",
    severity: candidate.obstacle === NEVER_IRSA ? "info" : "warning",
    address: candidateAddress(candidate),
    message: `${nameOf(candidate)} does not go back to IRSA: ${candidate.obstacle}.`,
    fix: "It keeps its association.",
  };
}

function stillDeclared(moving: Candidate[], { config }: PodIdentityMigration): Finding[] {
  const declared = declaredAssociations(config);
  return moving
    .filter(({ key }) => declared.has(key))
    .map((candidate) => ({
      code: "association-still-declared",
      severity: "warning",
      address: candidateAddress(candidate),
      message: "The file declares its association, so the next apply makes that again.",
      fix: "Run again with --write-config, or move the entry back yourself.",
    }));
}

function goalsOfRole(users: Candidate[], options: ReconcileOptions, snapshot: Snapshot): Goal[] {
  const trust = irsaTrustGoal(users, options, snapshot);
  const own = users.filter(({ addon }) => !addon);
  const addons = new Map(users.flatMap(({ addon, roleArn }) => (addon ? [[addon, roleArn] as const] : [])));
  return [
    trust,
    ...own.flatMap((user) => {
      const annotation = annotationGoal(user, goalId(trust), options);
      return [annotation, removalGoal(user, goalId(annotation), options)];
    }),
    ...Array.from(addons, ([name, roleArn]) => addonGoal(name, roleArn, goalId(trust))),
  ];
}

function annotationGoal({ key, roleArn }: Candidate, trustReady: GoalId, options: ReconcileOptions): Goal {
  return {
    address: addressOf("service-account", key),
    needs: [trustReady],
    describedBy: [serviceAccountFact],
    decide(snapshot) {
      const live = snapshot.get(serviceAccountFact, key);
      if (!live)
        return refused(
          "update",
          "missing-service-account",
          `There is no ServiceAccount ${key} to annotate. Create it, and run again.`,
        );
      const inheritsMark = snapshot.get(associationFact, key)?.tags[OWNER_MARK] === options.owner;
      const role = resolveRole({ arn: roleArn }, snapshot);
      return withRole(live, role, { reason: REASON, marks: inheritsMark }, options);
    },
  };
}

function removalGoal({ key }: Candidate, annotated: GoalId, options: ReconcileOptions): Goal {
  const goal = { ...associationRemovalGoal(key, REASON, options), needs: [annotated] };
  return withFindings(goal, (now) =>
    restartFindings(goal.address, key, (pod) => !pod.leaving && !pod.hasIrsa, now),
  );
}

/** One update gives the role and drops the associations, and EKS restarts the pods after it. */
function addonGoal(name: string, roleArn: string, trustReady: GoalId): Goal {
  return {
    address: addressOf("addon", name),
    needs: [trustReady],
    describedBy: [addonFact, associationFact],
    decide(snapshot) {
      const live = snapshot.get(addonFact, name);
      if (!live) return refused("update", "missing-addon", notInstalled(name));
      const irsaRole = resolveRole({ arn: roleArn }, snapshot);
      return changeIdentity(live, { irsaRole, associations: [] }, REASON);
    },
  };
}
