import { expect } from "vitest";
import {
  type Bed,
  type ConfigFile,
  type Document,
  policyDocument,
  ROLE_ANNOTATION,
  type Run,
} from "../support/index.ts";

export const REMOVE = "--remove-oidc-provider-trust-relationship";
export const FORMS = ["stack", "iam"] as const;
export const PODS = "pods.eks.amazonaws.com";

export const CLUSTER_TAGS: Record<string, string> = {
  "alpha.eksctl.io/cluster-name": "prod",
  "eksctl.cluster.k8s.io/v1alpha1/cluster-name": "prod",
  "alpha.eksctl.io/eksctl-version": "0.230.0",
};

export const CI_TRUST: Document = {
  Effect: "Allow",
  Principal: { Federated: "arn:aws:iam::111122223333:oidc-provider/ci.example.com" },
  Action: "sts:AssumeRoleWithWebIdentity",
};

/** One run that shows both that the plan is empty and that nothing is written. */
export async function expectQuiet(bed: Bed, file: ConfigFile, ...flags: string[]): Promise<Run> {
  const run = await bed.expectApplied(file, ...flags);
  expect(run.actions, run.output).toEqual({});
  expect(run.written).toEqual([]);
  return run;
}

/** Applies, and requires that the next apply has nothing to do. */
export async function converge(bed: Bed, file: ConfigFile, ...flags: string[]): Promise<Run> {
  const run = await bed.expectApplied(file, ...flags);
  await expectQuiet(bed, file, ...flags);
  return run;
}

export function migrate(bed: Bed, ...flags: string[]): Promise<Run> {
  const target = flags.includes("-f") ? [] : ["--cluster", "prod"];
  return bed.run(["migrate", "pod-identity", ...target, "--approve", "-o", "json", ...flags]);
}

export async function expectMigrated(bed: Bed, ...flags: string[]): Promise<Run> {
  const run = await migrate(bed, ...flags);
  expect(run.code, run.output).toBe(0);
  return run;
}

export function annotation(bed: Bed, workload: string): string | undefined {
  return bed.prod.serviceAccount(workload)?.metadata.annotations?.[ROLE_ANNOTATION];
}

type Role = NonNullable<ReturnType<Bed["scene"]["role"]>>;

export function liveRole(bed: Bed, nameOrArn: unknown): Role {
  const role = bed.scene.role(String(nameOrArn));
  if (!role) throw new Error(`There is no role ${String(nameOrArn)}.`);
  return role;
}

/** The role that a new pod of the ServiceAccount would get. */
export function roleOf(bed: Bed, workload: string): Role {
  return liveRole(bed, bed.prod.association(workload)?.roleArn ?? annotation(bed, workload));
}

export function trustOf(role: Role): Document[] {
  return (JSON.parse(role.trust) as { Statement: Document[] }).Statement;
}

export function setTrust(bed: Bed, role: Role, ...statements: Document[]): void {
  const PolicyDocument = JSON.stringify(policyDocument(...statements));
  bed.scene.call("iam:UpdateAssumeRolePolicy", { RoleName: role.name, PolicyDocument });
}

/** A role that somebody made by hand for IRSA, with its ServiceAccounts. */
export function addIrsaRole(bed: Bed, name: string, ...workloads: string[]): string {
  const roleArn = bed.scene.addRole(name, {
    trust: workloads.map((workload) => bed.prod.irsaTrust(workload)),
  });
  for (const workload of workloads) bed.prod.addServiceAccount(workload, { roleArn });
  return roleArn;
}
