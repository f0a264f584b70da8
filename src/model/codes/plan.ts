export const PLAN_FINDINGS = {
  "access-remains": "A principal that is removed still gets in another way.",
  "cannot-join":
    "The role of a node group or Fargate profile lacks the entry or row that it needs. Name the group or profile in the file.",
  "claimed-twice": "Two parts of the file give one ServiceAccount a role.",
  "duplicate-rows": "aws-auth has several rows for one principal. The last counts.",
  "earlier-well-known-policy":
    "A well-known policy has the form of an earlier eksctl. Pass `--update-well-known-policies`.",
  "managed-elsewhere":
    "Terraform, Helm or Argo CD manages the object, and may undo the change. Make it there too, or have that tool let go.",
  "in-use": "Running pods lose access that they have now.",
  migrated:
    "A ServiceAccount or add-on has moved to pod identity with its IRSA role, and stays so. Update the file.",
  "missing-agent":
    "The pod identity agent is not installed, so associations give no credentials. List `eks-pod-identity-agent` under `addons`.",
  "not-checked":
    "Something could not be read, so a check was left out. As an error, it makes the result incomplete. Check the [permissions](reference/permissions.md) and the network.",
  "outside-policy": "A role has a policy that the file does not give it. Declare it, or prune.",
  "outside-trust": "A role has trust that the file does not give it.",
  "over-default-quota": "A role passes a default quota of IAM.",
  "own-stack-by-arn":
    "An entry names its own stack's role by ARN, so eksctl would empty or delete the role. State its policies.",
  "restart-needed": "Running pods keep the credentials that they started with. Restart them.",
  "role-adopted": "A `roleName` that was made elsewhere is used as it is. Refer to it by ARN.",
  "row-shadowed": "A row has no effect, because its principal has an entry. Change the entry.",
  "shadows-row": "A new entry takes the place of an aws-auth row.",
  "stack-tags-outdated":
    "A migrated stack is still IRSA's to eksctl, which may delete it. Run `migrate pod-identity` again.",
  "standalone-association":
    "An add-on's ServiceAccount has its role through an association that the add-on does not own. Delete it to have the add-on own one.",
  "target-refuses-role": "The target role's trust does not admit the association's role.",
  "trust-refuses-irsa": "A role's trust policy does not admit the ServiceAccount that names it.",
  "trusts-every-service-account":
    "An add-on's IRSA role names no subject, so any pod may assume it. Use pod identity, or a role of your own.",
  undeclared:
    "An object has the owner's mark and is not in the file. Its access remains. Declare it, or prune.",
  "unjudged-condition":
    "Whether a role can be assumed depends on a condition that only a real request shows, such as its network or organisation.",
  "unknown-owner": "Nothing has the mark of this owner, while other owners have marked objects.",
  unmanaged:
    "An entry, a row, an association or an annotated ServiceAccount is not in the file and has no mark. Declare it, waive it, or prune with `--exclusive`.",
  "unstated-field-kept": "The file omits a field of an object that others made, so its value stays.",
};
