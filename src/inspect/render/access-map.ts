import { splitWorkloadKey } from "../../model/address.ts";
import { nameInArn } from "../../model/arn.ts";
import { groupBy } from "../../model/group.ts";
import { sortedSet } from "../../model/json.ts";
import { countOf } from "../../model/words.ts";
import type { PrincipalAccess } from "../audit/principals.ts";
import type { RoleSummary, WorkloadAccess } from "../audit/workloads.ts";
import { byImportance, policyNames, VIA_WORDS } from "./audit-words.ts";
import { Flowchart } from "./flowchart.ts";

/* However large the cluster, a map has a bounded number of boxes: like paths share one, and the tables have the rest. */

const NAMES_IN_A_BOX = 5;
const KINDS_OF_ACCESS = 8;
const ROLES_DRAWN_SINGLY = 15;
const NAMESPACES = 8;

export function accessMaps(principals: PrincipalAccess[], workloads: WorkloadAccess[]): string[] {
  const maps = [principalMap(principals), workloadMap(workloads)].filter((lines) => lines.length > 0);
  return maps.flatMap((lines, at) => (at === 0 ? lines : ["", ...lines]));
}

function boxed(names: string[], limit: number = NAMES_IN_A_BOX): string[] {
  return names.length <= limit
    ? names
    : [...names.slice(0, limit - 1), `and ${names.length - limit + 1} more`];
}

function shortArn(arn: string): string {
  const type = /:(role|user)\//.exec(arn)?.[1];
  return type ? `${type}/${nameInArn(arn)}` : arn;
}

/** The largest groups keep their key, and all the others come together under `rest`. */
function largest<Item>(groups: Map<string, Item[]>, limit: number, rest: string): [string, Item[]][] {
  const sorted = [...groups].sort(([, left], [, right]) => right.length - left.length);
  if (sorted.length <= limit) return sorted;
  return [...sorted.slice(0, limit - 1), [rest, sorted.slice(limit - 1).flatMap(([, items]) => items)]];
}

/** What a principal has, coarse enough that teams with namespaces of their own share it. */
function kindOfAccess({ nodeType, policies, groups }: PrincipalAccess): string {
  if (nodeType) return "joins as a node";
  const scoped = policies.map(
    ({ policyArn, namespaces }) => `${nameInArn(policyArn)}${namespaces ? " in namespaces" : ""}`,
  );
  return (
    [...sortedSet(scoped), ...(groups.length > 0 ? ["Kubernetes groups"] : [])].join("\n") ||
    "no policy and no group"
  );
}

function principalMap(principals: PrincipalAccess[]): string[] {
  const chart = new Flowchart();
  const working = byImportance(principals).filter(({ works }) => works !== false);
  const kinds: [string, PrincipalAccess[]][] = [
    ["cluster admin", working.filter(({ admin }) => admin)],
    ["broken access", principals.filter(({ works }) => works === false)],
    ...largest(
      groupBy(
        working.filter(({ admin }) => !admin),
        kindOfAccess,
      ),
      KINDS_OF_ACCESS,
      "other access",
    ),
  ];
  for (const [kind, members] of kinds.filter(([, some]) => some.length > 0)) {
    const works = members[0]?.works !== false;
    const workingStyle = members[0]?.admin ? "admin" : "plain";
    const nodeStyle = works ? workingStyle : "broken";
    const isOneGrant =
      nodeStyle === "plain" && new Set(members.map((member) => member.grants.join())).size === 1;
    const exact = members[0]?.grants.flatMap((grant) => grant.split(/ (?=in the |on the )/)) ?? [];
    const access = chart.node(
      kind,
      boxed(isOneGrant && exact.length > 0 ? exact : kind.split("\n")),
      nodeStyle,
    );
    for (const [via, alike] of groupBy(members, (member) => VIA_WORDS[member.via])) {
      const names = boxed(alike.map(({ principal }) => shortArn(principal)));
      chart.edge(chart.node(`${kind} ${via}`, names, nodeStyle), access, via, works);
    }
  }
  return chart.block();
}

function workloadMap(workloads: WorkloadAccess[]): string[] {
  const chart = new Flowchart();
  const paths = groupBy(workloads, ({ role, targetRole, via, works }) =>
    [role.arn, targetRole?.arn, via, works === false].join(" "),
  );
  if (paths.size <= ROLES_DRAWN_SINGLY) {
    for (const [key, users] of paths) drawPath(chart, key, users);
    return chart.block();
  }
  drawGroup(
    chart,
    "Broken:",
    workloads.filter(({ works }) => works === false),
  );
  const working = workloads.filter(({ works }) => works !== false);
  const byNamespace = groupBy(working, ({ workload }) => `namespace ${splitWorkloadKey(workload).namespace}`);
  for (const [title, users] of largest(byNamespace, NAMESPACES, "other namespaces"))
    drawGroup(chart, title, users);
  return chart.block();
}

function drawPath(chart: Flowchart, key: string, users: WorkloadAccess[]): void {
  const [first] = users;
  if (!first) return;
  const works = first.works !== false;
  const roleNode = (role: RoleSummary): string =>
    chart.node(role.arn, [shortArn(role.arn), ...boxed(policyNames(role), 3)]);
  const accounts = chart.node(key, boxed(users.map(({ workload }) => workload)), works ? "plain" : "broken");
  chart.edge(accounts, roleNode(first.role), VIA_WORDS[first.via], works);
  if (first.targetRole) chart.edge(roleNode(first.role), roleNode(first.targetRole), "target role");
}

function drawGroup(chart: Flowchart, title: string, users: WorkloadAccess[]): void {
  if (users.length === 0) return;
  const works = users[0]?.works !== false;
  const names = works ? [countOf(users.length, "workload")] : boxed(users.map(({ workload }) => workload));
  const roles = [...new Map(users.map(({ role }) => [role.arn, role])).values()];
  const policies = [...groupBy(roles.flatMap(policyNames), (name) => name)].sort(
    ([, left], [, right]) => right.length - left.length,
  );
  const vias = [...groupBy(users, ({ via }) => VIA_WORDS[via])].map(([via, some]) => `${via} ${some.length}`);
  chart.edge(
    chart.node(title, [title, ...names], works ? "plain" : "broken"),
    chart.node(`roles of ${title}`, [
      countOf(roles.length, "role"),
      ...boxed(
        policies.map(([name]) => name),
        3,
      ),
    ]),
    vias.sort().join(", "),
    works,
  );
}
