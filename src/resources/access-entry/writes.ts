import { randomUUID } from "node:crypto";
import {
  AssociateAccessPolicyCommand,
  CreateAccessEntryCommand,
  DeleteAccessEntryCommand,
  DisassociateAccessPolicyCommand,
  TagResourceCommand,
  UntagResourceCommand,
  UpdateAccessEntryCommand,
} from "@aws-sdk/client-eks";
import { unlessEmpty } from "../../aws/tags.ts";
import { orAbsent } from "../../net/call-error.ts";
import type { Cloud, Handlers } from "../cloud.ts";
import { type EntryWrite, entryFact, entryPoliciesFact } from "./live.ts";

export function entryHandlers({ aws: { eks }, observer, clusterName }: Cloud): Handlers<EntryWrite> {
  function forgetWhole(principalArn: string): void {
    observer.forget(entryFact, principalArn);
    observer.forget(entryPoliciesFact, principalArn);
  }

  return {
    async CreateEntry({ principalArn, type, username, groups, tags }) {
      const command = new CreateAccessEntryCommand({
        clusterName,
        principalArn,
        type,
        username,
        kubernetesGroups: groups.length > 0 ? groups : undefined,
        tags: unlessEmpty(tags),
        clientRequestToken: randomUUID(),
      });
      await eks.send(command);
      forgetWhole(principalArn);
    },
    async UpdateEntry({ principalArn, username, groups: kubernetesGroups }) {
      // EKS resets whichever of the two is left out.
      const input = {
        clusterName,
        principalArn,
        username,
        kubernetesGroups,
        clientRequestToken: randomUUID(),
      };
      await eks.send(new UpdateAccessEntryCommand(input));
      observer.forget(entryFact, principalArn);
    },
    async TagEntry({ principalArn, arn, tags }) {
      await eks.send(new TagResourceCommand({ resourceArn: arn, tags }));
      observer.forget(entryFact, principalArn);
    },
    async UntagEntry({ principalArn, arn, keys }) {
      await eks.send(new UntagResourceCommand({ resourceArn: arn, tagKeys: keys }));
      observer.forget(entryFact, principalArn);
    },
    async DeleteEntry({ principalArn }) {
      await orAbsent(eks.send(new DeleteAccessEntryCommand({ clusterName, principalArn })));
      forgetWhole(principalArn);
    },
    async AssociatePolicy({ principalArn, policy: { policyArn, namespaces } }) {
      const accessScope = namespaces
        ? { type: "namespace" as const, namespaces }
        : { type: "cluster" as const };
      await eks.send(new AssociateAccessPolicyCommand({ clusterName, principalArn, policyArn, accessScope }));
      observer.forget(entryPoliciesFact, principalArn);
    },
    async DisassociatePolicy({ principalArn, policyArn }) {
      await orAbsent(eks.send(new DisassociateAccessPolicyCommand({ clusterName, principalArn, policyArn })));
      observer.forget(entryPoliciesFact, principalArn);
    },
    RereadEntry: async ({ principalArn }) => forgetWhole(principalArn),
  };
}
