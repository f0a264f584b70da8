import { ListStacksCommand, type StackStatus } from "@aws-sdk/client-cloudformation";
import { createBatcher } from "../../net/batcher.ts";
import { isCallError } from "../../net/call-error.ts";
import { allPages } from "../../net/caller.ts";
import type { Cloud } from "../cloud.ts";
import { isResult, type StackOperation } from "./await-operation.ts";
import type { LiveStack } from "./live.ts";
import { describeStack, toStack } from "./observe.ts";
import { BUSY_STATUSES, isBusy } from "./status.ts";

const FIRST_PAUSE_MS = 250;
const MAX_PAUSE_MS = 2000;

/** From this many stacks on, one listing of the busy ones is cheaper than asking after each. */
const MIN_STACKS_TO_LIST = 3;

/** Waits until a stack is at rest after an operation. Undefined means that it is gone. */
export type StackWatcher = (
  id: string,
  operation: StackOperation,
  say: (message: string) => void,
) => Promise<LiveStack | undefined>;

export function createStackWatcher(cloud: Cloud): StackWatcher {
  let mayList = true;
  let newestStartedAt = 0;

  // All waiting stacks share one poll interval and one listing.
  const nextRound = createBatcher(0, async (ids: string[]) => {
    const waitedMs = performance.now() - newestStartedAt;
    await cloud.lifetime.sleep(Math.min(FIRST_PAUSE_MS + waitedMs / 8, MAX_PAUSE_MS));
    if (!mayList || ids.length < MIN_STACKS_TO_LIST) return undefined;
    try {
      return await listBusy(cloud);
    } catch (error) {
      if (!isCallError(error, "denied")) throw error;
      mayList = false;
      return undefined;
    }
  });

  return async (id, operation, say) => {
    newestStartedAt = performance.now();
    for (;;) {
      let status = (await nextRound(id))?.get(id);
      if (!status) {
        const described = await describeStack(cloud, id);
        // A deleted stack still answers to its id, so one that was just made and does not is not visible yet.
        if (!described && operation.token && !operation.before) {
          say("the stack is not visible yet");
          continue;
        }
        if (!described || described.StackStatus === "DELETE_COMPLETE") return undefined;
        const stack = toStack(described);
        if (!isBusy(stack.status) && (await isResult(cloud, stack, operation))) return stack;
        status = isBusy(stack.status) ? stack.status : `${stack.status} still, as before the change`;
      }
      say(`stack is in ${status}`);
    }
  };
}

async function listBusy({ aws }: Cloud): Promise<Map<string | undefined, string | undefined>> {
  const StackStatusFilter = BUSY_STATUSES as StackStatus[];
  const summaries = await allPages(async (NextToken) => {
    const page = await aws.cloudFormation.send(new ListStacksCommand({ StackStatusFilter, NextToken }));
    return [page.StackSummaries, page.NextToken];
  });
  return new Map(summaries.map((summary) => [summary.StackId, summary.StackStatus]));
}
