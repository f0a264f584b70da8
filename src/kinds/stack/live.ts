import type { JsonObject, StringMap } from "../../model/json.ts";
import { defineFact, type Fact } from "../../model/snapshot.ts";

export interface LiveStack {
  id: string;
  name: string;
  status: string;
  statusReason?: string;
  tags: StringMap;
  /** The output `Role1`. */
  roleArn?: string;
  /** Changes with each update, so that a template read earlier is not taken for the present one. */
  revision: string;
  /** In milliseconds; 0 if it was never updated. */
  updatedAt: number;
  /** The ids of its latest operations, where CloudFormation gives them. */
  operations?: string[];
}

/** Keyed by name. A deleted stack is absent. */
export const stackFact: Fact<LiveStack | undefined> = defineFact("stack");

/** The stacks that carry this cluster's tag or its name prefix, as first listed. */
export const clusterStacksFact: Fact<LiveStack[]> = defineFact("cluster's stacks");

/**
 * Keyed by `templateKey`. Undefined if it cannot be parsed. It has `?` for each character that is not ASCII, so
 * a template that is to be sent again comes from `templateRoleOf`.
 */
export const templateFact: Fact<JsonObject | undefined> = defineFact("template");

/** The name of the stack that holds a resource, by the resource's name. */
export const holdingStackFact: Fact<string | undefined> = defineFact("stack that holds a resource");

/** The names of the roles that a stack has made and not deleted, by stack id. */
export const stackRolesFact: Fact<string[]> = defineFact("roles of a stack");

/** Keyed by stack id. */
export const pendingChangeSetsFact: Fact<string[]> = defineFact("pending change sets");

export function templateKey(stack: LiveStack): string {
  return `${stack.id} ${stack.revision}`;
}

export const CLUSTER_TAG = "alpha.eksctl.io/cluster-name";
export const OLD_CLUSTER_TAG = "eksctl.cluster.k8s.io/v1alpha1/cluster-name";

export function clusterOfStack(stack: LiveStack): string | undefined {
  return stack.tags[CLUSTER_TAG] ?? stack.tags[OLD_CLUSTER_TAG];
}

/** `stack` is the name and `id` the stack id: only the id still answers once a stack is deleted. */
export type StackWrite = { stack: string } & (
  | { op: "CreateStack"; template: JsonObject; tags: StringMap }
  /** `dropsTrust` holds the statements that the role loses by it. */
  | { op: "UpdateStack"; id: string; template: JsonObject; tags: StringMap; dropsTrust?: JsonObject[] }
  | { op: "DeleteStack"; id: string }
  | { op: "RollBackStack"; id: string }
  | { op: "ContinueRollback"; id: string }
  | { op: "AwaitStack"; id: string; waits: true }
);
