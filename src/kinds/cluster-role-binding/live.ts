import { defineFact, type Fact } from "../../model/snapshot.ts";

/** A ClusterRoleBinding, reduced to the subjects that IAM principals can be. */
export interface LiveBinding {
  name: string;
  clusterRole: string;
  groups: string[];
  users: string[];
}

export const clusterRoleBindingsFact: Fact<LiveBinding[]> = defineFact("ClusterRoleBindings");
