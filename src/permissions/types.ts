import type { IamPolicy } from "../kinds/common/statement.ts";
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

export type PoliciesByCommand = Partial<Record<CommandName, IamPolicy[]>>;

/** The IAM side of all the clusters of one account. Each policy fits a managed policy. */
export interface AccountPermissions extends PoliciesByCommand {
  /** `*` if nothing says which. */
  account: string;
  partition: string;
  clusters: { name: string; region: string }[];
  /** For the role of `--cfn-role-arn`. */
  cloudFormationRole?: PoliciesByCommand;
  notes: string[];
}
