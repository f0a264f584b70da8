import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import {
  accessEntry,
  association,
  type Bed,
  grant,
  podTrust,
  roleArn,
  sandboxEnvironment,
  startBed,
} from "../support/index.ts";
import { TERRAFORM_PARTS } from "./location.mjs";

/** Entries and policies under the addresses that terraform-aws-modules/eks gives them. */
const EKS_MODULE = `
  variable "access_entries" { type = map(string) }
  resource "aws_eks_access_entry" "this" {
    for_each      = var.access_entries
    cluster_name  = "prod"
    principal_arn = each.value
  }
  resource "aws_eks_access_policy_association" "this" {
    for_each      = { for key, arn in var.access_entries : "\${key}_view" => key }
    cluster_name  = "prod"
    principal_arn = aws_eks_access_entry.this[each.value].principal_arn
    policy_arn    = "${String(grant("View").policyARN)}"
    access_scope { type = "cluster" }
  }`;

const WORKLOAD_MODULE = `
  variable "name" {}
  resource "aws_eks_pod_identity_association" "this" {
    count           = 1
    cluster_name    = "prod"
    namespace       = "apps"
    service_account = var.name
    role_arn        = "${roleArn("pods")}"
  }`;

const SINGLE_ENTRY = `
  resource "aws_eks_access_entry" "single" {
    cluster_name  = "prod"
    principal_arn = "${roleArn("single")}"
  }`;

/** As Terraform's language spells it. */
const ODD_KEY = String.raw`"a \"b\" \\ $$` + String.raw`{c} %%{d}\né"`;

function rootModule(bed: Bed, isBefore: boolean): string {
  const { endpoint } = bed.sandbox;
  const before = (text: string): string => (isBefore ? text : "");
  return `
    provider "aws" {
      skip_metadata_api_check = true
      endpoints {
        eks = "${endpoint}"
        iam = "${endpoint}"
        sts = "${endpoint}"
      }
    }
    module "eks" {
      source = "./eks"
      access_entries = {
        staying = "${roleArn("staying")}"
        ${before(`${ODD_KEY} = "${roleArn("moving")}"`)}
      }
    }
    module "workload" {
      source   = "./workload"
      for_each = toset(["staying", ${before('"web"')}])
      name     = each.key
    }
    ${before(SINGLE_ENTRY)}
  `;
}

async function terraform(bed: Bed, ...args: string[]): Promise<string> {
  const quiet = { CHECKPOINT_DISABLE: "1", TF_INPUT: "0", TF_CLI_ARGS: "-no-color" };
  const options = { cwd: bed.dir, env: sandboxEnvironment(bed.sandbox, bed.dir, { env: quiet }) };
  return (await promisify(execFile)(join(TERRAFORM_PARTS, "bin", "terraform"), args, options)).stdout;
}

test("Terraform forgets what the file declares, destroys nothing, and keeps the rest", async () => {
  const bed = await startBed();
  for (const name of ["moving", "staying", "single"]) bed.scene.addRole(name);
  bed.scene.addRole("pods", { trust: [podTrust()] });
  bed.write(EKS_MODULE, "eks/main.tf");
  bed.write(WORKLOAD_MODULE, "workload/main.tf");
  bed.write(rootModule(bed, true), "main.tf");
  await terraform(bed, "init", `-plugin-dir=${join(TERRAFORM_PARTS, "plugins")}`);
  await terraform(bed, "apply", "-auto-approve");

  const file = bed.write({
    accessEntries: [
      accessEntry(roleArn("moving"), { accessPolicies: [grant("View")] }),
      accessEntry(roleArn("single")),
    ],
    associations: [association("apps/web", { roleARN: roleArn("pods") })],
  });
  const handOver = (state: string, stdin?: string) =>
    bed.run(["handover", "terraform", state, "-f", file], { stdin });
  const shown = await handOver("-", await terraform(bed, "show", "-json"));
  expect(shown.code, shown.output).toBe(0);
  expect((await handOver("terraform.tfstate")).stdout).toBe(shown.stdout);
  bed.write(shown.stdout, "handover.tf");
  await terraform(bed, "fmt", "-check", "handover.tf");

  const firstCall = bed.sandbox.calls.length;
  await expect(terraform(bed, "apply", "-auto-approve"), "before the code is edited").rejects.toThrow(
    /still exists/,
  );
  bed.write(rootModule(bed, false), "main.tf");
  expect(await terraform(bed, "apply", "-auto-approve")).toContain("0 to destroy");
  expect(bed.sandbox.calls.slice(firstCall).filter(({ isWrite }) => isWrite)).toEqual([]);
  expect((await terraform(bed, "state", "list")).trim().split("\n")).toEqual([
    'module.eks.aws_eks_access_entry.this["staying"]',
    'module.eks.aws_eks_access_policy_association.this["staying_view"]',
    'module.workload["staying"].aws_eks_pod_identity_association.this[0]',
  ]);
  await bed.expectSettled(file);
}, 400_000);
