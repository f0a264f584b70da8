import { randomUUID } from "node:crypto";
import { CreateAddonCommand, UpdateAddonCommand } from "@aws-sdk/client-eks";
import { splitWorkloadKey } from "../../model/address.ts";
import { messageOf } from "../../model/failure.ts";
import { unlessEmpty } from "../../model/fields.ts";
import { attemptOr } from "../../model/snapshot.ts";
import { CallError } from "../../net/call-error.ts";
import { poll } from "../../net/caller.ts";
import { associationFact, associationIdFact } from "../association/live.ts";
import type { Cloud, Handlers } from "../cloud.ts";
import { awaitUpdate } from "../cluster/await-update.ts";
import { serviceAccountFact } from "../service-account/live.ts";
import { type AddonWrite, addonFact, isAddonBusy, knownIrsaAccounts } from "./live.ts";

const CLASH = /already (exists|associated)/i;

export function addonHandlers(cloud: Cloud): Handlers<AddonWrite> {
  const { observer, clusterName } = cloud;
  const { eks } = cloud.aws;

  /** Also forgets the associations and the annotations that EKS changes along with the add-on. */
  async function reread(addon: string): Promise<boolean> {
    const before = await observer.read(addonFact, addon);
    observer.forget(addonFact, addon);
    const after = await observer.read(addonFact, addon);
    for (const { key } of [...(before?.associations ?? []), ...(after?.associations ?? [])]) {
      observer.forget(associationIdFact, key);
      observer.forget(associationFact, key);
    }
    if (before?.irsaRoleArn ?? after?.irsaRoleArn) {
      const accounts = await observer.settle((snapshot) =>
        attemptOr(() => knownIrsaAccounts(addon, after, snapshot), []),
      );
      for (const key of accounts) observer.forget(serviceAccountFact, key);
    }
    return after !== undefined && isAddonBusy(after);
  }

  return {
    async CreateAddon({ addon: addonName, version, configurationValues, tags, resolveConflicts, namespace }) {
      const command = new CreateAddonCommand({
        clusterName,
        addonName,
        addonVersion: version,
        configurationValues,
        tags: unlessEmpty(tags),
        resolveConflicts,
        namespaceConfig: namespace === undefined ? undefined : { namespace },
        clientRequestToken: randomUUID(),
      });
      await eks.send(command);
      observer.forget(addonFact, addonName);
    },

    async UpdateAddon({ addon, irsaRoleArn, associations }, say) {
      const command = new UpdateAddonCommand({
        clusterName,
        addonName: addon,
        serviceAccountRoleArn: irsaRoleArn,
        podIdentityAssociations: associations?.map(({ key, roleArn }) => ({
          serviceAccount: splitWorkloadKey(key).name,
          roleArn,
        })),
        resolveConflicts: "PRESERVE",
        clientRequestToken: randomUUID(),
      });
      const { update } = await eks.send(command);
      say("the add-on is updating");
      await awaitUpdate(cloud, update, addon).catch((error: unknown) => {
        // A clash with an association that has just been made may show only as a failed update.
        throw CLASH.test(messageOf(error)) ? new CallError("conflict", "eks", messageOf(error)) : error;
      });
      await reread(addon);
    },

    async AwaitAddon({ addon }, say) {
      say("the add-on is not ready yet");
      await poll(cloud.lifetime, async () => ((await reread(addon)) ? undefined : true));
    },
  };
}
