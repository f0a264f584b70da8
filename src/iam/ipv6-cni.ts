import type { JsonObject } from "../model/json.ts";
import { policyOf } from "./canonical.ts";

/** In the order in which eksctl added them. */
const DESCRIBED = ["Instances", "Tags", "NetworkInterfaces", "InstanceTypes", "Subnets", "SecurityGroups"];

/** What vpc-cni needs on an IPv6 cluster, for which AWS has no managed policy. */
export function ipv6CniPolicy(partition: string): JsonObject {
  return describing(DESCRIBED, partition);
}

/** The same policy as eksctl wrote it up to 0.229.0, and in 0.230.0. */
export function earlierIpv6CniPolicies(partition: string): JsonObject[] {
  return [DESCRIBED.slice(0, -2), DESCRIBED.slice(0, -1)].map((described) =>
    describing(described, partition),
  );
}

function describing(described: string[], partition: string): JsonObject {
  return policyOf([
    {
      Effect: "Allow",
      Action: ["ec2:AssignIpv6Addresses", ...described.map((what) => `ec2:Describe${what}`)],
      Resource: "*",
    },
    { Effect: "Allow", Action: ["ec2:CreateTags"], Resource: `arn:${partition}:ec2:*:*:network-interface/*` },
  ]);
}
