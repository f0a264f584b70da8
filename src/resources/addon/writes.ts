import { randomUUID } from "node:crypto";
import { CreateAddonCommand, UpdateAddonCommand } from "@aws-sdk/client-eks";
import { unlessEmpty } from "../../aws/tags.ts";
import { splitWorkloadKey } from "../../model/address.ts";
import { poll } from "../../net/caller.ts";
import { associationFact, associationIdFact } from "../association/live.ts";
import type { Cloud, Handlers } from "../cloud.ts";
import { awaitUpdate } from "../cluster/await-update.ts";
import { type AddonWrite, addonFact, isAddonBusy } from "./live.ts";

export function addonHandlers(cloud: Cloud): Handlers<AddonWrite> {
  const { observer, clusterName } = cloud;
  const { eks } = cloud.aws;

  /** Also forgets the associations that the add-on had or now has. */
  async function reread(addon: string): Promise<boolean> {
    const before = await observer.read(addonFact, addon);
    observer.forget(addonFact, addon);
    const after = await observer.read(addonFact, addon);
    for (const { key } of [...(before?.associations ?? []), ...(after?.associations ?? [])]) {
      observer.forget(associationIdFact, key);
      observer.forget(associationFact, key);
    }
    return after !== undefined && isAddonBusy(after);
  }

  return {
    async CreateAddon({ addon: addonName, version: addonVersion, configurationValues, tags }) {
      const input = { clusterName, addonName, addonVersion, configurationValues, tags: unlessEmpty(tags) };
      await eks.send(new CreateAddonCommand({ ...input, clientRequestToken: randomUUID() }));
      observer.forget(addonFact, addonName);
    },

    async UpdateAddon({ addon, version, configurationValues, irsaRoleArn, associations }, say) {
      const command = new UpdateAddonCommand({
        clusterName,
        addonName: addon,
        addonVersion: version,
        configurationValues,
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
      await awaitUpdate(cloud, update, addon);
      await reread(addon);
    },

    async AwaitAddon({ addon }, say) {
      say("the add-on is not ready yet");
      await poll(cloud.lifetime, async () => ((await reread(addon)) ? undefined : true));
    },
  };
}
