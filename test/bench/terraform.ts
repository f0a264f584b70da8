import { existsSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { podTrust, policyDocument, type Sandbox } from "../../src/sandbox/index.ts";
import { grant, roleArn, S3_READ } from "../support/config.ts";
import { type Cost, measure, median } from "./measure.ts";

/** A conda environment with the packages `terraform` and `terraform-provider-aws`. */
const PREFIX = process.env.TERRAFORM_PREFIX ?? "";
const TERRAFORM = join(PREFIX, "bin", "terraform");
const QUIET = { CHECKPOINT_DISABLE: "1", TF_INPUT: "0" };

export const hasTerraform = PREFIX !== "" && existsSync(TERRAFORM);

function configuration(endpoint: string, count: number): string {
  const trust = JSON.stringify(JSON.stringify(policyDocument(podTrust())));
  return `
    provider "aws" {
      skip_metadata_api_check = true
      endpoints {
        eks = "${endpoint}"
        iam = "${endpoint}"
        sts = "${endpoint}"
      }
    }
    resource "aws_iam_role" "workload" {
      count              = ${count}
      name               = "workload-\${count.index}"
      assume_role_policy = ${trust}
    }
    resource "aws_iam_role_policy_attachment" "workload" {
      count      = ${count}
      role       = aws_iam_role.workload[count.index].name
      policy_arn = "${S3_READ}"
    }
    resource "aws_eks_pod_identity_association" "workload" {
      count           = ${count}
      cluster_name    = "prod"
      namespace       = "apps"
      service_account = "workload-\${count.index}"
      role_arn        = aws_iam_role.workload[count.index].arn
    }
    resource "aws_eks_access_entry" "team" {
      count         = ${count}
      cluster_name  = "prod"
      principal_arn = "${roleArn("team")}-\${count.index}"
    }
    resource "aws_eks_access_policy_association" "team" {
      count         = ${count}
      cluster_name  = "prod"
      principal_arn = aws_eks_access_entry.team[count.index].principal_arn
      policy_arn    = "${String(grant("View").policyARN)}"
      access_scope {
        type = "cluster"
      }
    }
  `;
}

/** The first apply and the empty plan of the same objects as idrecon's file has. */
export async function terraformCosts(
  sandbox: Sandbox,
  parent: string,
  count: number,
  parallelism: number,
): Promise<{ apply: Cost; plan: Cost }> {
  const folder = mkdtempSync(join(parent, "terraform-"));
  writeFileSync(join(folder, "main.tf"), configuration(sandbox.endpoint, count));
  const run = (...args: string[]) => measure(sandbox, folder, [TERRAFORM, ...args], QUIET);
  await run("init", `-plugin-dir=${join(PREFIX, "plugins")}`);
  const apply = await run("apply", "-auto-approve", `-parallelism=${parallelism}`);
  return {
    apply,
    plan: await median(3, () => run("plan", "-detailed-exitcode", `-parallelism=${parallelism}`)),
  };
}
