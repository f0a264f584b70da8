import { dictionary, isJsonObject, type Json, type JsonObject, stableJson } from "../../model/json.ts";
import { asList, policyOf, statementsOf, textList } from "../../iam/canonical.ts";
import { resolveIntrinsics } from "../../iam/intrinsics.ts";
import type { LiveCluster } from "../cluster/live.ts";
import { pseudoParameters, type RoleGrants } from "./content.ts";
import { inlinePolicyName } from "./names.ts";
import type { RoleIdentity } from "./spec.ts";

const ROLE_ID = "Role1";

/** In the `Metadata` of a policy whose name had to be shortened: the name that the file gives it. */
const SHORT_NAME = "idrecon/name";

/** The role in a stack's template. */
export interface TemplateRole {
  template: JsonObject;
  grants: RoleGrants;
  trust: JsonObject[];
  roleName?: string;
}

export function emptyTemplate({ purpose, key, addon }: RoleIdentity): JsonObject {
  let subject = "pod identity association";
  if (purpose === "irsa") subject = `serviceaccount "${key}"`;
  if (purpose === "addon-irsa") subject = `"${addon}"`;
  return {
    AWSTemplateFormatVersion: "2010-09-09",
    Description: `IAM role for ${subject} [created and managed by eksctl]`,
    Resources: { [ROLE_ID]: { Type: "AWS::IAM::Role", Properties: {} } },
    Outputs: { [ROLE_ID]: { Value: { "Fn::GetAtt": `${ROLE_ID}.Arn` } } },
  };
}

/** Undefined if the template does not hold a role in the way eksctl's do. */
export function readTemplate(
  template: JsonObject | undefined,
  cluster: LiveCluster,
  stackName: string,
): TemplateRole | undefined {
  const resources = child(template, "Resources");
  if (!template || child(resources, ROLE_ID).Type !== "AWS::IAM::Role") return undefined;
  const resolve = (value: Json | undefined): Json =>
    resolveIntrinsics(value ?? null, pseudoParameters(cluster, stackName));
  const role = roleProperties(template);

  const inline: RoleGrants["inline"] = dictionary();
  for (const resource of Object.values(resources)) {
    const name = ownPolicyName(resource, stackName, resolve);
    if (name) inline[name] = child(child(resource, "Properties"), "PolicyDocument");
  }
  return {
    template,
    grants: { managed: asList(role.ManagedPolicyArns), inline, boundary: role.PermissionsBoundary },
    trust: statementsOf(resolve(role.AssumeRolePolicyDocument)),
    roleName: textList(resolve(role.RoleName))[0],
  };
}

/** The template with its trust replaced and all else as it was. */
export function withTrust(template: JsonObject, trust: JsonObject[]): JsonObject {
  const edited = structuredClone(template);
  roleProperties(edited).AssumeRolePolicyDocument = policyOf(trust);
  return edited;
}

/** The role, and the resources that are its inline policies. */
function partsOfRole(template: JsonObject): JsonObject[] {
  return Object.entries(child(template, "Resources")).flatMap(([id, resource]) =>
    isJsonObject(resource) && (id === ROLE_ID || resource.Type === "AWS::IAM::Policy") ? [resource] : [],
  );
}

/** Whether the role would outlive its stack, whole. */
export function retainsRole(template: JsonObject): boolean {
  return partsOfRole(template).every(({ DeletionPolicy }) => DeletionPolicy === "Retain");
}

export function withRoleRetained(template: JsonObject): JsonObject {
  const edited = structuredClone(template);
  for (const resource of partsOfRole(edited)) resource.DeletionPolicy = "Retain";
  return edited;
}

/** The template with the role as given. Resources and properties that others put there stay. */
export function writeTemplate(role: TemplateRole, cluster: LiveCluster, stackName: string): JsonObject {
  const template = withTrust(role.template, role.trust);
  const resolve = (value: Json | undefined): Json =>
    resolveIntrinsics(value ?? null, pseudoParameters(cluster, stackName));
  const { managed, inline, boundary } = role.grants;
  const properties = roleProperties(template);
  const distinct = managed.filter(
    (arn, index) => managed.findIndex((other) => resolve(other) === resolve(arn)) === index,
  );
  setOrDelete(properties, "RoleName", role.roleName);
  setOrDelete(properties, "ManagedPolicyArns", distinct.length > 0 ? distinct : undefined);
  setOrDelete(properties, "PermissionsBoundary", boundary);

  const resources = child(template, "Resources");
  const idsByName = new Map<string, string>();
  for (const [id, resource] of Object.entries(resources)) {
    const name = ownPolicyName(resource, stackName, resolve);
    if (name) idsByName.set(name, id);
    if (name && !Object.hasOwn(inline, name)) delete resources[id];
  }
  for (const [name, document] of Object.entries(inline)) {
    let id = idsByName.get(name) ?? name.replace(/[^A-Za-z0-9]/g, "");
    while (!idsByName.has(name) && Object.hasOwn(resources, id)) id += "Policy";
    const inIam = inlinePolicyName(stackName, name);
    const fits = inIam === `${stackName}-${name}`;
    const PolicyName = fits ? { "Fn::Sub": `\${AWS::StackName}-${name.replaceAll("${", "${!")}` } : inIam;
    resources[id] = {
      Type: "AWS::IAM::Policy",
      ...(fits ? {} : { Metadata: { [SHORT_NAME]: name } }),
      Properties: { PolicyName, Roles: [{ Ref: ROLE_ID }], PolicyDocument: document },
    };
  }
  return template;
}

/** The short name of a resource that is an inline policy of the role, named as eksctl names them. */
function ownPolicyName(
  resource: Json,
  stackName: string,
  resolve: (value: Json | undefined) => Json,
): string | undefined {
  if (!isJsonObject(resource) || resource.Type !== "AWS::IAM::Policy") return undefined;
  const properties = child(resource, "Properties");
  const name = resolve(properties.PolicyName);
  if (stableJson(properties.Roles) !== stableJson([{ Ref: ROLE_ID }]) || typeof name !== "string")
    return undefined;
  const recorded = child(resource, "Metadata")[SHORT_NAME];
  if (typeof recorded === "string" && inlinePolicyName(stackName, recorded) === name) return recorded;
  return name.startsWith(`${stackName}-`) ? name.slice(stackName.length + 1) : undefined;
}

function roleProperties(template: JsonObject): JsonObject {
  return child(child(child(template, "Resources"), ROLE_ID), "Properties");
}

function child(parent: Json | undefined, key: string): JsonObject {
  const value = isJsonObject(parent) ? parent[key] : undefined;
  return isJsonObject(value) ? value : {};
}

function setOrDelete(target: JsonObject, key: string, value: Json | undefined): void {
  if (value === undefined) delete target[key];
  else target[key] = value;
}
