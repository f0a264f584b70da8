import { validationError } from "../core/errors.ts";
import type { Document, Stack, StackEvent } from "../core/state.ts";
import { parseDocument, tagList } from "../core/values.ts";
import type { ApiRequest, Operations } from "../core/world.ts";
import { STACK_TYPE } from "./events.ts";
import { findStack, namedStack } from "./lookup.ts";
import { parseTemplate } from "./template.ts";

function cfnPage<T>(
  { world, params }: ApiRequest,
  key: string,
  list: () => T[],
  view: (item: T) => Document,
): Document {
  const limit = Math.min(100, world.settings.pageSize);
  const token = params.optionalText("NextToken");
  const { items, next } = world.pager.page({ scope: key, token, limit, invalid: validationError }, list);
  return { [key]: items.map(view), NextToken: next };
}

function stacksInRegion({ world, region }: ApiRequest): Stack[] {
  return [...world.state.stacks.values()]
    .flatMap((stack) => (stack.region === region && world.stackLag.view(stack)) || [])
    .reverse();
}

function summary(stack: Stack): Document {
  return {
    StackId: stack.id,
    StackName: stack.name,
    StackStatus: stack.status,
    StackStatusReason: stack.reason,
    CreationTime: new Date(stack.createdAt),
    LastUpdatedTime: stack.updatedAt && new Date(stack.updatedAt),
    DriftInformation: { StackDriftStatus: "NOT_CHECKED" },
  };
}

function description({ world }: ApiRequest, stack: Stack): Document {
  const outputs = Object.entries(stack.outputs).map(([OutputKey, OutputValue]) => ({
    OutputKey,
    OutputValue,
  }));
  return {
    ...summary(stack),
    Description: parseTemplate(stack.body).description,
    Capabilities: stack.capabilities.length > 0 ? stack.capabilities : undefined,
    DisableRollback: stack.onFailure === "DO_NOTHING",
    LastOperations: world.settings.stacksShowOperations ? [{ OperationId: stack.operation.id }] : undefined,
    RoleARN: stack.roleArn,
    Tags: tagList(stack.tags),
    Outputs: outputs.length > 0 ? outputs : undefined,
  };
}

function eventView(stack: Stack, event: StackEvent): Document {
  return {
    EventId: event.id,
    StackId: stack.id,
    OperationId: event.operationId,
    Timestamp: new Date(event.at),
    LogicalResourceId: event.logicalId,
    PhysicalResourceId: event.physicalId ?? "",
    ResourceType: event.type,
    ClientRequestToken: event.token,
    ...(event.validation
      ? { ValidationStatus: "FAILED", ValidationStatusReason: event.reason }
      : { ResourceStatus: event.status, ResourceStatusReason: event.reason }),
  };
}

function operationEventView(stack: Stack, event: StackEvent): Document {
  const view = eventView(stack, event);
  if (event.type === STACK_TYPE) return { ...view, EventType: "STACK_EVENT" };
  if (!event.validation)
    return { ...view, EventType: event.reason ? "PROVISIONING_ERROR" : "PROGRESS_EVENT" };
  return {
    ...view,
    EventType: "VALIDATION_ERROR",
    ValidationName: "NAME_CONFLICT_VALIDATION",
    ValidationFailureMode: "FAIL",
    ValidationPath: `/Resources/${event.logicalId}`,
  };
}

function stackOfResources(request: ApiRequest): Stack {
  const { world, region, params } = request;
  const physicalId = params.optionalText("PhysicalResourceId");
  if (physicalId === undefined) return namedStack(request, (name) => `with id ${name}`);
  if (params.optionalText("StackName"))
    throw validationError("Specify either StackName or PhysicalResourceId, not both.");
  const stack = findStack(world, region, world.state.stackOwners.get(physicalId) ?? "");
  if (!stack) throw validationError(`Stack for ${physicalId} does not exist`);
  return stack;
}

/** As on AWS, each character that is not ASCII comes back as `?`. */
function lossyBody(request: ApiRequest): string {
  const { body } = namedStack(request);
  const decoded = request.world.settings.templateEscapesSurvive ? undefined : parseDocument(body);
  return (decoded ? JSON.stringify(decoded) : body).replace(/\P{ASCII}/gu, "?");
}

export const STACK_READ_OPERATIONS: Operations = {
  DescribeStacks(request) {
    if (request.params.optionalText("StackName")) {
      const stack = namedStack(request, (name) => `with id ${name}`);
      const seen = request.world.stackLag.view(stack);
      if (!seen) throw validationError(`Stack with id ${stack.name} does not exist`);
      return { Stacks: [{ ...description(request, seen), EnableTerminationProtection: seen.protected }] };
    }
    request.needs("cloudformation:ListStacks");
    const live = () => stacksInRegion(request).filter(({ status }) => status !== "DELETE_COMPLETE");
    // As on AWS, a listing does not say which stacks are protected.
    return cfnPage(request, "Stacks", live, (stack) => description(request, stack));
  },
  ListStacks(request) {
    const statuses = request.params.texts("StackStatusFilter");
    const list = () =>
      stacksInRegion(request).filter(({ status }) => !statuses?.length || statuses.includes(status));
    return cfnPage(request, "StackSummaries", list, summary);
  },
  GetTemplate: (request) => ({
    TemplateBody: lossyBody(request),
    StagesAvailable: ["Original", "Processed"],
  }),
  DescribeStackEvents(request) {
    const stack = namedStack(request);
    const list = () => stack.events.filter((event) => !event.validation).reverse();
    return cfnPage(request, "StackEvents", list, (event) => ({
      ...eventView(stack, event),
      StackName: stack.name,
    }));
  },
  DescribeEvents(request) {
    const stack = namedStack(request);
    const operationId = request.params.optionalText("OperationId");
    const onlyFailed = request.params.child("Filters")?.flag("FailedEvents");
    const list = () =>
      stack.events
        .filter((event) => event.operationId === (operationId ?? event.operationId))
        .filter((event) => !onlyFailed || event.status.endsWith("FAILED"))
        .reverse();
    return cfnPage(request, "OperationEvents", list, (event) => operationEventView(stack, event));
  },
  DescribeStackResources(request) {
    const stack = stackOfResources(request);
    const asked = request.params.optionalText("LogicalResourceId");
    const resources = [...stack.resources.values()].filter(
      ({ logicalId }) => logicalId === (asked ?? logicalId),
    );
    return {
      StackResources: resources.map((resource) => ({
        StackId: stack.id,
        StackName: stack.name,
        LogicalResourceId: resource.logicalId,
        PhysicalResourceId: resource.physicalId,
        ResourceType: resource.type,
        ResourceStatus: resource.status,
        Timestamp: new Date(stack.updatedAt ?? stack.createdAt),
      })),
    };
  },
  ListChangeSets(request) {
    const stack = namedStack(request);
    const view = (name: string) => ({
      StackId: stack.id,
      StackName: stack.name,
      ChangeSetName: name,
      Status: "CREATE_COMPLETE",
      ExecutionStatus: "AVAILABLE",
      CreationTime: new Date(stack.createdAt),
    });
    return cfnPage(request, "Summaries", () => stack.changeSets, view);
  },
};
