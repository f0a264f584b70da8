import { DescribeUpdateCommand, type Update } from "@aws-sdk/client-eks";
import { Failure } from "../../model/failure.ts";
import { orAbsent } from "../../net/call-error.ts";
import { poll } from "../../net/caller.ts";
import type { Cloud } from "../cloud.ts";

/** Waits for an update of the cluster or of an add-on, whose status alone proves nothing. */
export async function awaitUpdate(
  cloud: Cloud,
  started: Update | undefined,
  addonName?: string,
): Promise<void> {
  const input = { name: cloud.clusterName, updateId: started?.id, addonName };
  const update = await poll(cloud.lifetime, async () => {
    const current = (await orAbsent(cloud.aws.eks.send(new DescribeUpdateCommand(input))))?.update;
    return current?.status === "InProgress" ? undefined : current;
  });
  if (update.status === "Successful") return;
  const causes = (update.errors ?? []).map((error) => error.errorMessage ?? error.errorCode).join("; ");
  throw new Failure(
    "update-failed",
    `The EKS update ${update.id} ended as ${update.status}: ${causes || "no reason given"}.`,
  );
}
