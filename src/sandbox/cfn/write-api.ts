import { randomUUID } from "node:crypto";
import { ApiError, validationError } from "../core/errors.ts";
import type { Document, Stack, StackDefinition, Tags } from "../core/state.ts";
import { canonical, digest, tagFault } from "../core/values.ts";
import type { ApiRequest, Operations } from "../core/world.ts";
import { enterStatus } from "./lifecycle.ts";
import { findStack, namedStack } from "./lookup.ts";
import { checkedTemplate } from "./resources.ts";
import { neededCapability, parseBody } from "./template.ts";

const UPDATABLE = /^(CREATE|UPDATE|UPDATE_ROLLBACK|IMPORT|IMPORT_ROLLBACK)_COMPLETE$/;

function tokenOf({ params }: ApiRequest): string | undefined {
  const token = params.optionalText("ClientRequestToken");
  if (token === undefined || /^[a-zA-Z0-9][-a-zA-Z0-9]{0,127}$/.test(token)) return token;
  throw validationError(
    "ClientRequestToken must satisfy regular expression pattern: [a-zA-Z0-9][-a-zA-Z0-9]*",
  );
}

/** Whether the request repeats one that the stack has accepted, and is to be answered as a success. */
function isReplay(request: ApiRequest, stack: Stack): boolean {
  const token = tokenOf(request);
  const first = stack.tokens.get(token ?? "");
  if (first === undefined) return false;
  if (first === digest(request.params.raw)) return request.world.settings.stackReplaySucceeds;
  const message = `The client request token ${token} has already been used for this stack.`;
  throw new ApiError(400, "TokenAlreadyExistsException", message);
}

function accepted(stack: Stack): Document {
  return { StackId: stack.id, OperationId: stack.operation.id };
}

function checkRole({ params, needs }: ApiRequest): void {
  if (params.optionalText("RoleARN")) needs("iam:PassRole");
}

function start(request: ApiRequest, stack: Stack, status: string, skip?: string[]): Document {
  const { world, params } = request;
  const token = tokenOf(request);
  if (token) stack.tokens.set(token, digest(params.raw));
  stack.roleArn = params.optionalText("RoleARN") ?? stack.roleArn;
  stack.operation = { id: randomUUID(), token, skip, validate: !params.flag("DisableValidation") };
  enterStatus(world, stack, status, "User Initiated");
  return accepted(stack);
}

function checkTags(tags: Tags): void {
  const empty = Object.keys(tags).find((key) => tags[key] === "");
  const fault =
    empty === undefined ? tagFault(tags) : `The value of tag '${empty}' must have at least one character.`;
  if (fault) throw validationError(fault);
}

function parametersOf({ params }: ApiRequest, stack: Stack): Tags {
  const pairs = (params.children("Parameters") ?? []).flatMap((parameter) => {
    const key = parameter.text("ParameterKey");
    const value = parameter.flag("UsePreviousValue")
      ? stack.parameters[key]
      : parameter.optionalText("ParameterValue");
    return value === undefined ? [] : [[key, value]];
  });
  return Object.fromEntries(pairs);
}

function checkedDefinition(request: ApiRequest, stack: Stack): StackDefinition {
  const { world, params } = request;
  const definition = {
    body: params.flag("UsePreviousTemplate") ? stack.body : params.text("TemplateBody"),
    tags: params.pairs("Tags") ?? stack.tags,
    parameters: parametersOf(request, stack),
  };
  if (Buffer.byteLength(definition.body) > 51_200) {
    throw validationError(
      "Value at 'templateBody' failed to satisfy constraint: Member must have length less than or equal to 51200",
    );
  }
  checkTags(definition.tags);
  checkRole(request);
  const needed = neededCapability(checkedTemplate(world, stack, definition));
  const given = params.texts("Capabilities") ?? [];
  if (needed && !given.includes(needed) && !given.includes("CAPABILITY_NAMED_IAM")) {
    throw new ApiError(400, "InsufficientCapabilitiesException", `Requires capabilities : [${needed}]`);
  }
  return definition;
}

function failureChoice({ params }: ApiRequest): string {
  const onFailure = params.optionalText("OnFailure");
  const disabled = params.flag("DisableRollback");
  if (onFailure && disabled !== undefined) {
    throw validationError("You cannot specify both DisableRollback and OnFailure.");
  }
  return onFailure ?? (disabled ? "DO_NOTHING" : "ROLLBACK");
}

function create(request: ApiRequest): Document {
  const { world, region, params } = request;
  const name = params.text("StackName");
  if (!/^[a-zA-Z][-a-zA-Z0-9]{0,127}$/.test(name)) {
    throw validationError(
      `Value '${name}' at 'stackName' failed to satisfy constraint: Member must match [a-zA-Z][-a-zA-Z0-9]* and have at most 128 characters`,
    );
  }
  tokenOf(request);
  const taken = findStack(world, region, name);
  if (taken && isReplay(request, taken)) return accepted(taken);
  if (taken) throw new ApiError(400, "AlreadyExistsException", `Stack [${name}] already exists`);

  const stack: Stack = {
    id: world.regionalArn("cloudformation", region, `stack/${name}/${randomUUID()}`),
    name,
    region,
    status: "",
    body: "",
    tags: {},
    parameters: {},
    capabilities: params.texts("Capabilities") ?? [],
    protected: params.flag("EnableTerminationProtection") ?? false,
    onFailure: failureChoice(request),
    resources: new Map(),
    replaced: [],
    outputs: {},
    events: [],
    operation: { id: "" },
    tokens: new Map(),
    changeSets: [],
    createdAt: Date.now(),
  };
  Object.assign(stack, checkedDefinition(request, stack));
  world.state.stacks.set(stack.id, stack);
  world.state.stackIds.set(`${region}/${name}`, stack.id);
  world.stackLag.created(stack);
  return start(request, stack, "CREATE_IN_PROGRESS");
}

/** A change to the template's own Description or Metadata alone is not an update. */
function substance({ body, tags, parameters }: StackDefinition): string {
  const { Resources, Outputs } = parseBody(body);
  return canonical({ Resources, Outputs, tags, parameters });
}

function update(request: ApiRequest): Document {
  const stack = namedStack(request);
  if (isReplay(request, stack)) return accepted(stack);
  if (!UPDATABLE.test(stack.status)) {
    throw validationError(`Stack:${stack.id} is in ${stack.status} state and can not be updated.`);
  }
  const definition = checkedDefinition(request, stack);
  if (substance(definition) === substance(stack)) throw validationError("No updates are to be performed.");
  request.world.stackLag.changing(stack);
  stack.onFailure = failureChoice(request);
  stack.previous = { body: stack.body, tags: stack.tags, parameters: stack.parameters };
  stack.capabilities = request.params.texts("Capabilities") ?? [];
  stack.updatedAt = Date.now();
  Object.assign(stack, definition);
  return start(request, stack, "UPDATE_IN_PROGRESS");
}

function remove(request: ApiRequest): Document {
  const { world, region, params } = request;
  const stack = findStack(world, region, params.text("StackName"));
  if (!stack || stack.status === "DELETE_COMPLETE" || stack.status === "DELETE_IN_PROGRESS") return {};
  if (isReplay(request, stack)) return {};
  if (stack.protected) {
    throw validationError(`Stack [${stack.name}] cannot be deleted while TerminationProtection is enabled`);
  }
  if (/^(UPDATE|IMPORT).*IN_PROGRESS$/.test(stack.status)) {
    throw validationError(`Stack [${stack.id}] cannot be deleted while in status ${stack.status}`);
  }
  const forced = params.optionalText("DeletionMode") === "FORCE_DELETE_STACK";
  const retained = forced ? [...stack.resources.keys()] : params.texts("RetainResources");
  if ((forced || retained?.length) && stack.status !== "DELETE_FAILED") {
    throw validationError(
      "Resources can be retained or forced only when the stack is in the DELETE_FAILED state.",
    );
  }
  checkRole(request);
  world.stackLag.changing(stack);
  start(request, stack, "DELETE_IN_PROGRESS", retained);
  return {};
}

/** An operation that starts a rollback, from the statuses that `next` lists. */
function rollBack(operation: string, next: Record<string, string>): (request: ApiRequest) => Document {
  return (request) => {
    const stack = namedStack(request);
    if (isReplay(request, stack)) return accepted(stack);
    const status = next[stack.status];
    if (!status)
      throw validationError(`${operation} cannot be called from current stack status ${stack.status}`);
    checkRole(request);
    request.world.stackLag.changing(stack);
    return start(request, stack, status, request.params.texts("ResourcesToSkip"));
  };
}

export const STACK_WRITE_OPERATIONS: Operations = {
  CreateStack: create,
  UpdateStack: update,
  DeleteStack: remove,
  ContinueUpdateRollback: rollBack("ContinueUpdateRollback", {
    UPDATE_ROLLBACK_FAILED: "UPDATE_ROLLBACK_IN_PROGRESS",
  }),
  RollbackStack: rollBack("RollbackStack", {
    UPDATE_FAILED: "UPDATE_ROLLBACK_IN_PROGRESS",
    CREATE_FAILED: "ROLLBACK_IN_PROGRESS",
  }),
  UpdateTerminationProtection(request) {
    const stack = namedStack(request);
    if (stack.status === "DELETE_IN_PROGRESS" || stack.status === "DELETE_COMPLETE") {
      throw validationError(
        `Termination protection cannot be updated while stack [${stack.name}] is in ${stack.status}`,
      );
    }
    stack.protected = request.params.text("EnableTerminationProtection") === "true";
    return { StackId: stack.id };
  },
};
