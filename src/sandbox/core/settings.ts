/** How the sandbox behaves. Every setting may be changed while it runs. */
export interface Settings {
  /** How long a stack operation takes. Its resources change halfway through. */
  stackMs: number;
  /** How long a cluster update or an add-on operation takes. */
  updateMs: number;
  /** The most items on one page, whatever the caller asks for. */
  pageSize: number;
  /** How long a Kubernetes token lasts from its `X-Amz-Date`. */
  tokenLifetimeMs: number;
  /** How far the time in answers is ahead of this machine's. */
  clockAheadMs: number;
  /** How long EKS reads show an association or entry as it was before a create or update. */
  eksReadLagMs: number;
  /** How long EKS takes to see a new role or trust policy. */
  iamPropagationMs: number;
  /** How long IAM's own reads show a role as it was before it was made or changed. */
  iamReadLagMs: number;
  /** How long DescribeStacks and ListStacks show a stack as it was before an operation. */
  stackReadLagMs: number;
  /** How many of the IAM calls that stacks make next are throttled. It counts down. */
  stackThrottles: number;
  /** The quota of managed policies on one role, which AWS raises on request. */
  policiesPerRole: number;
  /** The quota of characters in a trust policy, which AWS raises on request. */
  trustPolicySize: number;
  /** The region has Fargate. */
  fargate: boolean;
  /** A role name that is taken fails the stack before any resource is made. */
  earlyValidation: boolean;
  /** A stack cannot delete a role that has policies from outside the stack. */
  outsidePoliciesBlockDelete: boolean;

  // AWS does not document the rest, so each can be answered both ways.

  /** A replayed EKS token answers with its first object even after that was deleted. */
  replayReturnsDeleted: boolean;
  /** An EKS token reused with other parameters gives the first answer instead of an error. */
  replayIgnoresParameters: boolean;
  /** `policy: ""` clears an association's session policy instead of being ignored. */
  emptyPolicyClears: boolean;
  /** An association update keeps `policy` and `disableSessionTags` when it omits them. */
  omittedFieldsKept: boolean;
  /** An association update that changes nothing is an error. */
  noOpUpdateFails: boolean;
  /** Node entries other than EC2_LINUX get groups besides `system:nodes`. */
  extraNodeGroups: boolean;
  /** Leaving CONFIG_MAP makes entries for existing node groups and Fargate profiles. */
  modeSwitchCreatesEntries: boolean;
  /** An identical CreateStack or UpdateStack with the same token answers 200 instead of an error. */
  stackReplaySucceeds: boolean;
  /** A stack lists the ids of its last operations. */
  stacksShowOperations: boolean;
  /** GetTemplate keeps a `\u` escape, where it gives `?` for the character itself. */
  templateEscapesSurvive: boolean;
  /** UpdateAddon with associations drops the IRSA role even when it is sent again. */
  addonAssociationsDropRole: boolean;
}

export const DEFAULT_SETTINGS: Readonly<Settings> = {
  stackMs: 1000,
  updateMs: 1000,
  pageSize: 1000,
  tokenLifetimeMs: 15 * 60_000,
  clockAheadMs: 0,
  eksReadLagMs: 0,
  iamPropagationMs: 0,
  iamReadLagMs: 0,
  stackReadLagMs: 0,
  stackThrottles: 0,
  policiesPerRole: 10,
  trustPolicySize: 2048,
  fargate: true,
  earlyValidation: true,
  outsidePoliciesBlockDelete: false,
  replayReturnsDeleted: true,
  replayIgnoresParameters: false,
  emptyPolicyClears: true,
  omittedFieldsKept: true,
  noOpUpdateFails: false,
  extraNodeGroups: true,
  modeSwitchCreatesEntries: true,
  stackReplaySucceeds: false,
  stacksShowOperations: true,
  templateEscapesSurvive: true,
  addonAssociationsDropRole: false,
};
