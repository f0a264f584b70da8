import {
  AttachRolePolicyCommand,
  CreateRoleCommand,
  DeleteRoleCommand,
  DeleteRolePermissionsBoundaryCommand,
  DeleteRolePolicyCommand,
  DetachRolePolicyCommand,
  PutRolePermissionsBoundaryCommand,
  PutRolePolicyCommand,
  TagRoleCommand,
  UntagRoleCommand,
  UpdateAssumeRolePolicyCommand,
} from "@aws-sdk/client-iam";
import { toTagList } from "../../aws/tags.ts";
import { orAbsent } from "../../net/call-error.ts";
import { policyOf } from "../../iam/canonical.ts";
import { documentText } from "../../iam/document-text.ts";
import type { Cloud, Handlers } from "../cloud.ts";
import { roleFact, rolePoliciesFact } from "./live.ts";
import { toRole } from "./observe.ts";
import type { IamWrite } from "./ops.ts";

export function iamHandlers({ aws: { iam }, observer }: Cloud): Handlers<IamWrite> {
  const onRole = async (role: string, call: Promise<unknown>): Promise<void> => {
    await call;
    observer.forget(roleFact, role);
  };
  const onPolicies = async (role: string, call: Promise<unknown>): Promise<void> => {
    await call;
    observer.forget(rolePoliciesFact, role);
  };

  return {
    async CreateRole({ role, trust, boundary, tags }) {
      const command = new CreateRoleCommand({
        RoleName: role,
        AssumeRolePolicyDocument: documentText(policyOf(trust)),
        PermissionsBoundary: boundary,
        Tags: toTagList(tags),
      });
      const { Role: stored } = await iam.send(command);
      // IAM answers with the role as stored. Reading its policies back then shows that it is there.
      if (stored) observer.record(roleFact, role, toRole(stored));
      else observer.forget(roleFact, role);
      observer.forget(rolePoliciesFact, role);
    },
    DeleteRole: ({ role }) => onRole(role, orAbsent(iam.send(new DeleteRoleCommand({ RoleName: role })))),
    SetTrust({ role, trust }) {
      const PolicyDocument = documentText(policyOf(trust));
      return onRole(role, iam.send(new UpdateAssumeRolePolicyCommand({ RoleName: role, PolicyDocument })));
    },
    AttachPolicy({ role, arn }) {
      return onPolicies(role, iam.send(new AttachRolePolicyCommand({ RoleName: role, PolicyArn: arn })));
    },
    DetachPolicy({ role, arn }) {
      return onPolicies(
        role,
        orAbsent(iam.send(new DetachRolePolicyCommand({ RoleName: role, PolicyArn: arn }))),
      );
    },
    PutInlinePolicy({ role, name, document }) {
      const PolicyDocument = documentText(document);
      return onPolicies(
        role,
        iam.send(new PutRolePolicyCommand({ RoleName: role, PolicyName: name, PolicyDocument })),
      );
    },
    DeleteInlinePolicy({ role, name }) {
      return onPolicies(
        role,
        orAbsent(iam.send(new DeleteRolePolicyCommand({ RoleName: role, PolicyName: name }))),
      );
    },
    SetBoundary({ role, arn }) {
      return onRole(
        role,
        iam.send(new PutRolePermissionsBoundaryCommand({ RoleName: role, PermissionsBoundary: arn })),
      );
    },
    RemoveBoundary: ({ role }) =>
      onRole(role, iam.send(new DeleteRolePermissionsBoundaryCommand({ RoleName: role }))),
    TagRole: ({ role, tags }) =>
      onRole(role, iam.send(new TagRoleCommand({ RoleName: role, Tags: toTagList(tags) }))),
    UntagRole: ({ role, keys }) =>
      onRole(role, iam.send(new UntagRoleCommand({ RoleName: role, TagKeys: keys }))),
  };
}
