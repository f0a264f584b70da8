import type { Document } from "../core/state.ts";

/* Policy documents and templates that scenes commonly need. */

export function policyDocument(...statements: Document[]): Document {
  return { Version: "2012-10-17", Statement: statements };
}

export function allowActions(...actions: string[]): Document {
  return policyDocument({ Effect: "Allow", Action: actions, Resource: "*" });
}

export function serviceTrust(service: string, actions: string[] = ["sts:AssumeRole"]): Document {
  return { Effect: "Allow", Principal: { Service: service }, Action: actions };
}

/** The trust statement that pod identity needs. */
export function podTrust(): Document {
  return serviceTrust("pods.eks.amazonaws.com", ["sts:AssumeRole", "sts:TagSession"]);
}

/** An IRSA trust statement for `<namespace>/<name>`, which may hold wildcards, or else for every ServiceAccount. */
export function webIdentityTrust(providerArn: string, workload?: string): Document {
  const issuer = providerArn.slice(providerArn.indexOf("/") + 1);
  const audience = { [`${issuer}:aud`]: "sts.amazonaws.com" };
  const subject = workload
    ? { [`${issuer}:sub`]: `system:serviceaccount:${workload.replace("/", ":")}` }
    : {};
  const wide = workload?.includes("*");
  return {
    Effect: "Allow",
    Principal: { Federated: providerArn },
    Action: ["sts:AssumeRoleWithWebIdentity"],
    Condition: wide
      ? { StringEquals: audience, StringLike: subject }
      : { StringEquals: { ...audience, ...subject } },
  };
}

export interface RoleTemplateSpec {
  policyArns?: string[];
  policy?: Document;
  roleName?: string;
  boundary?: string;
}

/** A role template in eksctl's form. */
export function roleTemplate(description: string, trust: Document, spec: RoleTemplateSpec): Document {
  const role = {
    AssumeRolePolicyDocument: policyDocument(trust),
    ManagedPolicyArns: spec.policyArns,
    RoleName: spec.roleName,
    PermissionsBoundary: spec.boundary,
  };
  const policy = {
    PolicyName: { "Fn::Sub": "${AWS::StackName}-Policy1" },
    Roles: [{ Ref: "Role1" }],
    PolicyDocument: spec.policy,
  };
  return {
    AWSTemplateFormatVersion: "2010-09-09",
    Description: `${description} [created and managed by eksctl]`,
    Resources: {
      Role1: { Type: "AWS::IAM::Role", Properties: role },
      Policy1: spec.policy && { Type: "AWS::IAM::Policy", Properties: policy },
    },
    Outputs: { Role1: { Value: { "Fn::GetAtt": "Role1.Arn" } } },
  };
}
