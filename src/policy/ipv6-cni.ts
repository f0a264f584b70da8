import type { JsonObject } from "../model/json.ts";
import { policyOf } from "./canonical.ts";

const DESCRIBED = ["Instances", "Tags", "NetworkInterfaces", "InstanceTypes", "Subnets"];

/** What vpc-cni needs on an IPv6 cluster, for which AWS has no managed policy. */
export function ipv6CniPolicy(partition: string): JsonObject {
  return policyOf([
    {
      Effect: "Allow",
      Action: ["ec2:AssignIpv6Addresses", ...DESCRIBED.map((what) => `ec2:Describe${what}`)],
      Resource: "*",
    },
    { Effect: "Allow", Action: ["ec2:CreateTags"], Resource: `arn:${partition}:ec2:*:*:network-interface/*` },
  ]);
}
