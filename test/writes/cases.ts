import * as cfn from "@aws-sdk/client-cloudformation";
import * as eks from "@aws-sdk/client-eks";
import * as iam from "@aws-sdk/client-iam";
import { expect } from "vitest";
import type { EntryWrite } from "../../src/kinds/access-entry/live.ts";
import type { AddonWrite } from "../../src/kinds/addon/live.ts";
import type { AssociationWrite } from "../../src/kinds/association/live.ts";
import type { ModeWrite } from "../../src/kinds/auth-mode/live.ts";
import type { IamWrite } from "../../src/kinds/iam/ops.ts";
import type { ProviderWrite } from "../../src/kinds/oidc-provider/live.ts";
import type { StackWrite } from "../../src/kinds/stack/live.ts";
import { roleArn, S3_READ } from "../support/config.ts";

export interface Case<Fields = object> {
  write: Fields;
  command: new (input: never) => object;
  /** The whole input of the call. */
  sends: object;
  /** It removes something, so "not found" means that it is done. */
  removes?: true;
}

/** A new write does not compile until it has a case. One that only waits sends nothing. */
type Cases<Writes extends { op: string }> = {
  [Op in Exclude<Writes, { waits: true }>["op"]]: Case<Omit<Writes & { op: Op }, "op">>;
};

const clusterName = "prod";
const token = expect.stringMatching(/^[\da-f-]{36}$/);
const once = { clientRequestToken: token };
const tags = { team: "shop" };
const Tags = [{ Key: "team", Value: "shop" }];
const arn = "arn:of:the:object";
const principalArn = roleArn("dev");
const entry = { clusterName, principalArn };
const policyArn = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy";
const settings = { roleArn: roleArn("api"), disableSessionTags: true, sessionPolicy: "{}" };
const sentSettings = { roleArn: roleArn("api"), disableSessionTags: true, policy: "{}" };

export const EKS_CASES: Cases<EntryWrite | AssociationWrite | AddonWrite | ModeWrite> = {
  CreateEntry: {
    write: { principalArn, type: "STANDARD", groups: [], tags },
    command: eks.CreateAccessEntryCommand,
    sends: { ...entry, type: "STANDARD", tags, ...once },
  },
  UpdateEntry: {
    write: { principalArn, username: "dev", groups: [] },
    command: eks.UpdateAccessEntryCommand,
    sends: { ...entry, username: "dev", kubernetesGroups: [], ...once },
  },
  TagEntry: {
    write: { principalArn, arn, tags },
    command: eks.TagResourceCommand,
    sends: { resourceArn: arn, tags },
  },
  UntagEntry: {
    write: { principalArn, arn, keys: ["team"] },
    command: eks.UntagResourceCommand,
    sends: { resourceArn: arn, tagKeys: ["team"] },
  },
  DeleteEntry: {
    write: { principalArn },
    command: eks.DeleteAccessEntryCommand,
    sends: entry,
    removes: true,
  },
  AssociatePolicy: {
    write: { principalArn, policy: { policyArn, namespaces: ["shop"] } },
    command: eks.AssociateAccessPolicyCommand,
    sends: { ...entry, policyArn, accessScope: { type: "namespace", namespaces: ["shop"] } },
  },
  DisassociatePolicy: {
    write: { principalArn, policyArn },
    command: eks.DisassociateAccessPolicyCommand,
    sends: { ...entry, policyArn },
    removes: true,
  },
  CreateAssociation: {
    write: { key: "shop/api", settings, tags },
    command: eks.CreatePodIdentityAssociationCommand,
    sends: { clusterName, namespace: "shop", serviceAccount: "api", ...sentSettings, tags, ...once },
  },
  UpdateAssociation: {
    write: { key: "shop/api", id: "a-1", settings },
    command: eks.UpdatePodIdentityAssociationCommand,
    sends: { clusterName, associationId: "a-1", ...sentSettings, ...once },
  },
  TagAssociation: {
    write: { key: "shop/api", arn, tags },
    command: eks.TagResourceCommand,
    sends: { resourceArn: arn, tags },
  },
  DeleteAssociation: {
    write: { key: "shop/api", id: "a-1" },
    command: eks.DeletePodIdentityAssociationCommand,
    sends: { clusterName, associationId: "a-1" },
    removes: true,
  },
  CreateAddon: {
    write: { addon: "agent", tags: {} },
    command: eks.CreateAddonCommand,
    sends: { clusterName, addonName: "agent", ...once },
  },
  UpdateAddon: {
    write: {
      addon: "vpc-cni",
      associations: [{ key: "kube-system/aws-node", roleArn: roleArn("cni") }],
    },
    command: eks.UpdateAddonCommand,
    sends: {
      clusterName,
      addonName: "vpc-cni",
      podIdentityAssociations: [{ serviceAccount: "aws-node", roleArn: roleArn("cni") }],
      resolveConflicts: "PRESERVE",
      ...once,
    },
  },
  SetAuthenticationMode: {
    write: { mode: "API" },
    command: eks.UpdateClusterConfigCommand,
    sends: { name: clusterName, accessConfig: { authenticationMode: "API" }, ...once },
  },
};

const role = "api";
const RoleName = role;
const trust = [
  { Effect: "Allow", Principal: { Service: "pods.eks.amazonaws.com" }, Action: "sts:AssumeRole" },
];
const document = { Version: "2012-10-17", Statement: trust };
const documentText = JSON.stringify(document);

export const IAM_CASES: Cases<IamWrite | ProviderWrite> = {
  CreateRole: {
    write: { role, trust, boundary: S3_READ, tags },
    command: iam.CreateRoleCommand,
    sends: { RoleName, AssumeRolePolicyDocument: documentText, PermissionsBoundary: S3_READ, Tags },
  },
  DeleteRole: { write: { role }, command: iam.DeleteRoleCommand, sends: { RoleName }, removes: true },
  SetTrust: {
    write: { role, trust },
    command: iam.UpdateAssumeRolePolicyCommand,
    sends: { RoleName, PolicyDocument: documentText },
  },
  AttachPolicy: {
    write: { role, arn },
    command: iam.AttachRolePolicyCommand,
    sends: { RoleName, PolicyArn: arn },
  },
  DetachPolicy: {
    write: { role, arn },
    command: iam.DetachRolePolicyCommand,
    sends: { RoleName, PolicyArn: arn },
    removes: true,
  },
  PutInlinePolicy: {
    write: { role, name: "own", document },
    command: iam.PutRolePolicyCommand,
    sends: { RoleName, PolicyName: "own", PolicyDocument: documentText },
  },
  DeleteInlinePolicy: {
    write: { role, name: "own" },
    command: iam.DeleteRolePolicyCommand,
    sends: { RoleName, PolicyName: "own" },
    removes: true,
  },
  SetBoundary: {
    write: { role, arn },
    command: iam.PutRolePermissionsBoundaryCommand,
    sends: { RoleName, PermissionsBoundary: arn },
  },
  RemoveBoundary: { write: { role }, command: iam.DeleteRolePermissionsBoundaryCommand, sends: { RoleName } },
  TagRole: { write: { role, tags }, command: iam.TagRoleCommand, sends: { RoleName, Tags } },
  UntagRole: {
    write: { role, keys: ["team"] },
    command: iam.UntagRoleCommand,
    sends: { RoleName, TagKeys: ["team"] },
  },
  CreateProvider: {
    write: { url: "https://issuer.example", audience: "sts", tags },
    command: iam.CreateOpenIDConnectProviderCommand,
    sends: { Url: "https://issuer.example", ClientIDList: ["sts"], Tags },
  },
  AddAudience: {
    write: { arn, audience: "sts" },
    command: iam.AddClientIDToOpenIDConnectProviderCommand,
    sends: { OpenIDConnectProviderArn: arn, ClientID: "sts" },
  },
  TagProvider: {
    write: { arn, tags },
    command: iam.TagOpenIDConnectProviderCommand,
    sends: { OpenIDConnectProviderArn: arn, Tags },
  },
};

const stack = { stack: "roles", id: "stack-1" };
const byId = { StackName: "stack-1", ClientRequestToken: token };
const named = { Resources: { Role1: { Properties: { RoleName } } } };

export const STACK_CASES: Cases<StackWrite> = {
  CreateStack: {
    write: { stack: "roles", template: {}, tags },
    command: cfn.CreateStackCommand,
    sends: {
      StackName: "roles",
      TemplateBody: "{}",
      Capabilities: ["CAPABILITY_IAM"],
      EnableTerminationProtection: true,
      Tags,
      ClientRequestToken: token,
    },
  },
  UpdateStack: {
    write: { ...stack, template: named, tags },
    command: cfn.UpdateStackCommand,
    sends: { ...byId, TemplateBody: JSON.stringify(named), Capabilities: ["CAPABILITY_NAMED_IAM"], Tags },
  },
  DeleteStack: { write: stack, command: cfn.DeleteStackCommand, sends: byId },
  RollBackStack: { write: stack, command: cfn.RollbackStackCommand, sends: byId },
  ContinueRollback: { write: stack, command: cfn.ContinueUpdateRollbackCommand, sends: byId },
};
