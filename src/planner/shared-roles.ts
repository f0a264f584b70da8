/* The rules over the fleet for a role that more than one entry or cluster uses. */
import { namesRole, neighbourUses, neighbourUseText } from "../access/outside-uses.ts";
import { clusterFact } from "../kinds/cluster/live.ts";
import { roleFact } from "../kinds/iam/live.ts";
import { lackingGrants } from "../kinds/role/diff-named.ts";
import { roleInUse, roleStays } from "../kinds/role/remove.ts";
import { parsePrincipal, principalKey } from "../model/arn.ts";
import { statedAccount, workloadRoles } from "../model/config-parts.ts";
import type { ClusterConfig } from "../model/config.ts";
import { type Effect, type EffectOf, effectKey, keysOfEffect, type RoleRef } from "../model/effect.ts";
import { UNREADABLE } from "../model/goal.ts";
import { groupBy } from "../model/group.ts";
import type { Finding } from "../model/plan.ts";
import { attempt, mapTogether, Unreadable } from "../model/snapshot.ts";
import { hasWork, type Step, stepId } from "../model/step.ts";
import type { ClusterSteps, FleetRuling, FleetView } from "./fleet.ts";

interface RoleStep {
  plan: ClusterSteps;
  step: Step;
  name: string;
  effect: EffectOf<"role">;
}

/** The steps that change or end a role that exists. */
function roleSteps({ clusters }: FleetView): RoleStep[] {
  return clusters.flatMap((plan) =>
    plan.steps.flatMap((step) =>
      (step.decision.effects ?? []).flatMap((effect) =>
        effect.type === "role" && effect.name && effect.before && step.decision.action !== "none"
          ? [{ plan, step, name: effect.name, effect }]
          : [],
      ),
    ),
  );
}

/** A step by which an object stops naming a role. */
interface Release {
  plan: ClusterSteps;
  step: Step;
  effect: Effect;
  /** The role's `principalKey`. */
  role: string;
}

/** A role stays while a file or another cluster names it, and goes only after the steps that stop using it. */
export function rolesOutliveTheirUsers(fleet: FleetView): FleetRuling[] {
  const endings = roleSteps(fleet).filter(({ effect }) => !effect.after);
  if (endings.length === 0) return [];
  const releases = groupBy(fleet.clusters.flatMap(releasesOn), ({ role }) => role);
  return mapTogether(endings, (ending): FleetRuling => {
    const ruled = { cluster: ending.plan.cluster, goal: ending.step.id };
    const verdict = attempt(() => judgeEnding(ending, fleet.lasting, releases));
    if (!(verdict instanceof Unreadable)) return { ...ruled, ...verdict };
    const message = `Whether other clusters use the role could not be checked. ${verdict.message}`;
    return { ...ruled, blocked: { code: UNREADABLE, message } };
  });
}

function judgeEnding(
  { plan, step, name }: RoleStep,
  files: ClusterConfig[],
  releases: Map<string, Release[]>,
): Omit<FleetRuling, "cluster" | "goal"> {
  const arn = plan.snapshot.get(roleFact, name)?.arn;
  if (!arn) return {};
  const released = (releases.get(principalKey(arn)) ?? []).filter((release) => release.plan !== plan);
  const { uses, refused } = neighbourUses(arn, true, plan.snapshot);
  const lasting = uses.filter(
    ({ cluster, via, key }) =>
      !released.some(
        ({ plan: { config }, effect }) =>
          config.name === cluster &&
          config.region === plan.config.region &&
          keysOfEffect(effect).includes(effectKey(via, key)),
      ),
  );
  const users = [
    ...lasting.map(neighbourUseText),
    ...files.filter((config) => namesRole(config, arn)).map(fileText),
  ];
  if (users.length > 0) {
    return step.goal.removes
      ? { instead: roleStays(step.goal.address, name, users) }
      : { blocked: roleInUse(name, users) };
  }

  const findings = refused.map(notChecked);
  // A renamed role's users move to the new one afterwards.
  if (!step.goal.removes) return { findings };
  const stuck = released.find((release) => release.step.decision.blocked);
  return {
    findings,
    needs: released.map((release) => stepId(release.plan.cluster, release.step.id)),
    blocked: stuck && {
      code: "dependency",
      message: `It needs ${stuck.step.goal.address} on ${stuck.plan.cluster}, which is blocked.`,
    },
  };
}

function fileText({ name }: ClusterConfig): string {
  return `the file of the cluster ${name}, which names it`;
}

function notChecked({ message }: Unreadable): Finding {
  return {
    code: "not-checked",
    severity: "info",
    message: `Whether other clusters use the roles that go was not checked. ${message}`,
    fix: "Give the caller the rights that `idrecon permissions -f FILE --prune` prints.",
  };
}

function releasesOn(plan: ClusterSteps): Release[] {
  return plan.steps.flatMap((step) =>
    (step.decision.effects ?? []).flatMap((effect) =>
      releasedRoles(effect).map((arn) => ({ plan, step, effect, role: principalKey(arn) })),
    ),
  );
}

/** The ARNs of the roles that an object names before an effect, and not after it. */
export function releasedRoles(effect: Effect): string[] {
  const arnsOn = (side: "before" | "after"): string[] =>
    rolesNamedBy(effect, side).flatMap((role) =>
      typeof role === "string" && parsePrincipal(role) ? role : [],
    );
  const kept = arnsOn("after").map(principalKey);
  return arnsOn("before").filter((arn) => !kept.includes(principalKey(arn)));
}

function rolesNamedBy(effect: Effect, side: "before" | "after"): (RoleRef | undefined)[] {
  if (effect.type === "association") return [effect[side]?.role, effect[side]?.targetRoleArn];
  if (effect.type === "entry" || effect.type === "row") return [effect[side] && effect.arn];
  return effect.type === "annotation" || effect.type === "addon-role" ? [effect[side]] : [];
}

/** An update takes nothing from a role that another entry with its `roleName` states, in any file. */
export function rolesKeepWhatOthersState(fleet: FleetView): FleetRuling[] {
  const updates = roleSteps(fleet).filter(({ step }) => hasWork(step.decision));
  if (updates.length === 0) return [];
  const named = fleet.lasting.flatMap((config) =>
    workloadRoles(config).flatMap((choice) => ("make" in choice ? [{ config, role: choice.make }] : [])),
  );
  const byName = groupBy(named, ({ role }) => role.roleName?.toLowerCase());
  return updates.flatMap(({ plan, step, name, effect: { before, after } }): FleetRuling[] => {
    const sharers = (byName.get(name.toLowerCase()) ?? []).filter(
      ({ config }) => (statedAccount(config) ?? plan.account) === plan.account,
    );
    if (!before || !after || sharers.length < 2) return [];
    const cluster = plan.snapshot.get(clusterFact);
    return sharers.flatMap(({ config, role }): FleetRuling[] => {
      const lackingNow = lackingGrants(role, before, cluster);
      const lost = lackingGrants(role, after, cluster).filter((grant) => !lackingNow.includes(grant));
      if (lost.length === 0) return [];
      const message = `The role ${name} would lose ${lost.join("; ")}, which another entry of the cluster ${config.name} states for the same roleName. Make the entries agree, or give one a role of its own.`;
      return [{ cluster: plan.cluster, goal: step.id, blocked: { code: "role-shared", message } }];
    });
  });
}
