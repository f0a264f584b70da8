import { createHash } from "node:crypto";
import { resolve } from "node:path";
import { expect } from "vitest";
import type { AuthRow } from "../../src/sandbox/kube/aws-auth.ts";
import { type Bed, type Fields, REGION, type Run } from "../support/index.ts";

export const CLUSTER_ADMIN = "AmazonEKSClusterAdminPolicy";
export const VIEW = "AmazonEKSViewPolicy";
export const MASTERS: string[] = ["system:masters"];
export const NODE_GROUPS: string[] = ["system:bootstrappers", "system:nodes"];
export const BY_HOST = "system:node:{{EC2PrivateDNSName}}";
export const BY_SESSION = "system:node:{{SessionName}}";
export const SSO_PATH = "/aws-reserved/sso.amazonaws.com/us-west-2/";
export const OURS: Record<string, string> = { "idrecon/owner": "default" };
export const PRUNE: string[] = ["--prune", "--owner", "default"];
export const TO_API: string[] = ["--target-authentication-mode", "API"];

export const entryAt = (arn: string): string => `access-entry/${arn}`;
export const rowAt = (arn: string): string => `aws-auth/${arn}`;
export const fixture = (name: string): string => resolve("fixtures/access", name);

export function migrate(bed: Bed, ...flags: string[]): Promise<Run> {
  return bed.run(migration(...flags));
}

export function migration(...flags: string[]): string[] {
  return [
    "migrate",
    "access-entries",
    "--cluster",
    "prod",
    "-r",
    REGION,
    "--approve",
    "-o",
    "json",
    ...flags,
  ];
}

/** Appends a row to mapRoles, as another writer would. */
export function mapRole(bed: Bed, rolearn: string, groups: string[], username = "someone"): string {
  const row: AuthRow = { rolearn, username, groups };
  bed.prod.setAwsAuth({ mapRoles: [...bed.prod.awsAuth().mapRoles, row] });
  return rolearn;
}

export function mappedRoles(bed: Bed): (string | undefined)[] {
  return bed.prod.awsAuth().mapRoles.map((row) => row.rolearn);
}

/** Records rows as the owner `default`'s, as an earlier apply would have. */
export function markRows(bed: Bed, ...subjects: string[]): void {
  const owners = Object.fromEntries(subjects.map((subject) => [subject.toLowerCase(), "default"]));
  const live = bed.prod.object("configmaps", "kube-system/aws-auth");
  const annotations = { "idrecon/owners": JSON.stringify(owners) };
  bed.prod.putObject("configmaps", {
    ...live,
    metadata: { name: "aws-auth", namespace: "kube-system", annotations },
  });
}

export function actAs(bed: Bed, principalArn: string): void {
  bed.runOptions.credentials = bed.scene.credentialsFor(principalArn, "jo@example.com");
}

/** Each policy's name, followed by its namespaces. */
export function grantsOf(bed: Bed, arn: string): string[] {
  const describe = ({ policyArn, namespaces = [] }: { policyArn: string; namespaces?: string[] }): string =>
    [policyArn.split("/").at(-1), ...namespaces.toSorted()].join(" ");
  return bed.prod.access(arn).policies.map(describe).sort();
}

export function expectExit(run: Run, code: number): Run {
  expect(run.code, run.output).toBe(code);
  return run;
}

/** Deletes a role that has an entry and makes it again, a minute later as far as the entry can tell. */
export function recreateRole(bed: Bed, arn: string, path?: string): string {
  const entry = bed.prod.entry(arn);
  if (!entry) throw new Error(`${arn} has no entry`);
  entry.createdAt -= 60_000;
  bed.scene.removeRole(arn);
  return bed.scene.addRole(arn.slice(arn.lastIndexOf("/") + 1), { path });
}

/** An entry in the stack that eksctl would make for it. Returns the stack's name. */
export function addEntryStack(bed: Bed, principalArn: string, properties: Fields = {}): string {
  let digest = BigInt(`0x${createHash("sha1").update(principalArn).digest("hex")}`);
  let hash = "";
  for (; hash.length < 32; digest >>= 5n)
    hash = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".charAt(Number(digest & 31n)) + hash;
  const Tags = [{ Key: "Name", Value: { "Fn::Sub": "${AWS::StackName}/AccessEntry" } }];
  const Properties = { ClusterName: "prod", PrincipalArn: principalArn, Tags, ...properties };
  return bed.scene.addStack({
    name: `eksctl-prod-accessentry-${hash}`,
    template: { Resources: { AccessEntry: { Type: "AWS::EKS::AccessEntry", Properties } } },
    tags: { "alpha.eksctl.io/cluster-name": "prod" },
    terminationProtection: true,
  }).name;
}
