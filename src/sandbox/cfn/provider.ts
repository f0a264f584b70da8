import { ApiError, validationError } from "../core/errors.ts";
import { Params } from "../core/params.ts";
import type { Document, Stack, StackResource } from "../core/state.ts";
import { canonical } from "../core/values.ts";
import type { World } from "../core/world.ts";

export interface StackContext {
  world: World;
  stack: Stack;
}

/** How one resource type is made, changed and removed. It goes by the template's differences, not by reality. */
export interface Provider {
  taggable: boolean;
  /** Properties whose change replaces the resource. */
  replacedBy: string[];
  /** Makes the bare resource and returns the properties that this has already applied. `update` does the rest. */
  create(
    context: StackContext,
    logicalId: string,
    wanted: Params,
  ): Pick<StackResource, "physicalId" | "arn" | "properties">;
  update(context: StackContext, physicalId: string, before: Params, after: Params): void;
  remove(context: StackContext, physicalId: string, properties: Params): void;
}

export function propertiesOf(raw: Document): Params {
  return new Params(raw, validationError);
}

export function differs(before: Params, after: Params, ...names: string[]): boolean {
  return names.some((name) => canonical(before.raw[name]) !== canonical(after.raw[name]));
}

/** A stack with no service role acts with its caller's rights. */
export function authorize({ world, stack }: StackContext, action: string): void {
  if (world.isDirect) return;
  if (world.settings.stackThrottles > 0) {
    world.settings.stackThrottles -= 1;
    throw new ApiError(400, "Throttling", "Rate exceeded (Service: Iam, Status Code: 400)");
  }
  if (stack.roleArn) return;
  world.stackActions.add(action);
  if (world.denies(action))
    throw new ApiError(403, "AccessDenied", `User is not authorized to perform: ${action}`);
}

export function alreadyExists(type: string, identifier: string): ApiError {
  return new ApiError(
    409,
    "AlreadyExists",
    `Resource of type '${type}' with identifier '${identifier}' already exists.`,
  );
}
