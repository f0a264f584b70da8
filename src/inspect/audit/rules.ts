/* The user's rules, asked of the access that exists. */
import { grantChange } from "../../access/diff/access-diff.ts";
import { kubernetesGrants } from "../../access/kubernetes/grants.ts";
import { memberGrants } from "../../access/kubernetes/members.ts";
import { accessByAccount, accessOf, listedPrincipals, withoutDeadEntries } from "../../access/sign-in.ts";
import { awsGrants } from "../../access/workload/grants.ts";
import { ADDON_PREFIX, admittedBy } from "../../access/workload/subjects.ts";
import { liveWorld, withEffect, type World } from "../../access/world.ts";
import { trustsProvider } from "../../iam/trust.ts";
import { awsAuthFact } from "../../kinds/aws-auth/live.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import { type Address, addressOf } from "../../model/address.ts";
import { hasServiceRolePath, principalKey } from "../../model/arn.ts";
import type { Effect } from "../../model/effect.ts";
import { withFailures } from "../../model/failed-reads.ts";
import type { GrantChange } from "../../model/grant.ts";
import { sortedSet } from "../../model/json.ts";
import { declaredAt } from "../../model/places.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { breachFinding, type Guardrails, judgeGains } from "../../rules/judge.ts";
import { Gaps } from "../gaps.ts";
import { addonsWithUnseenRole, boundRoleArns, liveObjects } from "../live-objects.ts";

export function auditRules(guardrails: Guardrails, gaps: Gaps, snapshot: Snapshot): Finding[] {
  if (guardrails.rules.rules.length === 0) return [];
  const [held, failures] = withFailures(snapshot, (watched) =>
    mapTogether([heldByPrincipals, heldByAccounts, heldInAws], (read) =>
      attemptOr(() => read(liveWorld(watched)), []),
    ).flat(),
  );
  for (const { error } of failures) gaps.add("the rules", error.message);
  const placesFor = (address: Address) => [declaredAt(guardrails.config, address) ?? []].flat();
  const { breaches, waived } = judgeGains(held, guardrails, placesFor, snapshot);
  return [...breaches.map((breach) => breachFinding(breach, "has")), ...waived];
}

function heldByPrincipals(live: World): GrantChange[] {
  const world = withoutDeadEntries(live);
  const heldBy = (arn: string): GrantChange[] => {
    const access = accessOf(world, arn);
    if (!access || access.via === "account" || hasServiceRolePath(arn)) return [];
    const address = addressOf(access.via === "entry" ? "access-entry" : "aws-auth", arn);
    return kubernetesGrants(access, world).map((grant) => grantChange(arn, "gains", grant, [address], world));
  };
  return mapTogether(listedPrincipals(world), (arn) => attemptOr(() => heldBy(arn), [])).flat();
}

function heldByAccounts(world: World): GrantChange[] {
  const { partition } = world.snapshot.get(clusterFact);
  const accounts = world.mode === "API" ? [] : world.snapshot.get(awsAuthFact).accounts;
  return mapTogether(accounts, (account) =>
    [
      ...kubernetesGrants(accessByAccount(`arn:${partition}:iam::${account}:root`), world),
      ...memberGrants(account, world),
    ].map((grant) => grantChange(account, "gains", grant, [addressOf("aws-auth", account)], world)),
  ).flat();
}

/** What workloads hold, and whoever else the trust of the cluster's roles admits. */
function heldInAws(world: World): GrantChange[] {
  const { snapshot } = world;
  const live = liveObjects(new Gaps(), snapshot);
  const provider = snapshot.get(clusterFact).providerArn ?? "";
  const bound = new Set(boundRoleArns(live).map(principalKey));
  const roles = live.roles.filter(
    ({ arn, trust }) => bound.has(principalKey(arn)) || trust.some((item) => trustsProvider(item, provider)),
  );
  // Grants by trust alone are looked for among the roles that a world has an effect on.
  const searched = withEffect(
    world,
    ...roles.map(({ name, trust }): Effect => ({ type: "trust", name, before: trust, after: trust })),
  );
  const subjects = sortedSet([
    ...[...live.annotated, ...live.associations].map(({ key }) => key),
    ...addonsWithUnseenRole(live).map(({ name }) => ADDON_PREFIX + name),
    ...roles.flatMap(({ trust }) => admittedBy(trust, snapshot).map(({ subject }) => subject)),
  ]);
  return mapTogether(subjects, (subject) =>
    awsGrants(subject, world, searched).map((grant) =>
      grantChange(subject, "gains", grant, grant.causes.slice(0, 1), world),
    ),
  ).flat();
}
