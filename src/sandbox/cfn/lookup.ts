import { validationError } from "../core/errors.ts";
import type { Stack } from "../core/state.ts";
import type { ApiRequest, World } from "../core/world.ts";

/** A deleted stack is found only by its id. */
export function findStack(world: World, region: string, nameOrId: string): Stack | undefined {
  const { stacks, stackIds } = world.state;
  const stack = stacks.get(stackIds.get(`${region}/${nameOrId}`) ?? nameOrId);
  return stack?.region === region ? stack : undefined;
}

export function namedStack(
  { world, region, params }: ApiRequest,
  wording = (name: string): string => `[${name}]`,
): Stack {
  const name = params.text("StackName");
  const stack = findStack(world, region, name);
  if (!stack) throw validationError(`Stack ${wording(name)} does not exist`);
  return stack;
}
