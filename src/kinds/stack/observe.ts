import {
  DescribeStackResourcesCommand,
  DescribeStacksCommand,
  GetTemplateCommand,
  ListChangeSetsCommand,
  type Stack,
  type StackResource,
} from "@aws-sdk/client-cloudformation";
import { fromTagList } from "../../aws/tags.ts";
import { parseYamlTemplate } from "../../config/text/cloudformation.ts";
import { orAbsent } from "../../net/call-error.ts";
import { allPages } from "../../net/caller.ts";
import { createDirectory, type Directory } from "../../observer/listing.ts";
import { type Reader, reader } from "../../observer/observer.ts";
import { parsePolicy } from "../../iam/canonical.ts";
import type { Cloud } from "../cloud.ts";
import {
  clusterOfStack,
  clusterStacksFact,
  holdingStackFact,
  type LiveStack,
  pendingChangeSetsFact,
  stackFact,
  stackRolesFact,
  templateFact,
} from "./live.ts";

const STACK_PAGE_COST = 3;

function stackDirectory({ aws: { cloudFormation } }: Cloud): Directory<LiveStack> {
  return createDirectory<LiveStack>(async (NextToken) => {
    const page = await cloudFormation.send(new DescribeStacksCommand({ NextToken }));
    const stacks = (page.Stacks ?? []).map(toStack).filter((stack) => stack.status !== "DELETE_COMPLETE");
    return [new Map(stacks.map((stack) => [stack.name, stack])), page.NextToken];
  }, STACK_PAGE_COST);
}

export function stackReaders(cloud: Cloud): Reader[] {
  const { cloudFormation } = cloud.aws;
  const directory = cloud.shared("stacks", () => stackDirectory(cloud));
  const ofCluster = (stack: LiveStack): boolean =>
    clusterOfStack(stack) === cloud.clusterName || stack.name.startsWith(`eksctl-${cloud.clusterName}-`);

  return [
    reader(stackFact, async (request) => {
      const found = await directory.find(request, 1);
      if (found) return found.item;
      const stack = await describeStack(cloud, request.key);
      return stack && stack.StackStatus !== "DELETE_COMPLETE" ? toStack(stack) : undefined;
    }),
    reader(clusterStacksFact, async () => (await directory.all()).filter(ofCluster)),
    reader(templateFact, async ({ key }) => {
      const [StackName] = key.split(" ");
      const { TemplateBody = "" } = await cloudFormation.send(new GetTemplateCommand({ StackName }));
      return parsePolicy(TemplateBody) ?? parseYamlTemplate(TemplateBody);
    }),
    reader(holdingStackFact, async ({ key }) => {
      const reply = await orAbsent(
        cloudFormation.send(new DescribeStackResourcesCommand({ PhysicalResourceId: key })),
      );
      return reply?.StackResources?.find((item) => item.PhysicalResourceId === key && isHeld(item))
        ?.StackName;
    }),
    reader(stackRolesFact, async ({ key }) => {
      const reply = await orAbsent(
        cloudFormation.send(new DescribeStackResourcesCommand({ StackName: key })),
      );
      const roles = (reply?.StackResources ?? []).filter(
        (item) => item.ResourceType === "AWS::IAM::Role" && isHeld(item),
      );
      return roles.flatMap((item) => item.PhysicalResourceId || []);
    }),
    reader(pendingChangeSetsFact, async ({ key }) => {
      const changeSets = await allPages(async (NextToken) => {
        const page = await cloudFormation.send(new ListChangeSetsCommand({ StackName: key, NextToken }));
        return [page.Summaries, page.NextToken];
      });
      return changeSets.filter((item) => item.Status !== "FAILED").map((item) => item.ChangeSetName ?? "");
    }),
  ];
}

/** A create that failed because the name was taken records that name too. */
function isHeld(resource: StackResource): boolean {
  return !["CREATE_FAILED", "DELETE_COMPLETE", "DELETE_SKIPPED"].includes(resource.ResourceStatus ?? "");
}

export async function describeStack({ aws }: Cloud, nameOrId: string): Promise<Stack | undefined> {
  const reply = await orAbsent(aws.cloudFormation.send(new DescribeStacksCommand({ StackName: nameOrId })));
  return reply?.Stacks?.[0];
}

export function toStack(stack: Stack): LiveStack {
  const updatedAt = stack.LastUpdatedTime?.getTime() ?? 0;
  return {
    id: stack.StackId ?? "",
    name: stack.StackName ?? "",
    status: stack.StackStatus ?? "",
    statusReason: stack.StackStatusReason,
    tags: fromTagList(stack.Tags),
    roleArn: stack.Outputs?.find((output) => output.OutputKey === "Role1")?.OutputValue,
    updatedAt,
    revision: `${stack.StackStatus}@${updatedAt}`,
    operations: stack.LastOperations?.flatMap(({ OperationId }) => OperationId ?? []),
  };
}
