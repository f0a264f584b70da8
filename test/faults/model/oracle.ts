import { expect } from "vitest";
import {
  customerPolicy,
  ROLE_ANNOTATION,
  roleArn,
  type Sandbox,
  type Snapshot,
} from "../../support/index.ts";
import { assumedRole, inlineActions } from "../support/grants.ts";
import { OUTSIDE_POLICY } from "./drift.ts";
import {
  ADDON_ACCOUNT,
  existingRole,
  PRINCIPALS,
  pairsOf,
  roleNameOf,
  type Wanted,
  WORKLOADS,
} from "./world.ts";

/* Judges the sandbox against the model. It uses none of the product's code. */

function expectWorkloads({ scene }: Sandbox, { workloads }: Wanted, pruned: boolean): void {
  const cluster = scene.cluster("prod");
  for (const [key, workload] of pairsOf(workloads)) {
    const { via, role: made, team, createsAccount } = workload;
    const role = assumedRole(scene, cluster, key);
    if (!role) expect.fail(`${key} can assume no role`);
    const [account, association] = [cluster.serviceAccount(key), cluster.association(key)];
    if (via === "association") expect(association, key).toBeDefined();
    else if (pruned) expect(association, key).toBeUndefined();
    if (via === "irsa" || createsAccount) expect(account, key).toBeDefined();
    if (team) expect((via === "irsa" ? account?.metadata.labels : association?.tags)?.team, key).toBe(team);
    if (!made) {
      expect(role.arn, key).toBe(existingRole(key));
      continue;
    }
    expect(role.arn, key).not.toBe(existingRole(key));
    expect(role.name, key).toBe(roleNameOf(key, workload) ?? role.name);
    const attached = role.attached.filter((arn) => pruned || arn !== OUTSIDE_POLICY);
    expect(attached.toSorted(), key).toEqual(made.policies.toSorted());
    expect(inlineActions(role).toSorted(), key).toEqual(made.actions.toSorted());
    expect(role.boundary, key).toBe(made.bounded ? customerPolicy("boundary") : undefined);
  }
}

/** All that the file declares is so. */
export function expectDeclared(sandbox: Sandbox, wanted: Wanted, pruned: boolean): void {
  const cluster = sandbox.scene.cluster("prod");
  expectWorkloads(sandbox, wanted, pruned);
  for (const [name, { groups, policies }] of pairsOf(wanted.entries)) {
    const entry = cluster.entry(roleArn(name));
    const live = entry?.policies.map(({ policyArn, namespaces = [] }) => [
      /AmazonEKS(\w+)Policy/.exec(policyArn)?.[1],
      namespaces.toSorted(),
    ]);
    expect(entry?.groups.toSorted(), name).toEqual(groups);
    expect(Object.fromEntries(live ?? []), name).toEqual(policies);
  }
  for (const [name, groups] of pairsOf(wanted.rows)) {
    const rows = cluster.awsAuth().mapRoles.filter(({ rolearn }) => rolearn === roleArn(name));
    expect(rows, name).toEqual([{ rolearn: roleArn(name), username: name, groups }]);
  }
  if (!wanted.addon) return;
  const attached = assumedRole(sandbox.scene, cluster, ADDON_ACCOUNT)?.attached;
  expect(attached?.toSorted(), "the add-on").toEqual(wanted.addon.policies.toSorted());
}

/** After a prune, nothing that a run made is left unless the file declares it. */
export function expectNoLeftovers(
  { scene }: Sandbox,
  wanted: Wanted,
  baseline: Snapshot,
  madeByOthers: Set<string>,
): void {
  const cluster = scene.cluster("prod");
  const undeclared = (names: string[], record: object) => names.filter((name) => !(name in record));
  const leftovers = [
    ...undeclared(WORKLOADS, wanted.workloads).flatMap((key) => {
      const account = cluster.serviceAccount(key);
      const ours = key === "shop/chart" ? account?.metadata.annotations?.[ROLE_ANNOTATION] : account;
      return [ours && `account ${key}`, cluster.association(key) && `association ${key}`];
    }),
    ...undeclared(PRINCIPALS, wanted.entries).map(
      (name) => cluster.entry(roleArn(name)) && `entry ${roleArn(name)}`,
    ),
    ...undeclared(PRINCIPALS, wanted.rows).map(
      (name) =>
        cluster.awsAuth().mapRoles.some(({ rolearn }) => rolearn === roleArn(name)) && `row ${roleArn(name)}`,
    ),
  ];
  expect(leftovers.filter((item) => typeof item === "string" && !madeByOthers.has(item))).toEqual([]);

  const assumed = [...WORKLOADS, ADDON_ACCOUNT].map((key) => assumedRole(scene, cluster, key)?.arn);
  // An add-on keeps an IRSA role that the file omits.
  const used = [...assumed, cluster.addon("vpc-cni")?.roleArn];
  const isNew = (old: Snapshot["roles"], name: string) => !old.some((item) => item.name === name);
  const roles = [...scene.state.roles.values()].filter(({ name }) =>
    isNew(baseline.roles, aliasOf(scene, name)),
  );
  const stacks = scene.stacks().filter(({ name }) => isNew(baseline.stacks, name));
  expect(roles.filter(({ arn }) => !used.includes(arn)).map(({ name }) => name)).toEqual([]);
  expect(stacks.filter(({ outputs }) => !used.includes(outputs.Role1)).map(({ name }) => name)).toEqual([]);
}

function aliasOf(scene: Sandbox["scene"], name: string): string {
  return scene.state.aliases.get(name) ?? name;
}

const SHARED_WITH_FILES = ["chart", "aws-node", "aws-auth", "vpc-cni"];

function bystandersIn({ clusters, roles, stacks, policies, oidcProviders }: Snapshot): string[] {
  const parts = Object.values(clusters).flatMap(({ associations, entries, addons, objects }) => [
    ...associations,
    ...entries,
    ...addons,
    ...objects,
  ]);
  return [...roles, ...stacks, ...policies, ...oidcProviders, ...parts]
    .map((item) => JSON.stringify(item))
    .filter((text) => !SHARED_WITH_FILES.some((name) => text.includes(`"name":"${name}"`)));
}

/** What no file declares is as it was. */
export function expectBystanders(sandbox: Sandbox, baseline: Snapshot): void {
  const now = bystandersIn(sandbox.snapshot());
  expect(bystandersIn(baseline).filter((item) => !now.includes(item))).toEqual([]);
  const cluster = sandbox.scene.cluster("prod");
  const rows = cluster
    .awsAuth()
    .mapRoles.filter(({ rolearn }) => !PRINCIPALS.map(roleArn).includes(rolearn ?? ""));
  expect(rows.map(({ username }) => username)).toEqual(["system:node:{{EC2PrivateDNSName}}", "bystander"]);
  expect(cluster.serviceAccount("shop/chart")?.metadata.labels?.["app.kubernetes.io/managed-by"]).toBe(
    "Helm",
  );
}
