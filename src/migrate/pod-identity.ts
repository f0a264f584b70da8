import { agentGoal } from "../kinds/addon/agent.ts";
import { type AddonIdentity, changeIdentity, identityOf } from "../kinds/addon/diff.ts";
import { addonFact, type LiveAddon, notInstalled } from "../kinds/addon/live.ts";
import { associationGoal } from "../kinds/association/diff.ts";
import { associationFact } from "../kinds/association/live.ts";
import { resolveRole } from "../kinds/role/resolve.ts";
import { restartFindings } from "../kinds/service-account/binding.ts";
import { annotatedRole, ROLE_ANNOTATION, serviceAccountFact } from "../kinds/service-account/live.ts";
import { withoutRole } from "../kinds/service-account/remove.ts";
import { mayNeedIrsa } from "../kinds/workload/live.ts";
import { type Address, addressOf, type GoalId, splitWorkloadKey, workloadKey } from "../model/address.ts";
import { principalKey, samePrincipal } from "../model/arn.ts";
import { listedAgent } from "../model/config-parts.ts";
import type { ClusterConfig } from "../model/config.ts";
import { type Goal, goalId, type GoalSet, type ReconcileOptions, refused, unchanged } from "../model/goal.ts";
import { groupBy } from "../model/group.ts";
import { undoneFindings } from "../model/managers.ts";
import { inheritedMarks } from "../model/ownership.ts";
import type { Finding } from "../model/plan.ts";
import { mapTogether, type Snapshot } from "../model/snapshot.ts";
import type { Selection } from "../planner/selection.ts";
import {
  type Candidate,
  candidateAddress,
  findCandidates,
  isChosen,
  nameOf,
  obstacleTo,
} from "./candidates.ts";
import { podIdentityEdits } from "./config-edits.ts";
import { declaredIrsa } from "../model/declared-roles.ts";
import { marksOfIrsa } from "./irsa-marks.ts";
import { staticKeyFindings } from "../kinds/workload/pod-checks.ts";
import { trustGoals, unlessIrsaIsNeeded } from "./role-trust.ts";

export interface PodIdentityMigration {
  config: ClusterConfig;
  options: ReconcileOptions;
  selection: Selection;
  /** The annotation and the OIDC trust go too. */
  removeIrsa: boolean;
  /** The file is edited afterwards. */
  writeConfig: boolean;
}

/** The goals of `migrate pod-identity`: agent, trust, association, and only then the end of IRSA. */
export function podIdentityMigration(migration: PodIdentityMigration, snapshot: Snapshot): GoalSet {
  const { config, selection } = migration;
  const candidates = findCandidates(declaredIrsa(config), snapshot);
  const agent = listedAgent(config);
  const judged = mapTogether(
    candidates.filter((candidate) => isChosen(candidate, selection)),
    (candidate) => ({ ...candidate, obstacle: obstacleTo(candidate, snapshot, agent) }),
  );
  const moving = judged.filter(({ obstacle }) => !obstacle);
  const findings = judged.flatMap((candidate) => (candidate.obstacle ? [skipped(candidate)] : []));
  if (moving.length === 0) return { goals: [], findings };

  const movingKeys = new Set(moving.map(({ key }) => key));
  const staying = candidates.filter(({ key }) => !movingKeys.has(key));
  const ofRoles = mapTogether(groupBy(moving, ({ roleArn }) => principalKey(roleArn)).values(), (users) =>
    goalsOfRole(users, staying, migration, snapshot),
  );
  return {
    goals: [agentGoal(agent, {}), ...ofRoles.flat()],
    findings: [
      ...findings,
      ...mapTogether(moving, ({ key }) => staticKeyFindings(key, snapshot)).flat(),
      SESSION_TAGS_NOTICE,
    ],
    edits: (now) => podIdentityEdits(moving, now),
  };
}

const SESSION_TAGS_NOTICE: Finding = {
  code: "session-tags",
  severity: "info",
  message:
    "Pod identity adds session tags, so any role that these roles go on to assume has to allow sts:TagSession.",
  fix: "Allow it there before restarting the pods, or give the association disableSessionTags: true.",
};

function skipped(candidate: Candidate): Finding {
  return {
    code: "migration-skipped",
    severity: "warning",
    address: candidateAddress(candidate),
    message: `${nameOf(candidate)} does not move to pod identity: ${candidate.obstacle}.`,
    fix: "It is left as it is. Remove the cause and run again, or leave it out with --exclude.",
  };
}

function goalsOfRole(
  users: Candidate[],
  staying: Candidate[],
  migration: PodIdentityMigration,
  snapshot: Snapshot,
): Goal[] {
  const { config, options, removeIrsa } = migration;
  const own = users.filter(({ addon }) => !addon);
  const ofAddons = groupBy(
    users.filter(({ addon }) => addon),
    ({ addon = "" }) => addon,
  );
  const leaving = removeIrsa ? users.filter((user) => siblingsLeftOnIrsa(user, staying).length === 0) : [];
  const removals = removeIrsa ? own.map((user) => annotationRemovalGoal(user, options)) : [];
  const removal = {
    keys: leaving.map(({ key }) => key),
    needs: [...removals.map(goalId), ...leaving.map(candidateAddress)],
  };
  const trust = trustGoals(users, leaving.length > 0 ? removal : undefined, migration, snapshot);
  const associations = own.map(({ key, roleArn }) => {
    const entry = config.serviceAccounts?.find(({ namespace, name }) => workloadKey(namespace, name) === key);
    const spec = {
      key,
      role: { arn: roleArn },
      tags: entry?.tags ?? {},
      marks: inheritedMarks("irsa", marksOfIrsa(key, roleArn, snapshot)),
      migrating: true,
    };
    const goal = associationGoal(spec, options, [trust.ready]);
    return withFindings(goal, (now) => restartFindings(goal.address, key, mayNeedIrsa, now));
  });
  const addons = [...ofAddons.values()].flatMap((accounts) => {
    const holdouts = removeIrsa ? siblingsLeftOnIrsa(accounts[0], staying) : [];
    const goals = addonGoals(accounts, trust.ready, removeIrsa && holdouts.length === 0);
    if (holdouts.length === 0) return goals;
    return goals.map((goal) => withFindings(goal, () => [irsaStays(goal.address, holdouts)]));
  });
  return [...trust.goals, ...associations, ...addons, ...removals];
}

/** An add-on has one IRSA role for all its ServiceAccounts, so it keeps it while any of them stays behind. */
function siblingsLeftOnIrsa(user: Candidate | undefined, staying: Candidate[]): Candidate[] {
  if (!user?.addon) return [];
  const { namespace } = splitWorkloadKey(user.key);
  return staying.filter(
    ({ key, roleArn, addon = user.addon }) =>
      addon === user.addon && key.startsWith(`${namespace}/`) && samePrincipal(roleArn, user.roleArn),
  );
}

export function withFindings(goal: Goal, findingsOf: (snapshot: Snapshot) => Finding[]): Goal {
  return {
    ...goal,
    decide(snapshot, planning) {
      const decision = goal.decide(snapshot, planning);
      return planning ? { ...decision, findings: [...decision.findings, ...findingsOf(snapshot)] } : decision;
    },
  };
}

function irsaStays(address: Address, holdouts: Candidate[]): Finding {
  return {
    code: "irsa-stays",
    severity: "warning",
    address,
    message: `The add-on keeps its IRSA role and the role its OIDC trust, as ${holdouts.map(({ key }) => key).join(", ")} still needs them.`,
    fix: "Run again once that has moved too.",
  };
}

function annotationRemovalGoal(candidate: Candidate, options: ReconcileOptions): Goal {
  const { key, roleArn } = candidate;
  const address = addressOf("service-account", key);
  return {
    address,
    needs: [addressOf("pod-identity", key)],
    describedBy: [serviceAccountFact],
    decide(snapshot) {
      const live = snapshot.get(serviceAccountFact, key);
      if (!live || !samePrincipal(annotatedRole(live)?.trim(), roleArn))
        return unchanged("has no annotation");
      const decision = withoutRole(live, "gets its role from its association", options);
      decision.findings.push(
        ...undoneFindings(address, live.tool, `remove the annotation ${ROLE_ANNOTATION}`),
      );
      return unlessIrsaIsNeeded(decision, [candidate], snapshot);
    },
  };
}

function addonGoals(accounts: Candidate[], trustReady: GoalId, removeIrsa: boolean): Goal[] {
  const name = accounts[0]?.addon ?? "";
  const stage = (needs: GoalId[], dropsRole: boolean): Goal => ({
    address: addressOf("addon", name),
    needs,
    describedBy: [addonFact, associationFact],
    decide(snapshot) {
      const live = snapshot.get(addonFact, name);
      if (!live) return refused("update", "missing-addon", notInstalled(name));
      const identity = withAssociations(live, accounts, snapshot);
      if (!dropsRole) return changeIdentity(live, identity, "moves to pod identity");
      const decision = changeIdentity(live, { ...identity, irsaRole: undefined }, "moves to pod identity");
      return unlessIrsaIsNeeded(decision, live.irsaRoleArn ? accounts : [], snapshot);
    },
  });
  const adding = stage([trustReady], false);
  if (!removeIrsa) return [adding];
  const first = { ...adding, stage: "pods" };
  return [first, stage([goalId(first)], true)];
}

function withAssociations(live: LiveAddon, accounts: Candidate[], snapshot: Snapshot): AddonIdentity {
  const identity = identityOf(live);
  const missing = accounts.filter(
    ({ key }) => !live.associations.some((item) => item.key === key) && !snapshot.get(associationFact, key),
  );
  const added = missing.map(({ key, roleArn }) => ({ key, role: resolveRole({ arn: roleArn }, snapshot) }));
  return { ...identity, associations: [...identity.associations, ...added] };
}
