import { trustingPods } from "../iam/pod-trust.ts";
import { admitsIrsa, judgeTrust, withoutSubjects } from "../iam/trust.ts";
import { podIdentityRequests } from "../iam/requests.ts";
import { doubtText } from "../iam/wording.ts";
import { clusterFact } from "../kinds/cluster/live.ts";
import { liveTrust, roleFact } from "../kinds/iam/live.ts";
import { ROLE_FACTS } from "../kinds/role/diff.ts";
import { identityOfRoleStack, isMadeFor, originOf, stackHolding } from "../kinds/role/holder.ts";
import { migratedTags, type Retag } from "../kinds/role/migrated-tags.ts";
import { eksctlStackName } from "../kinds/role/names.ts";
import { roleAddress, type RoleIdentity, usesOidc } from "../kinds/role/spec.ts";
import { diffTrust, type TrustEdit } from "../kinds/trust/diff.ts";
import { mayNeedIrsa, podsFact, podsOf, workloadsOf } from "../kinds/workload/live.ts";
import { type Address, addressOf, type GoalId, type WorkloadKey } from "../model/address.ts";
import { nameInArn } from "../model/arn.ts";
import { AGENT } from "../model/config-parts.ts";
import { block, type Decision, type Goal, goalId } from "../model/goal.ts";
import type { JsonObject } from "../model/json.ts";
import type { Blocked, Finding } from "../model/plan.ts";
import { mapTogether, type Snapshot } from "../model/snapshot.ts";
import type { Candidate } from "./candidates.ts";
import type { PodIdentityMigration } from "./pod-identity.ts";
import { unprovenFindings } from "../kinds/workload/pod-checks.ts";

export interface TrustGoals {
  /** The id of the goal after which the role can be given to pods. */
  ready: GoalId;
  goals: Goal[];
}

export interface TrustRemoval {
  /** The ServiceAccounts whose OIDC trust is to go. */
  keys: WorkloadKey[];
  /** The goals that take the IRSA role off them first. */
  needs: GoalId[];
}

/** The edits of one role's trust for all the ServiceAccounts that share it. */
export function trustGoals(
  users: Candidate[],
  removal: TrustRemoval | undefined,
  { config, options, writeConfig }: PodIdentityMigration,
  snapshot: Snapshot,
): TrustGoals {
  const cluster = snapshot.get(clusterFact);
  const keys = users.map(({ key }) => key);
  const provider = cluster.providerArn ?? "";
  const target = trustTarget(users, snapshot);
  const origin = originOf(target.roleArn, snapshot);
  const owner =
    origin?.stack && usesOidc(origin.identity) ? users.find((user) => isMadeFor(origin, user)) : undefined;
  const retagging = (removesIrsa: boolean, now: Snapshot): Retag | undefined =>
    owner && migratedTags(owner, { config, writeConfig, removesIrsa }, now);

  const withPods = (trust: JsonObject[]): JsonObject[] => trustingPods(trust, cluster, keys);
  const adding: Goal = {
    address: target.address,
    stage: removal && "pods",
    needs: [addressOf("addon", AGENT)],
    describedBy: ROLE_FACTS,
    decide: (now) =>
      diffTrust(
        { ...target, reason: "has to trust pod identity", edit: withPods, retag: retagging(false, now) },
        options,
        now,
      ),
  };
  if (!removal) return { ready: goalId(adding), goals: [adding] };

  const edit = (trust: JsonObject[]): JsonObject[] =>
    withoutSubjects(withPods(trust), provider, removal.keys);
  const removing: Goal = {
    address: target.address,
    needs: [goalId(adding), ...removal.needs],
    describedBy: ROLE_FACTS,
    decide(now) {
      const decision = diffTrust(
        { ...target, reason: "moves from IRSA to pod identity", edit, retag: retagging(true, now) },
        options,
        now,
      );
      const trust = liveTrust(target.roleArn, now);
      const stillAdmitted = removal.keys.filter((key) => admitsIrsa(edit(trust), provider, key));
      const losing = removal.keys.filter(
        (key) => admitsIrsa(trust, provider, key) && !stillAdmitted.includes(key),
      );
      decision.findings.push(...wildcardNotice(target.address, stillAdmitted));
      return unlessIrsaIsNeeded(
        decision,
        users.filter(({ key }) => losing.includes(key)),
        now,
      );
    },
  };
  return { ready: goalId(adding), goals: [adding, removing] };
}

/** Where the trust of the role that these share is written. */
export function trustTarget(
  users: Candidate[],
  snapshot: Snapshot,
): Pick<TrustEdit, "address" | "roleArn" | "stackName"> {
  const named = users[0]?.roleArn ?? "";
  const roleArn = snapshot.get(roleFact, nameInArn(named))?.arn ?? named;
  const stack = stackHolding(roleArn, snapshot);
  const cluster = snapshot.get(clusterFact).name;
  const identities = users.map(
    ({ key, addon }): RoleIdentity =>
      addon ? { purpose: "addon-irsa", key: "", addon } : { purpose: "irsa", key },
  );
  // eksctl's own migration spoils a stack's tags, so its name counts too.
  const identity =
    stack &&
    (identityOfRoleStack(stack, snapshot) ??
      identities.find((item) => eksctlStackName(cluster, item) === stack.name));
  return identity
    ? { address: roleAddress(identity), roleArn, stackName: stack.name }
    : { address: addressOf("trust", roleArn), roleArn };
}

function wildcardNotice(address: Address, keys: WorkloadKey[]): Finding[] {
  if (keys.length === 0) return [];
  const message = `The role's OIDC trust is wider than ${keys.join(", ")}, so it stays: others may rely on it.`;
  const fix = "Remove it from the role once no ServiceAccount uses it for IRSA.";
  return [{ code: "wildcard-trust-stays", severity: "info", address, message, fix }];
}

/** IRSA stays while pods use it, and while pod identity cannot be shown to take its place. */
export function unlessIrsaIsNeeded(decision: Decision, accounts: Candidate[], snapshot: Snapshot): Decision {
  if (decision.action === "none" || decision.blocked) return decision;
  const [doubt] = mapTogether(accounts, (account) => doubtAboutPods(account, snapshot) ?? []).flat();
  if (doubt) return block(decision, doubt);
  const keys = accounts.map(({ key }) => key);
  const users = mapTogether(keys, (key) => {
    const workloads = workloadsOf(podsOf(key, snapshot).filter(mayNeedIrsa));
    return workloads.length > 0 ? [`${workloads.join(", ")} (${key})`] : [];
  }).flat();
  const checked = { ...decision, recheck: [...(decision.recheck ?? []), podsFact] };
  if (users.length === 0) {
    const unproven = mapTogether(keys, (key) => unprovenFindings(key, snapshot)).flat();
    return { ...checked, findings: [...checked.findings, ...unproven] };
  }
  const message = `Running pods still use IRSA: ${users.join("; ")}. Restart them once the association exists, then run again.`;
  return block(checked, { code: "pods-use-irsa", message });
}

function doubtAboutPods({ key, roleArn }: Candidate, snapshot: Snapshot): Blocked | undefined {
  const cluster = snapshot.get(clusterFact);
  const trust = liveTrust(roleArn, snapshot);
  const requests = podIdentityRequests({ cluster, key, sessionTags: true });
  const verdict = judgeTrust(trustingPods(trust, cluster, [key]), requests);
  if (verdict.decision !== "unknown") return undefined;
  return {
    code: "unjudged-trust",
    message: `Whether pod identity works for ${key} depends on ${doubtText(verdict)}, so IRSA stays. Try it from a restarted pod, then remove IRSA yourself.`,
  };
}
