import { randomUUID } from "node:crypto";
import {
  CreatePodIdentityAssociationCommand,
  DeletePodIdentityAssociationCommand,
  TagResourceCommand,
  UpdatePodIdentityAssociationCommand,
} from "@aws-sdk/client-eks";
import { documentText } from "../../iam/document-text.ts";
import { splitWorkloadKey } from "../../model/address.ts";
import { Failure } from "../../model/failure.ts";
import { unlessEmpty } from "../../model/fields.ts";
import { CallError, isCallError, orAbsent } from "../../net/call-error.ts";
import type { Cloud, Handlers } from "../cloud.ts";
import { type AssociationWrite, associationFact, associationIdFact } from "./live.ts";

const POLICY_MAY_STICK = "If EKS will not clear a session policy, delete the association and run again.";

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
        policy: settings.sessionPolicy && documentText(settings.sessionPolicy),
        tags: unlessEmpty(tags),
        // A token that came from the file could replay the answer for an object since deleted.
        clientRequestToken: randomUUID(),
      });
      const reply = await eks.send(command);
      observer.record(associationIdFact, key, reply.association?.associationId);
      observer.forget(associationFact, key);
    },

    async UpdateAssociation({ key, id, settings: { sessionPolicy, ...settings } }) {
      const policy = sessionPolicy && documentText(sessionPolicy);
      const input = { clusterName, associationId: id, ...settings, policy, clientRequestToken: randomUUID() };
      const reply = await eks.send(new UpdatePodIdentityAssociationCommand(input)).catch((error: unknown) => {
        if (policy !== "" || !isCallError(error, "invalid")) throw error;
        throw new CallError(error.kind, error.service, `${error.message} ${POLICY_MAY_STICK}`);
      });
      observer.forget(associationFact, key);
      if (policy === "" && reply.association?.policy) {
        throw new Failure("policy-not-cleared", `EKS kept the session policy of ${key}. ${POLICY_MAY_STICK}`);
      }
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
