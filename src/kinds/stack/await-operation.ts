import { DescribeStackEventsCommand } from "@aws-sdk/client-cloudformation";
import { isCallError } from "../../net/call-error.ts";
import type { Cloud } from "../cloud.ts";
import type { LiveStack } from "./live.ts";
import { isBusy } from "./status.ts";

/* After a write, DescribeStacks can go on showing the stack as it was. This tells a stale read from a result. */

export interface StackOperation {
  /** The stack as it was last seen before the operation, unless the operation makes it. */
  before?: LiveStack;
  /** Stamped on its events. Somebody else's operation has none. */
  token?: string;
  /** Only some writes answer with one. */
  operationId?: string;
}

/** Whether a stack at rest shows how the operation ended, or something later. */
export async function isResult(cloud: Cloud, stack: LiveStack, operation: StackOperation): Promise<boolean> {
  const { before, token, operationId } = operation;
  if (!before || (operationId && stack.operations?.includes(operationId))) return true;
  if (!token) return canFollow(before, stack);
  const moved = stack.revision !== before.revision;
  if (!moved && operationId && stack.operations?.length) return false;
  try {
    const ending = await finalStatusOf(cloud, stack.id, token);
    // A deletion or a rollback that fails again leaves the stack looking as it did.
    return ending !== undefined && (moved || ending === stack.status);
  } catch (error) {
    if (isCallError(error, "denied")) return moved;
    throw error;
  }
}

function canFollow(before: LiveStack, stack: LiveStack): boolean {
  if (before.status === "DELETE_IN_PROGRESS") return stack.status.startsWith("DELETE_");
  return stack.updatedAt >= before.updatedAt;
}

/** The status in which the operation that carried `token` left the stack, once it has ended. */
async function finalStatusOf({ aws }: Cloud, id: string, token: string): Promise<string | undefined> {
  const { StackEvents = [] } = await aws.cloudFormation.send(
    new DescribeStackEventsCommand({ StackName: id }),
  );
  const ofStack = StackEvents.filter((event) => event.PhysicalResourceId === id);
  const ours = ofStack.find((event) => event.ClientRequestToken === token);
  // A stack takes one operation at a time, so a newer event shows that ours is over.
  const status = ours && ofStack[0]?.ResourceStatus;
  return status && !isBusy(status) ? status : undefined;
}
