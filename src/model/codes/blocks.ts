export const GUARD_BLOCKS = {
  foreign: "Another controller or another idrecon owner manages the object.",
  "lock-out": "The change takes away the access of the caller, of the last cluster admin, or of live nodes.",
  "one-way":
    "The switch to `API` cannot be undone, and would leave a row, a node group or a Fargate profile without access.",
  replace: "The change deletes and recreates something that is in use.",
  revive: "Deleting an entry brings a broader aws-auth row back into force.",
};

export const FIRM_BLOCKS = {
  "addon-failed": "The pod identity agent is in `CREATE_FAILED`. Delete the add-on and run again.",
  "addon-owned": "An add-on owns the association. Declare it under that add-on.",
  "addon-unsupported":
    "The add-on's version has no pod identity, or no such ServiceAccount. Upgrade it, or give it an IRSA role.",
  "addon-version": "EKS has no such version of the pod identity agent for this cluster.",
  "ambiguous-principal": "A permission set has several roles in the account.",
  "api-mode": "In mode `API`, an aws-auth row has no effect. Declare an access entry.",
  "association-overrides": "An association gives a ServiceAccount another role than its declared IRSA role.",
  "aws-auth-immutable":
    "aws-auth has `immutable: true`, so no row can change. Replace it with a copy that lacks that field.",
  "aws-auth-unparsable":
    "A part of aws-auth cannot be parsed, so it is left alone. Repair it with `kubectl edit`.",
  "being-deleted": "A Kubernetes object is being deleted.",
  "binding-differs": "EMR's RoleBinding refers to another role. Delete it and run again.",
  "cluster-not-active": "The cluster is being deleted, or is otherwise not active. Its mode cannot change.",
  "config-map-mode":
    "Access entries need a mode other than `CONFIG_MAP`. Set `accessConfig.authenticationMode`.",
  "cross-account-role":
    "An association's role is in another account. Name a local role, and that one as `targetRoleARN`.",
  dependency:
    "The change needs another that is blocked or left out, or removes access whose replacement is not live yet. Unblock or include that one.",
  "dynamic-reference": "A template would hold `{{resolve:`, which CloudFormation fills in.",
  "entry-overrides":
    "A migrated entry gives more than the row that the file declares, and cannot follow that row. Declare the entry.",
  "migrated-role-renamed":
    "An IRSA role that has moved to pod identity would be renamed. Move the entry to `iam.podIdentityAssociations` first.",
  "missing-addon": "An add-on that needs an identity is not installed.",
  "missing-oidc-provider":
    "IRSA needs the cluster's IAM OIDC provider, and there is none. Set `iam.withOIDC: true`.",
  "missing-policy": "A managed policy, a boundary or an EKS access policy does not exist.",
  "missing-principal": "An entry's role or user, or a permission set's role, does not exist.",
  "mode-backwards": "EKS cannot go back to the mode in the file. State the live mode.",
  "namespace-terminating": "The namespace is being deleted.",
  "needs-irsa":
    "A new association would take a workload from IRSA where pod identity cannot work: on Fargate, on Windows, or on a node with no agent.",
  "needs-stack":
    "A policy that has to be written straight to IAM uses a function that only CloudFormation can work out.",
  "no-issuer": "The cluster has no OIDC issuer. Use pod identity.",
  "pods-use-irsa": "Running pods still use IRSA, so it cannot be removed yet. Restart them.",
  "policy-needs-flag":
    "An association would have a session policy and session tags. Set `disableSessionTags: true`, or clear the policy.",
  "policy-too-large": "A role's inline policies are over IAM's limit. Move some to a managed policy.",
  "trust-too-large":
    "Sharing a role would take its trust policy over IAM's limit. Have a cluster leave it, or the quota raised.",
  "role-differs": "A `roleName` exists, was made elsewhere, and lacks something that the file states.",
  "role-in-other-stack": "A `roleName` belongs to another stack. Refer to it by ARN, or choose another name.",
  "role-in-use": "A role that would be deleted still has a user.",
  "role-name-taken": "Another role has the name that this one would get.",
  "role-shared":
    "Entries or clusters that share a role differ on it. Make them agree in one run, or give one a role of its own.",
  "row-changed":
    "An aws-auth row changed while a migration ran, so it got no entry. Run the migration again.",
  "stack-not-ours":
    "A stack has the entry's name, and nothing shows that it is this entry's. Look at it, and delete it if it is a leftover.",
  "stack-stuck": "A stack is in a state from which no step is safe.",
  "stack-without-role": "A stack does not hold its role as eksctl's do.",
  "tag-refused": "IAM or EKS would refuse a tag, or the number of them.",
  "template-text-lost":
    "A stack's template has a `?` that may stand for another character. Update the stack from its source.",
  "trust-refuses-pods":
    "A role's trust policy does not admit pod identity. Let `pods.eks.amazonaws.com` call `sts:AssumeRole` and `sts:TagSession`.",
  "unjudged-trust":
    "A role admits pod identity only under a condition that cannot be judged, so IRSA is not removed. Try it from a pod, then remove IRSA yourself.",
  unreadable:
    "The object's state could not be read: a call was denied, or an endpoint is unreachable. Check the [permissions](reference/permissions.md) and the network.",
};
