import { randomUUID } from "node:crypto";
import {
  type AccessEntry,
  AssociateAccessPolicyCommand,
  CreateAccessEntryCommand,
  DeleteAccessEntryCommand,
  DisassociateAccessPolicyCommand,
  TagResourceCommand,
  UntagResourceCommand,
  UpdateAccessEntryCommand,
} from "@aws-sdk/client-eks";
import { Failure } from "../../model/failure.ts";
import { unlessEmpty } from "../../model/fields.ts";
import { isCallError, orAbsent } from "../../net/call-error.ts";
import type { Cloud, Handlers } from "../cloud.ts";
import { type EntryWrite, entryFact, entryPoliciesFact } from "./live.ts";
import { toEntry } from "./observe.ts";

export function entryHandlers({ aws: { eks }, observer, clusterName }: Cloud): Handlers<EntryWrite> {
  const replies = new Map<string, AccessEntry>();
  const created = new Set<string>();
  /** New entries that shadow an aws-auth row and have no policy yet. */
  const provisional = new Set<string>();

  function forgetWhole(principalArn: string): void {
    observer.forget(entryFact, principalArn);
    observer.forget(entryPoliciesFact, principalArn);
  }

  async function remove(principalArn: string): Promise<void> {
    await orAbsent(eks.send(new DeleteAccessEntryCommand({ clusterName, principalArn })));
    forgetWhole(principalArn);
  }

  /** Left as it is, the entry would shut out a principal whom the row lets in. */
  async function withdraw(principalArn: string, cause: Failure): Promise<Failure> {
    const outcome = await remove(principalArn).then(
      () => "The new entry was deleted again, so aws-auth stays in force for this principal.",
      () =>
        "The new entry could not be deleted again, and hides the principal's aws-auth row until a run finishes it.",
    );
    return new Failure(cause.code, `${cause.message} ${outcome}`);
  }

  return {
    async CreateEntry({ principalArn, type, username, groups, tags, overRow }) {
      const command = new CreateAccessEntryCommand({
        clusterName,
        principalArn,
        type,
        username,
        kubernetesGroups: groups.length > 0 ? groups : undefined,
        tags: unlessEmpty(tags),
        clientRequestToken: randomUUID(),
      });
      const { accessEntry } = await eks.send(command);
      if (accessEntry) replies.set(principalArn, accessEntry);
      created.add(principalArn);
      if (overRow) provisional.add(principalArn);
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
      replies.delete(principalArn);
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
      // After a replacement, a stale read can show the old entry, and this call would hit the new one.
      if (!created.has(principalArn)) await remove(principalArn);
    },
    async AssociatePolicy({ principalArn, policy: { policyArn, namespaces } }) {
      const accessScope = namespaces
        ? { type: "namespace" as const, namespaces }
        : { type: "cluster" as const };
      try {
        await eks.send(
          new AssociateAccessPolicyCommand({ clusterName, principalArn, policyArn, accessScope }),
        );
      } catch (error) {
        const isPermanent = isCallError(error, "denied", "invalid") && provisional.has(principalArn);
        throw isPermanent ? await withdraw(principalArn, error) : error;
      }
      provisional.delete(principalArn);
      // EKS answered the create with the entry as stored. Reading this policy back then shows that it is there.
      const stored = replies.get(principalArn);
      if (stored && !observer.has(entryFact, principalArn))
        observer.record(entryFact, principalArn, toEntry(principalArn, stored));
      replies.delete(principalArn);
      observer.forget(entryPoliciesFact, principalArn);
    },
    async DisassociatePolicy({ principalArn, policyArn }) {
      await orAbsent(eks.send(new DisassociateAccessPolicyCommand({ clusterName, principalArn, policyArn })));
      observer.forget(entryPoliciesFact, principalArn);
    },
    RereadEntry: async ({ principalArn }) => forgetWhole(principalArn),
  };
}
