import { matchesGlob } from "../../src/model/glob.ts";
import type { RbacObject } from "../../src/permissions/rbac.ts";
import type { IamPolicy } from "../../src/kinds/common/statement.ts";
import type { Permissions } from "../../src/permissions/types.ts";
import type { Call } from "../../src/sandbox/index.ts";
import { ACCOUNT, type Bed, type Run } from "../support/index.ts";

/* Authorises logged calls as IAM and RBAC would, from the calls' own parameters. */

type Tags = Record<string, string>;

interface Request {
  action: string;
  resource: string;
  context?: Tags;
}

interface KnownRole {
  arn: string;
  tags: Tags;
}

/** Roles by name, as they were at some moment of a run. */
type Roles = Map<string, KnownRole>;

function rolesNow(bed: Bed): Roles {
  const roles = [...bed.scene.state.roles.values()];
  return new Map(roles.map(({ name, arn, tags }) => [name, { arn, tags: { ...tags } }]));
}

export function allows(policy: IamPolicy, { action, resource, context = {} }: Request): boolean {
  return policy.Statement.some(
    ({ Action, Resource, Condition }) =>
      Action.includes(action) &&
      Resource.some((pattern) => matchesGlob(pattern, resource)) &&
      Object.entries(Condition?.StringEquals ?? {}).every(([key, values]) =>
        [values].flat().includes(context[key] ?? ""),
      ),
  );
}

const text = (value: unknown): string => (typeof value === "string" ? value : "");

function onRole(action: string, name: string, roles: Roles): Request {
  const { arn = `arn:aws:iam::${ACCOUNT}:role/${name}`, tags = {} } = roles.get(name) ?? {};
  return { action, resource: arn, context: tagContext(action === "iam:CreateRole" ? {} : tags) };
}

function tagContext(tags: Tags): Tags {
  return Object.fromEntries(Object.entries(tags).map(([key, value]) => [`aws:ResourceTag/${key}`, value]));
}

function eksResource({ operation, params, region }: Call): string {
  const arn = (type: string, ...rest: unknown[]): string =>
    `arn:aws:eks:${region}:${ACCOUNT}:${[type, params.clusterName ?? params.name, ...rest].map(text).join("/")}`;
  if (/^(ListAccessPolicies|DescribeAddonVersions|DescribeAddonConfiguration)$/.test(operation)) return "*";
  if (params.resourceArn) return text(params.resourceArn);
  if (operation.startsWith("Create")) return arn("cluster");
  if (params.associationId) return arn("podidentityassociation", params.associationId);
  if (params.principalArn) return arn("access-entry", "role", ACCOUNT, "name", "id");
  if (params.addonName) return arn("addon", params.addonName, "id");
  if (params.nodegroupName) return arn("nodegroup", params.nodegroupName, "id");
  if (params.fargateProfileName) return arn("fargateprofile", params.fargateProfileName, "id");
  return arn("cluster");
}

function stackResource({ params, region }: Call): string {
  const stack = text(params.StackName);
  if (!stack) return "*";
  return stack.startsWith("arn:") ? stack : `arn:aws:cloudformation:${region}:${ACCOUNT}:stack/${stack}/id`;
}

function iamResource({ params }: Call): string {
  if (params.UserName) return `arn:aws:iam::${ACCOUNT}:user/${text(params.UserName)}`;
  if (params.Url) return `arn:aws:iam::${ACCOUNT}:oidc-provider/${text(params.Url).replace("https://", "")}`;
  return text(params.OpenIDConnectProviderArn ?? params.PolicyArn) || "*";
}

function passedRoles({ params, service, alsoNeeds }: Call): Request[] {
  if (!alsoNeeds.includes("iam:PassRole")) return [];
  const ofAddon = (params.podIdentityAssociations ?? []) as { roleArn: string }[];
  const passed: [unknown, string][] = [
    [params.roleArn, "pods.eks"],
    ...ofAddon.map(({ roleArn }): [string, string] => [roleArn, "pods.eks"]),
    [params.serviceAccountRoleArn ?? params.principalArn ?? params.RoleARN, service],
  ];
  return passed.flatMap(([arn, to]) => {
    const context = { "iam:PassedToService": `${to}.amazonaws.com` };
    return text(arn) ? [{ action: "iam:PassRole", resource: text(arn), context }] : [];
  });
}

function requestsOf(call: Call, roles: Roles, entryTags: Tags = {}): Request[] {
  const { action, service, params, operation } = call;
  const resourceOf = { eks: eksResource, cloudformation: stackResource }[service as string] ?? iamResource;
  const own = params.RoleName
    ? onRole(action, text(params.RoleName), roles)
    : { action, resource: resourceOf(call), context: tagContext(entryTags) };
  // Creating with tags takes the right to tag.
  const tagging = service === "eks" ? "eks:TagResource" : action.replace("Create", "Tag");
  const tags = operation.startsWith("Create") && service !== "cloudformation" && (params.tags ?? params.Tags);
  const others = call.alsoNeeds.filter((other) => other !== "iam:PassRole");
  return [
    own,
    ...[...others, ...(tags ? [tagging] : [])].map((other) => ({ ...own, action: other })),
    ...passedRoles(call),
  ];
}

function rbacAllows(objects: RbacObject[], { operation, params }: Call): boolean {
  const [verb = "", resource = ""] = operation.split(" ");
  return objects
    .filter(({ metadata }) => (metadata.namespace ?? params.namespace) === params.namespace)
    .flatMap(({ rules = [] }) => rules)
    .some(
      ({ verbs, resources, resourceNames }) =>
        verbs.includes(verb) &&
        resources.includes(resource) &&
        (resourceNames?.includes(text(params.name)) ?? true),
    );
}

/** The sandbox records which actions stacks used, so each must be allowed on every role of a written stack. */
function requestsOfStacks(bed: Bed, run: Run, before: Roles, roles: Roles): Request[] {
  const written = run.writes.map(({ params }) => text(params.StackName).replace(/^arn:.*?\/([^/]+).*/, "$1"));
  const held = [...roles].filter(([, { tags }]) => written.includes(tags[STACK_OF_ROLE] ?? "none"));
  return [...bed.sandbox.stackActions].flatMap((action): Request[] => {
    if (action.startsWith("eks:")) {
      return [
        { action, resource: `arn:aws:eks:us-west-2:${ACCOUNT}:access-entry/prod/role/${ACCOUNT}/name/id` },
      ];
    }
    const affected = held.filter(([name]) => action !== "iam:CreateRole" || !before.has(name));
    if (affected.length === 0) throw new Error(`A stack used ${action} on a role that the test did not see.`);
    return affected.map(([name]) => onRole(action, name, roles));
  });
}

const STACK_OF_ROLE = "test:stack";

function rolesWithStacks(bed: Bed): Roles {
  const roles = rolesNow(bed);
  for (const stack of bed.scene.stacks()) {
    const role = roles.get(stack.resources.get("Role1")?.physicalId ?? "");
    if (role) role.tags[STACK_OF_ROLE] = stack.name;
  }
  return roles;
}

/** Starts a run, and lists whatever it then does that the permissions do not allow. */
export async function judge(
  bed: Bed,
  permissions: Permissions,
  start: () => Promise<Run>,
): Promise<{ run: Run; refused: string[] }> {
  const before = rolesWithStacks(bed);
  bed.sandbox.stackActions.clear();
  const run = await start();
  const roles = new Map([...rolesWithStacks(bed), ...before]);
  const toAws = run.calls.filter(({ service }) => service !== "kubernetes" && service !== "sts");
  const requests = [
    ...toAws.flatMap((call) => requestsOf(call, roles, bed.prod.entry(text(call.params.principalArn))?.tags)),
    ...requestsOfStacks(bed, run, before, roles),
  ];
  const refused = [
    ...requests
      .filter((request) => !allows(permissions.iam, request))
      .map(({ action, resource }) => `${action} on ${resource}`),
    ...run.calls
      .filter((call) => call.service === "kubernetes" && !rbacAllows(permissions.kubernetes, call))
      .map(({ operation, params }) => `${operation} ${text(params.namespace)}/${text(params.name)}`),
  ];
  return { run, refused: [...new Set(refused)] };
}
