import { randomUUID } from "node:crypto";
import {
  CreatePodIdentityAssociationCommand,
  DeletePodIdentityAssociationCommand,
  TagResourceCommand,
  UpdatePodIdentityAssociationCommand,
} from "@aws-sdk/client-eks";
import { unlessEmpty } from "../../aws/tags.ts";
import { splitWorkloadKey } from "../../model/address.ts";
import { orAbsent } from "../../net/call-error.ts";
import type { Cloud, Handlers } from "../cloud.ts";
import { type AssociationWrite, associationFact, associationIdFact } from "./live.ts";

export function associationHandlers({
  aws: { eks },
  observer,
  clusterName,
}: Cloud): Handlers<AssociationWrite> {
  return {
    async CreateAssociation({ key, settings, tags }) {
      const { namespace, name } = splitWorkloadKey(key);
      const command = new CreatePodIdentityAssociationCommand({
        clusterName,
        namespace,
        serviceAccount: name,
        roleArn: settings.roleArn,
        targetRoleArn: settings.targetRoleArn,
        disableSessionTags: settings.disableSessionTags || undefined,
        policy: settings.sessionPolicy,
        tags: unlessEmpty(tags),
        // A token that came from the file could replay the answer for an object since deleted.
        clientRequestToken: randomUUID(),
      });
      const reply = await eks.send(command);
      observer.record(associationIdFact, key, reply.association?.associationId);
      observer.forget(associationFact, key);
    },

    async UpdateAssociation({ key, id, settings: { sessionPolicy: policy, ...settings } }) {
      const input = { clusterName, associationId: id, ...settings, policy, clientRequestToken: randomUUID() };
      await eks.send(new UpdatePodIdentityAssociationCommand(input));
      observer.forget(associationFact, key);
    },

    async TagAssociation({ key, arn, tags }) {
      await eks.send(new TagResourceCommand({ resourceArn: arn, tags }));
      observer.forget(associationFact, key);
    },

    async DeleteAssociation({ key, id }) {
      await orAbsent(eks.send(new DeletePodIdentityAssociationCommand({ clusterName, associationId: id })));
      observer.forget(associationIdFact, key);
      observer.forget(associationFact, key);
    },
  };
}
