import { nameInArn } from "../model/arn.ts";
import type { AccessPolicy } from "../model/config.ts";

export function timeText(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace(/\.\d+Z$/, "Z");
}

export function policyText({ policyArn, namespaces }: AccessPolicy): string {
  if (!namespaces) return `${nameInArn(policyArn)} on the cluster`;
  return `${nameInArn(policyArn)} in the namespace${namespaces.length === 1 ? "" : "s"} ${namespaces.join(", ")}`;
}

export function groupsText(groups: string[]): string {
  return groups.length === 0
    ? "no groups"
    : `the group${groups.length === 1 ? "" : "s"} ${groups.join(", ")}`;
}
