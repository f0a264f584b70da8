import {
  accessReads,
  coreRule,
  dealsWith,
  type KindRights,
  manages,
  NO_RIGHTS,
  onAwsAuth,
  type PermissionsRun,
  type Rights,
} from "../common/rights.ts";
import { when } from "../common/statement.ts";

export const WRITE_AWS_AUTH: Rights = {
  rules: [onAwsAuth("update"), { namespace: "kube-system", ...coreRule(["create"], "configmaps") }],
};

export function awsAuthPermissions(run: PermissionsRun): KindRights {
  const { mappings } = run.config;
  if (!dealsWith(run, "aws-auth", manages(run, mappings))) {
    return { ...NO_RIGHTS, read: when(mappings !== undefined, { rules: [onAwsAuth("get")] }) };
  }
  return { read: [accessReads(run)], apply: [WRITE_AWS_AUTH], delete: [{ rules: [onAwsAuth("update")] }] };
}
