import { type HandoverReport, handoverTerraform, load } from "../../src/index.ts";
import {
  ACCOUNT,
  clusterConfig,
  type ConfigSpec,
  type Fields,
  grant,
  REGION,
  roleArn,
} from "../support/index.ts";

export interface Held {
  module?: string;
  mode?: string;
  type: string;
  name: string;
  key?: string | number;
  provider?: string;
  values: Fields;
}

export function entry(role: string, rest: Partial<Held> = {}, place = `${REGION}:${ACCOUNT}`): Held {
  const values = {
    cluster_name: "prod",
    principal_arn: roleArn(role),
    access_entry_arn: `arn:aws:eks:${place}:access-entry/prod/role/x`,
  };
  return { type: "aws_eks_access_entry", name: "this", ...rest, values: { ...values, ...rest.values } };
}

export function policy(role: string, name: string, rest: Partial<Held> = {}): Held {
  const values = { cluster_name: "prod", principal_arn: roleArn(role), policy_arn: grant(name).policyARN };
  return { type: "aws_eks_access_policy_association", name: "this", values, ...rest };
}

export function podIdentity(name: string, rest: Partial<Held> = {}): Held {
  const values = { cluster_name: "prod", namespace: "apps", service_account: name };
  return { type: "aws_eks_pod_identity_association", name: "this", values, ...rest };
}

export function stateFile(held: Held[]): string {
  const resources = held.map(({ key, values, ...head }) => ({
    mode: "managed",
    ...head,
    instances: [{ index_key: key, attributes: values }],
  }));
  return JSON.stringify({ version: 4, resources });
}

export async function handOver(spec: ConfigSpec, state: Held[] | string): Promise<HandoverReport> {
  const config = await load({ name: "cluster.yaml", text: clusterConfig(spec) });
  return handoverTerraform(config, { name: "state", text: Array.isArray(state) ? stateFile(state) : state });
}

export function forgotten({ clusters }: HandoverReport): string[] {
  return clusters.flatMap(({ resources }) => resources.map(({ resource }) => resource)).sort();
}

export function warnings({ clusters }: HandoverReport): string[] {
  return clusters.flatMap(({ findings }) => findings.map(({ code, address }) => `${code} ${address}`));
}
