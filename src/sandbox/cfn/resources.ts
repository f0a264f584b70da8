import { ApiError, validationError } from "../core/errors.ts";
import type { Document, Stack, StackDefinition, StackResource, Tags } from "../core/state.ts";
import { canonical, fieldAt, isDocument, tagList } from "../core/values.ts";
import type { World } from "../core/world.ts";
import { findRole } from "../iam/roles.ts";
import { ENTRY_PROVIDER } from "./entry-provider.ts";
import { recordEvent } from "./events.ts";
import { POLICY_PROVIDER, ROLE_PROVIDER } from "./iam-providers.ts";
import { alreadyExists, differs, type Provider, propertiesOf, type StackContext } from "./provider.ts";
import { creationOrder, type Lookup, parseTemplate, resolve, type Template } from "./template.ts";

/* Brings a stack's resources in line with its template. Functions that can fail return the reason. */

const PROVIDERS = new Map<unknown, Provider>([
  ["AWS::IAM::Role", ROLE_PROVIDER],
  ["AWS::IAM::Policy", POLICY_PROVIDER],
  ["AWS::EKS::AccessEntry", ENTRY_PROVIDER],
]);

function providerOf(type: unknown): Provider {
  const provider = PROVIDERS.get(type);
  if (provider) return provider;
  throw validationError(`Template format error: the sandbox does not model resource type ${String(type)}`);
}

type Placement = Pick<Stack, "id" | "name" | "region">;

function variablesOf(world: World, stack: Placement, template: Template, given: Tags): Map<string, string> {
  const variables = new Map([
    ["AWS::AccountId", world.state.account],
    ["AWS::Partition", world.state.partition],
    ["AWS::Region", stack.region],
    ["AWS::StackId", stack.id],
    ["AWS::StackName", stack.name],
    ["AWS::URLSuffix", world.urlSuffix],
  ]);
  for (const [name, parameter] of Object.entries(template.parameters)) {
    const value = given[name] ?? propertiesOf(isDocument(parameter) ? parameter : {}).optionalText("Default");
    if (value === undefined) throw validationError(`Parameters: [${name}] must have values`);
    variables.set(name, value);
  }
  return variables;
}

/** What CloudFormation checks before it accepts a template. */
export function checkedTemplate(world: World, stack: Placement, definition: StackDefinition): Template {
  const template = parseTemplate(definition.body);
  for (const resource of template.resources.values()) providerOf(resource.Type);
  const variables = variablesOf(world, stack, template, definition.parameters);
  creationOrder(template, (name) => variables.has(name));
  return template;
}

function lookupIn(stack: Stack, variables: Map<string, string>): Lookup {
  return (reference) => {
    const [id = "", attribute] = reference.split(".");
    const resource = stack.resources.get(id);
    const own = attribute === undefined ? resource?.physicalId : attribute.endsWith("Arn") && resource?.arn;
    const value = variables.get(reference) ?? own;
    if (typeof value !== "string") throw validationError(`Template error: cannot resolve ${reference}`);
    return value;
  };
}

/** Runs one resource's operation between its events. */
function attempt(
  stack: Stack,
  subject: { logicalId: string; type: string },
  verb: string,
  work: () => void,
): boolean {
  const record = (status: string, reason?: string) => {
    const resource = stack.resources.get(subject.logicalId);
    if (resource && (verb !== "DELETE" || resource === subject)) resource.status = status;
    recordEvent(stack, { physicalId: resource?.physicalId, ...subject }, status, reason);
  };
  record(`${verb}_IN_PROGRESS`);
  try {
    work();
    record(`${verb}_COMPLETE`);
    return true;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const codes: Record<number, string> = { 403: "AccessDenied", 404: "NotFound" };
    const code = error.code === "AlreadyExists" ? error.code : (codes[error.status] ?? "InvalidRequest");
    record(
      `${verb}_FAILED`,
      `Resource handler returned message: "${error.message}" (HandlerErrorCode: ${code})`,
    );
    return false;
  }
}

function needsReplacing(current: StackResource, type: string, properties: Document): boolean {
  const { replacedBy } = providerOf(type);
  return (
    current.type !== type ||
    differs(propertiesOf(current.properties), propertiesOf(properties), ...replacedBy)
  );
}

function applyResource(context: StackContext, wanted: Omit<StackResource, "physicalId">): void {
  const { world, stack } = context;
  const { logicalId, type, properties } = wanted;
  const provider = providerOf(type);
  let current = stack.resources.get(logicalId);
  if (!current || needsReplacing(current, type, properties)) {
    if (current && properties.RoleName && properties.RoleName === current.properties.RoleName) {
      throw validationError(
        "CloudFormation cannot update a stack when a custom-named resource requires replacing.",
      );
    }
    const made = provider.create(context, logicalId, propertiesOf(properties));
    if (current) stack.replaced.push(current);
    current = { ...wanted, ...made };
    stack.resources.set(logicalId, current);
    world.state.stackOwners.set(current.physicalId, stack.id);
  }
  const before = current.properties;
  // Recorded first, so that a rollback undoes an update that failed halfway.
  current.properties = properties;
  provider.update(context, current.physicalId, propertiesOf(before), propertiesOf(properties));
}

function resolvedProperties(stack: Stack, declared: Document, lookup: Lookup): Document {
  const resolved = resolve(declared.Properties, lookup);
  const properties = isDocument(resolved) ? resolved : {};
  if (!providerOf(declared.Type).taggable) return properties;
  return { ...properties, Tags: tagList({ ...stack.tags, ...propertiesOf(properties).pairs("Tags") }) };
}

function applyTemplate(context: StackContext): string | undefined {
  const { world, stack } = context;
  const template = parseTemplate(stack.body);
  const variables = variablesOf(world, stack, template, stack.parameters);
  const lookup = lookupIn(stack, variables);
  for (const logicalId of creationOrder(template, (name) => variables.has(name))) {
    const declared = template.resources.get(logicalId) ?? {};
    const type = String(declared.Type);
    const retain = declared.DeletionPolicy === "Retain";
    const properties = resolvedProperties(stack, declared, lookup);
    const current = stack.resources.get(logicalId);
    if (current) current.retain = retain;
    if (current && stack.operation.skip?.includes(logicalId)) current.properties = properties;
    if (
      current &&
      canonical(current.properties) === canonical(properties) &&
      !current.status.endsWith("FAILED")
    )
      continue;
    if (current && stack.operation.skip?.includes(logicalId)) {
      current.status = "UPDATE_COMPLETE";
      continue;
    }
    const verb = current ? "UPDATE" : "CREATE";
    const wanted = { logicalId, type, properties, retain, status: `${verb}_IN_PROGRESS` };
    if (!attempt(stack, { logicalId, type }, verb, () => applyResource(context, wanted))) {
      return `The following resource(s) failed to ${verb.toLowerCase()}: [${logicalId}].`;
    }
  }
  const outputs = Object.entries(template.outputs);
  stack.outputs = Object.fromEntries(
    outputs.map(([key, output]) => [key, String(resolve(fieldAt(output, "Value"), lookup))]),
  );
  return undefined;
}

/** Creates and updates what the template declares. It deletes nothing. */
export function converge(context: StackContext): string | undefined {
  try {
    return applyTemplate(context);
  } catch (error) {
    if (error instanceof ApiError) return error.message;
    throw error;
  }
}

export function validateEarly({ world, stack }: StackContext): string | undefined {
  if (!world.settings.earlyValidation || !stack.operation.validate) return undefined;
  for (const [logicalId, declared] of parseTemplate(stack.body).resources) {
    const name = fieldAt(declared, "Properties.RoleName");
    if (typeof name !== "string" || !findRole(world, name)) continue;
    if (stack.resources.get(logicalId)?.physicalId === name) continue;
    const type = String(declared.Type);
    recordEvent(stack, { logicalId, type, validation: true }, "FAILED", alreadyExists(type, name).message);
    return "The following hook(s)/validation failed: [AWS::EarlyValidation::ResourceExistenceCheck]. To troubleshoot Early Validation errors, use the DescribeEvents API for detailed failure information.";
  }
  return undefined;
}

/** Deletes resources, newest first. */
export function removeResources(context: StackContext, resources: StackResource[]): string | undefined {
  const { world, stack } = context;
  const failed: string[] = [];
  for (const resource of resources.toReversed()) {
    const { logicalId, physicalId, type, properties } = resource;
    const isCurrent = stack.resources.get(logicalId) === resource;
    const remove = () => providerOf(type).remove(context, physicalId, propertiesOf(properties));
    if (isCurrent && (resource.retain || stack.operation.skip?.includes(logicalId))) {
      recordEvent(stack, resource, "DELETE_SKIPPED");
    } else if (!attempt(stack, resource, "DELETE", remove)) {
      failed.push(logicalId);
      continue;
    }
    if (isCurrent) stack.resources.delete(logicalId);
    world.state.stackOwners.delete(physicalId);
  }
  return failed.length > 0
    ? `The following resource(s) failed to delete: [${failed.join(", ")}].`
    : undefined;
}
