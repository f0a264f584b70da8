export const FILE_ERRORS = {
  "alias-expansion": "YAML aliases expand past the size limits, or one refers to itself.",
  "config-not-editable": "`--write-config` cannot make its change safely, so the file is left as it is.",
  conflict: "Two documents for one cluster disagree. Of a call: the object exists, has changed or is busy.",
  "duplicate-entry": "A document declares one object twice; a warning where the repeat is harmless.",
  "duplicate-key": "A mapping has the same key twice.",
  "empty-folder": "A folder holds no `.yaml`, `.yml` or `.json` file.",
  "file-not-found": "A path does not exist.",
  "file-unreadable": "A file, a folder or standard input cannot be read.",
  "incompatible-fields": "Two fields cannot be used together.",
  "invalid-account": "An account id is not 12 digits.",
  "invalid-arn": "An ARN is malformed or names the wrong kind of object.",
  "invalid-label": "A label or an annotation would be refused by Kubernetes.",
  "invalid-name": "A name would be refused by EKS, IAM or Kubernetes.",
  "invalid-policy": "A policy document would be refused by IAM.",
  "invalid-principal": "A principal cannot have this access entry.",
  "invalid-scope": "An access scope's type and namespaces do not agree.",
  "invalid-tag": "A tag would be refused by AWS.",
  "invalid-value": "A value is not one of those that its field allows.",
  "misplaced-key": "An identity key is in the wrong place; a warning inside an ignored section.",
  "missing-field": "A required field is missing or empty.",
  "missing-role":
    "An entry names neither a role nor a policy for one. As a block or in `explain`: a role that is named by its ARN does not exist.",
  "no-cluster-config": "A file or folder holds no ClusterConfig.",
  "not-text": "The input is not UTF-8 or UTF-16 text.",
  placeholder: "A template placeholder was not expanded.",
  "reserved-name": "A group, username, tag or label uses a reserved prefix.",
  "since-unavailable":
    "`--since` cannot read the files at its ref: Git, the repository or the commit is missing, or the input is not all in that repository.",
  "too-deep": "Values are nested past the [limit](reference/config-file.md#limits).",
  "too-large": "An input is over a [size limit](reference/config-file.md#limits).",
  "too-many-entries": "A file or a cluster has more entries than the limit.",
  "too-many-errors": "Only the first 1,000 errors of a file are listed.",
  "unknown-key": "An identity section has a key that eksctl does not know.",
  "unset-variable":
    "With `--expand-env`, a variable in an identity field has no value; or a cluster lacks what a SharedIdentity asks of it.",
  "wrong-type": "A value is not of the kind that its field takes.",
  "yaml-syntax": "The input is not well-formed YAML or JSON.",
};

export const FILE_WARNINGS = {
  "doubtful-value": "AWS is likely to refuse a value, or it exceeds a default quota.",
  "empty-file":
    "A file in a folder is empty or holds an error message, as a failed render leaves it. It turns `--prune` off.",
  "ignored-field": "A field has no effect where it stands.",
  "key-case": "A key is in the wrong letter case: idrecon reads it, eksctl drops its value.",
  "merged-scopes": "An access entry lists one access policy twice, and the scopes were joined.",
  "no-access-granted": "A standard access entry has neither an access policy nor a group.",
  "not-reconciled":
    "The file states identity providers or capabilities, which idrecon leaves alone; an info for the roles of nodes, Karpenter or the cluster.",
  "oidc-not-enabled": "The file has IRSA service accounts without `iam.withOIDC: true`.",
  "selects-nothing": "A SharedIdentity's selector, or one of its names, matches no cluster of the run.",
  "shared-role-name": "Two entries ask for a role of the same name.",
  "short-form-function":
    "A tag such as `!Sub` was read as its CloudFormation function; eksctl drops the tag.",
  "unknown-action": "An IAM action is misspelt, or newer than this release.",
};
