import { GetPolicyCommand, GetPolicyVersionCommand } from "@aws-sdk/client-iam";
import { orAbsent } from "../../net/call-error.ts";
import { type Reader, reader } from "../../observer/observer.ts";
import { parsePolicy, meaningOf } from "../../iam/canonical.ts";
import type { Cloud } from "../cloud.ts";
import { managedPolicyFact } from "./live.ts";

export function managedPolicyReaders({ aws: { iam } }: Cloud): Reader[] {
  return [
    reader(managedPolicyFact, async ({ key: PolicyArn }) => {
      const policy = (await orAbsent(iam.send(new GetPolicyCommand({ PolicyArn }))))?.Policy;
      if (!policy) return [];
      const command = new GetPolicyVersionCommand({ PolicyArn, VersionId: policy.DefaultVersionId });
      const document = (await iam.send(command)).PolicyVersion?.Document ?? "";
      return meaningOf(parsePolicy(document) ?? parsePolicy(decodeURIComponent(document)));
    }),
  ];
}
