import type { IamPolicy } from "../kinds/shared/statement.ts";
import type { CommandName } from "./commands.ts";
import type { RbacObject } from "./rbac.ts";

/** All that one command needs. */
export interface Permissions {
  iam: IamPolicy;
  /** For the role of `--cfn-role-arn`. */
  cloudFormationRole?: IamPolicy;
  /** The Kubernetes group to which `kubernetes` grants. Absent if the command never calls Kubernetes. */
  kubernetesGroup?: string;
  kubernetes: RbacObject[];
}

export type ByCommand = Partial<Record<CommandName, Permissions>>;

export type ClusterPermissions = { name: string; region: string; notes: string[] } & ByCommand;
