import type { Role } from "../../../src/sandbox/core/state.ts";
import { type ClusterScene, ROLE_ANNOTATION, type Sandbox, type Scene } from "../../support/index.ts";

/*
 * Who may do what, read straight from the sandbox and with none of the product's code.
 * A grant is `<principal or workload> has <what>`.
 */

export type Grants = Set<string>;

interface Statement {
  Action?: string | string[];
}

const NAMESPACES = ["apps", "jobs", "shop"];

function ofPrincipal(cluster: ClusterScene, arn: string): string[] {
  const { via, admin, groups, policies } = cluster.access(arn);
  if (via === "none") return [];
  const scoped = policies.flatMap(({ policyArn, namespaces = NAMESPACES }) =>
    namespaces.map((namespace) => `${policyArn} in ${namespace}`),
  );
  const named = groups.filter((group) => group !== "system:masters" && group !== "system:bootstrappers");
  return ["entry to the cluster", ...(admin ? ["admin"] : []), ...named, ...scoped];
}

export function inlineActions(role: Role): string[] {
  return [...role.inline.values()]
    .flatMap((text) => (JSON.parse(text) as { Statement: Statement | Statement[] }).Statement)
    .flatMap((statement) => statement.Action ?? []);
}

/** The role that a pod which starts now can assume. An association wins over the annotation. */
export function assumedRole(scene: Scene, cluster: ClusterScene, workload: string): Role | undefined {
  const associated = cluster.association(workload)?.roleArn;
  const arn = associated ?? cluster.serviceAccount(workload)?.metadata.annotations?.[ROLE_ANNOTATION];
  const role = arn ? scene.role(arn) : undefined;
  if (!role || associated) return role?.trust.includes("pods.eks.amazonaws.com") ? role : undefined;
  const subject = `"system:serviceaccount:${workload.replace("/", ":")}"`;
  const trusted = role.trust.includes(cluster.oidcProviderArn) && role.trust.includes(subject);
  return trusted && scene.state.oidcProviders.has(cluster.oidcProviderArn) ? role : undefined;
}

function workloadsOf({ state }: ClusterScene): Set<string> {
  const accounts = [...(state.objects.get("serviceaccounts") ?? [])].flatMap(([namespace, byName]) =>
    [...byName.keys()].map((name) => `${namespace}/${name}`),
  );
  return new Set([...accounts, ...state.associationIds.keys()]);
}

export function grantsIn({ scene }: Sandbox): Grants {
  const cluster = scene.cluster("prod");
  const principals = [...scene.state.roles.values(), ...scene.state.users.values()];
  return new Set([
    ...principals.flatMap(({ arn }) => ofPrincipal(cluster, arn).map((grant) => `${arn} has ${grant}`)),
    ...[...workloadsOf(cluster)].flatMap((workload) => {
      const role = assumedRole(scene, cluster, workload);
      const grants = role ? ["a role", ...role.attached, ...inlineActions(role)] : [];
      return grants.map((grant) => `${workload} has ${grant}`);
    }),
  ]);
}

export function common(left: Grants, right: Grants): string[] {
  return [...left].filter((grant) => right.has(grant));
}

/** The principals whose new entry hides their aws-auth row and has no policy yet: a stated exception. */
function shadowed({ scene }: Sandbox): string[] {
  const cluster = scene.cluster("prod");
  const { mapRoles, mapUsers } = cluster.awsAuth();
  return [...mapRoles, ...mapUsers]
    .flatMap((row) => cluster.entry(row.rolearn ?? row.userarn ?? "") ?? [])
    .filter((entry) => entry.policies.length === 0 && entry.groups.length === 0)
    .map((entry) => entry.principalArn);
}

/** Which of `lasting` nobody has now. */
export function missingGrants(sandbox: Sandbox, lasting: string[]): string[] {
  const now = grantsIn(sandbox);
  const excused = shadowed(sandbox).map((arn) => `${arn} has admin`);
  return lasting.filter((grant) => !now.has(grant) && !excused.includes(grant));
}
