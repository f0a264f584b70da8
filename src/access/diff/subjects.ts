/* Whose access a set of changes touches, and what each of them holds before and after. */
import { awsAuthFact, effectiveRows } from "../../kinds/aws-auth/live.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import { toPolicyRules, toRbacSubjects } from "../../kinds/authorization/live.ts";
import { EMR } from "../../kinds/rbac/live.ts";
import type { Address } from "../../model/address.ts";
import { principalKey } from "../../model/arn.ts";
import type { Effect, EffectOf } from "../../model/effect.ts";
import type { Grant, GrantChange, KubernetesGrant } from "../../model/grant.ts";
import { groupBy } from "../../model/group.ts";
import { attempt, attemptOr, Unreadable } from "../../model/snapshot.ts";
import { kubernetesGrants, statedGrants } from "../kubernetes/grants.ts";
import { memberGrants } from "../kubernetes/members.ts";
import { subjectKeyOf } from "../kubernetes/rbac.ts";
import { type Access, accessByAccount, accessOf, withoutDeadEntries } from "../sign-in.ts";
import { awsGrants } from "../workload/grants.ts";
import { awsSubjects } from "../workload/subjects.ts";
import type { World } from "../world.ts";

/** Two worlds, and the change that has each of the effects by which they differ. */
export interface WorldComparison {
  before: World;
  after: World;
  causeOf: Map<Effect, Address>;
}

export type Side = "before" | "after";

export interface TouchedSubject {
  name: string;
  kind: Grant["kind"];
  grants(side: Side): Grant[];
  /** The changes behind one of its gains or losses, the nearest first. */
  causes(grant: Grant, direction: GrantChange["direction"]): Address[];
}

export function touchedSubjects(comparison: WorldComparison): TouchedSubject[] {
  return [...signInSubjects(comparison), ...rbacSubjects(comparison), ...roleSubjects(comparison)];
}

function causesAmong({ causeOf }: WorldComparison, ...effects: (Effect | undefined)[]): Address[] {
  return [...new Set(effects.flatMap((effect) => (effect && causeOf.get(effect)) ?? []))];
}

function signInSubjects(comparison: WorldComparison): TouchedSubject[] {
  const { before, after } = comparison;
  const dropsAwsAuth = before.mode !== "API" && after.mode === "API";
  const awsAuth = dropsAwsAuth ? attemptOr(() => after.snapshot.get(awsAuthFact), undefined) : undefined;
  // An entry's spelling comes first, as it has the role's path.
  const principals = [
    ...after.effectsOf("entry"),
    ...after.effectsOf("row"),
    ...(awsAuth ? effectiveRows(awsAuth) : []),
  ];
  const accounts = [
    ...after.effectsOf("account").map(({ account }) => account),
    ...(awsAuth?.accounts ?? []),
  ];
  return [
    ...[...groupBy(principals, ({ arn }) => principalKey(arn)).values()].map(([{ arn }]) =>
      principalSubject(arn, comparison),
    ),
    ...[...new Set(accounts)].map((account) => accountSubject(account, comparison)),
  ];
}

/** The comparison notes a read that fails, and blocks the changes that rest on it. */
function grantsOrStated(access: Access | undefined, world: World): KubernetesGrant[] {
  return attemptOr(() => kubernetesGrants(access, world), statedGrants(access));
}

function principalSubject(arn: string, comparison: WorldComparison): TouchedSubject {
  const { after } = comparison;
  const accessIn = (side: Side): Access | undefined | Unreadable =>
    attempt(() => accessOf(withoutDeadEntries(comparison[side]), arn));
  return {
    name: arn,
    kind: "kubernetes",
    grants(side): KubernetesGrant[] {
      const access = accessIn(side);
      if (!(access instanceof Unreadable)) return grantsOrStated(access, comparison[side]);
      // Taking it to have had nothing can only overstate a gain.
      if (side === "before") return [];
      return [{ kind: "kubernetes", source: { type: "unread-row" }, unknown: access.message }];
    },
    causes(_grant, direction) {
      const held = accessIn(direction === "gains" ? "after" : "before");
      const isRowHidden = !(held instanceof Unreadable) && held?.via === "entry";
      const own = causesAmong(
        comparison,
        after.effectOn("entry", arn),
        isRowHidden ? undefined : after.effectOn("row", arn),
      );
      return own.length > 0
        ? own
        : causesAmong(comparison, after.effectOn("row", arn), after.effectOn("mode"));
    },
  };
}

function accountSubject(account: string, comparison: WorldComparison): TouchedSubject {
  const { after } = comparison;
  const root = `arn:${after.snapshot.get(clusterFact).partition}:iam::${account}:root`;
  return {
    name: account,
    kind: "kubernetes",
    grants(side) {
      const world = comparison[side];
      const isListed = world.mode !== "API" && world.hasAccount(account);
      if (!isListed) return [];
      return [
        ...grantsOrStated(accessByAccount(root), world),
        ...attemptOr(() => memberGrants(account, world), []),
      ];
    },
    causes: () => causesAmong(comparison, after.effectOn("account", account) ?? after.effectOn("mode")),
  };
}

function boundBy(effect: EffectOf<"rbac">, side: Side): { name: string; grant: KubernetesGrant }[] {
  const { namespace, [side]: state } = effect;
  return toRbacSubjects(state?.subjects ?? [], namespace).map((as) => ({
    name: subjectKeyOf(as),
    grant: {
      kind: "kubernetes",
      source: { type: "binding", name: EMR, role: { kind: "Role", name: EMR }, as },
      namespace,
      rules: toPolicyRules(state?.rules ?? []),
    },
  }));
}

/** The users and groups of the RoleBindings that the changes write. */
function rbacSubjects(comparison: WorldComparison): TouchedSubject[] {
  const { after } = comparison;
  const bound = (side: Side): ReturnType<typeof boundBy> =>
    after.effectsOf("rbac").flatMap((effect) => boundBy(effect, side));
  const names = new Set([...bound("before"), ...bound("after")].map(({ name }) => name));
  return [...names].map((name) => ({
    name,
    kind: "kubernetes",
    grants: (side) => bound(side).flatMap((item) => (item.name === name ? [item.grant] : [])),
    causes: ({ namespace }) => causesAmong(comparison, after.effectOn("rbac", namespace)),
  }));
}

/** Workloads and others that get an IAM role. */
function roleSubjects(comparison: WorldComparison): TouchedSubject[] {
  const { after, causeOf } = comparison;
  const changed = new Set(causeOf.values());
  const changesAt = (address: Address): Address[] =>
    changed.has(address) ? [address] : causesAmong(comparison, after.effectOn("role", address));
  return awsSubjects([...causeOf.keys()], after).map((name) => {
    const grants = (side: Side): Grant[] => awsGrants(name, comparison[side], after);
    const onPath = (grant: Grant): Address[] => (grant.kind === "aws" ? grant.causes.flatMap(changesAt) : []);
    return {
      name,
      kind: "aws",
      grants,
      causes(grant) {
        const path = onPath(grant);
        const bindings = causesAmong(
          comparison,
          after.effectOn("association", name),
          after.effectOn("annotation", name),
        );
        // A policy is nearest to its role, and the use of a role to the binding.
        const isPolicy = grant.kind === "aws" && grant.policy !== undefined;
        const causes = [...new Set(isPolicy ? [...path.toReversed(), ...bindings] : [...bindings, ...path])];
        return causes.length > 0
          ? causes
          : [...new Set([...grants("before"), ...grants("after")].flatMap(onPath))];
      },
    };
  });
}
