import { randomUUID } from "node:crypto";
import { UpdateClusterConfigCommand } from "@aws-sdk/client-eks";
import { awsAuthFact } from "../aws-auth/live.ts";
import type { Cloud, Handlers } from "../cloud.ts";
import { awaitUpdate } from "../cluster/await-update.ts";
import { clusterFact } from "../cluster/live.ts";
import type { ModeWrite } from "./live.ts";

export function modeHandlers(cloud: Cloud): Handlers<ModeWrite> {
  return {
    async SetAuthenticationMode({ mode }, say) {
      const command = new UpdateClusterConfigCommand({
        name: cloud.clusterName,
        accessConfig: { authenticationMode: mode },
        clientRequestToken: randomUUID(),
      });
      const { update } = await cloud.aws.eks.send(command);
      say(`the cluster is moving to ${mode}`);
      await awaitUpdate(cloud, update);
      cloud.observer.forget(clusterFact);
      // aws-auth may have changed during the wait, and the entries that follow are compared with its rows.
      cloud.observer.forget(awsAuthFact);
    },
  };
}
