import {
  DescribeEventsCommand,
  DescribeStackEventsCommand,
  type StackEvent,
} from "@aws-sdk/client-cloudformation";
import { messageOf } from "../../model/failure.ts";
import { allPages } from "../../net/caller.ts";
import type { Cloud } from "../cloud.ts";
import type { LiveStack } from "./live.ts";

/** Why the operation that carried `token` failed: its first failure that was not caused by another. */
export async function rootCause(cloud: Cloud, stack: LiveStack, token: string): Promise<string> {
  const fallback = stack.statusReason ?? "CloudFormation gave no reason";
  try {
    const events = (await eventsOf(cloud, stack.id, token)).filter((event) => event.ResourceStatusReason);
    if (events.some((event) => event.ResourceStatusReason?.includes("EarlyValidation"))) {
      return (await validationFailure(cloud, stack.id)) ?? fallback;
    }
    const cause = events.findLast(
      (event) =>
        event.ResourceStatus?.endsWith("_FAILED") && !/cancell?ed/i.test(event.ResourceStatusReason ?? ""),
    );
    if (cause) return `${cause.LogicalResourceId}: ${cause.ResourceStatusReason}`;
    return (
      events.find((event) => event.ResourceStatusReason !== "User Initiated")?.ResourceStatusReason ??
      fallback
    );
  } catch (error) {
    return `${fallback} (its events could not be read: ${messageOf(error)})`;
  }
}

/** Newest first. Reading stops at the first page that reaches back past the operation. */
async function eventsOf({ aws }: Cloud, StackName: string, token: string): Promise<StackEvent[]> {
  const ours = (event: StackEvent): boolean => event.ClientRequestToken === token;
  const events = await allPages<StackEvent>(async (NextToken) => {
    const page = await aws.cloudFormation.send(new DescribeStackEventsCommand({ StackName, NextToken }));
    return [page.StackEvents, page.StackEvents?.every(ours) ? page.NextToken : undefined];
  });
  return events.some(ours) ? events.filter(ours) : events;
}

async function validationFailure({ aws }: Cloud, StackName: string): Promise<string | undefined> {
  const reply = await aws.cloudFormation.send(
    new DescribeEventsCommand({ StackName, Filters: { FailedEvents: true } }),
  );
  return reply.OperationEvents?.find((event) => event.ValidationStatusReason)?.ValidationStatusReason;
}
