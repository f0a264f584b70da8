import type { Params } from "../core/params.ts";
import type { Role } from "../core/state.ts";
import { randomText } from "../core/values.ts";
import * as roles from "../iam/roles.ts";
import { alreadyExists, authorize, differs, type Provider, type StackContext } from "./provider.ts";

function documentText(properties: Params, name: string): string {
  const value = properties.raw[name];
  if (typeof value === "string") return value;
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value ?? null).replace(/[\u0100-\uffff]/g, escaped);
}

function generateName({ world, stack }: StackContext, logicalId: string): string {
  const suffix = `-${logicalId.slice(0, 25)}-${randomText(12)}`;
  const name = stack.name.slice(0, 64 - suffix.length) + suffix;
  world.state.aliases.set(name, `${stack.name}-${logicalId}-RANDOM`);
  return name;
}

function inlinePolicies(policies: Params[] = []): Map<string, string> {
  return new Map(
    policies.map((policy) => [policy.text("PolicyName"), documentText(policy, "PolicyDocument")]),
  );
}

function updateInline(
  context: StackContext,
  role: Role,
  before: Map<string, string>,
  after: Map<string, string>,
): void {
  for (const [name, text] of after) {
    if (before.get(name) === text || role.inline.get(name) === text) continue;
    authorize(context, "iam:PutRolePolicy");
    roles.putInlinePolicy(role, name, text);
  }
  for (const name of before.keys()) {
    if (after.has(name) || !role.inline.has(name)) continue;
    authorize(context, "iam:DeleteRolePolicy");
    role.inline.delete(name);
  }
}

function updateAttached(
  context: StackContext,
  role: Role,
  before: string[] = [],
  after: string[] = [],
): void {
  for (const arn of before) {
    if (after.includes(arn) || !role.attached.includes(arn)) continue;
    authorize(context, "iam:DetachRolePolicy");
    roles.detachPolicy(role, arn);
  }
  for (const arn of after) {
    if (before.includes(arn) || role.attached.includes(arn)) continue;
    authorize(context, "iam:AttachRolePolicy");
    roles.attachPolicy(context.world, role, arn);
  }
}

function updateTags(context: StackContext, role: Role, before: Params, after: Params): void {
  const tags = after.pairs("Tags") ?? {};
  const dropped = Object.keys(before.pairs("Tags") ?? {}).filter((key) => !Object.hasOwn(tags, key));
  if (dropped.length > 0) authorize(context, "iam:UntagRole");
  roles.untagRole(role, dropped);
  if (Object.keys(tags).length > 0) authorize(context, "iam:TagRole");
  roles.tagRole(role, tags);
}

export const ROLE_PROVIDER: Provider = {
  taggable: true,
  replacedBy: ["RoleName", "Path"],
  create(context, logicalId, wanted) {
    const name = wanted.optionalText("RoleName") ?? generateName(context, logicalId);
    if (roles.findRole(context.world, name)) throw alreadyExists("AWS::IAM::Role", name);
    authorize(context, "iam:CreateRole");
    const role = roles.createRole(context.world, {
      name,
      path: wanted.optionalText("Path"),
      trust: documentText(wanted, "AssumeRolePolicyDocument"),
      boundary: wanted.optionalText("PermissionsBoundary"),
    });
    const { AssumeRolePolicyDocument, PermissionsBoundary } = wanted.raw;
    return { physicalId: name, arn: role.arn, properties: { AssumeRolePolicyDocument, PermissionsBoundary } };
  },
  update(context, name, before, after) {
    const { world } = context;
    authorize(context, "iam:GetRole");
    const role = roles.editRole(world, name);
    const trust = documentText(after, "AssumeRolePolicyDocument");
    if (differs(before, after, "AssumeRolePolicyDocument") && role.trust !== trust) {
      authorize(context, "iam:UpdateAssumeRolePolicy");
      roles.setTrust(world, role, trust);
    }
    const boundary = after.optionalText("PermissionsBoundary");
    if (differs(before, after, "PermissionsBoundary") && role.boundary !== boundary) {
      authorize(context, boundary ? "iam:PutRolePermissionsBoundary" : "iam:DeleteRolePermissionsBoundary");
      roles.setBoundary(world, role, boundary);
    }
    if (differs(before, after, "Description", "MaxSessionDuration")) {
      authorize(context, "iam:UpdateRole");
      role.description = after.optionalText("Description");
      role.maxSessionDuration = after.integer("MaxSessionDuration", 3600, 43_200) ?? 3600;
    }
    updateAttached(context, role, before.texts("ManagedPolicyArns"), after.texts("ManagedPolicyArns"));
    updateInline(
      context,
      role,
      inlinePolicies(before.children("Policies")),
      inlinePolicies(after.children("Policies")),
    );
    if (differs(before, after, "Tags")) updateTags(context, role, before, after);
  },
  remove(context, name, properties) {
    const role = roles.findRole(context.world, name);
    if (!role) return;
    const onlyOwn = context.world.settings.outsidePoliciesBlockDelete;
    updateAttached(context, role, onlyOwn ? properties.texts("ManagedPolicyArns") : role.attached);
    updateInline(
      context,
      role,
      onlyOwn ? inlinePolicies(properties.children("Policies")) : role.inline,
      new Map(),
    );
    authorize(context, "iam:DeleteRole");
    roles.deleteRole(context.world, role);
  },
};

function removePolicy(context: StackContext, roleNames: string[], policy: Params): void {
  for (const name of roleNames) {
    const role = roles.findRole(context.world, name);
    if (role) updateInline(context, role, inlinePolicies([policy]), new Map());
  }
}

export const POLICY_PROVIDER: Provider = {
  taggable: false,
  replacedBy: [],
  create: (context, logicalId) => ({ physicalId: generateName(context, logicalId), properties: {} }),
  update(context, _physicalId, before, after) {
    const had = before.texts("Roles") ?? [];
    const wanted = after.texts("Roles") ?? [];
    for (const name of wanted) {
      const previous = inlinePolicies(had.includes(name) ? [before] : []);
      updateInline(context, roles.editRole(context.world, name), previous, inlinePolicies([after]));
    }
    const dropped = had.filter((name) => !wanted.includes(name));
    removePolicy(context, dropped, before);
  },
  remove: (context, _physicalId, properties) =>
    removePolicy(context, properties.texts("Roles") ?? [], properties),
};
