export const RUN_ERRORS = {
  "ambiguous-state": "A Terraform state has two clusters that the file could mean.",
  "bad-ca-bundle": "The file in `AWS_CA_BUNDLE` or the profile's `ca_bundle` cannot be read.",
  "bad-kubeconfig":
    "The kubeconfig cannot be used, or its context is another cluster's. Correct it, or pass `--context`.",
  "bad-plan-file":
    "The file of `--plan` is not a saved plan, or that of `--out` cannot be written. Make one with `plan --out FILE`.",
  "bad-state-file": "The file is not a Terraform state, or is too large.",
  "cluster-not-found": "The account has no such cluster in that region.",
  "internal-error": "idrecon met a fault of its own. Report it.",
  "not-reviewed": "A change is not covered by the reviewed plan. Plan and review again.",
  "nothing-selected":
    "`--include` matches nothing. It is a warning in a prune, a migration or with `--since`.",
  "plan-mismatch": "The saved plan is for another account or cluster.",
  "sandbox-port": "The sandbox cannot listen on the port.",
  "sandbox-state": "The sandbox's state file cannot be read or written.",
  usage: "The command line is wrong. See `--help`.",
  "wrong-account": "The credentials are not for the expected account.",
};

export const CALL_FAILURES = {
  credentials: "Credentials are missing, expired or refused. Sign in, or check the profile.",
  denied: "IAM or Kubernetes refused the call. Check the [permissions](reference/permissions.md).",
  invalid: "The service refused the request itself.",
  "not-found": "An object that the call needs is not there. Run again.",
  propagating: "EKS cannot see a new role or its trust yet. Run again.",
  stopped: "The run was interrupted or is out of time. Run again, perhaps with a longer `--timeout`.",
  throttled: "The service kept refusing the rate of calls. Run again, perhaps with a lower `--concurrency`.",
  transient: "The call kept failing, and may or may not have been carried out. Run again.",
  unreachable: "An endpoint cannot be reached. Check the network and the proxy.",
};

export const CHANGE_FAILURES = {
  "not-converging": "An object still differs after several rounds of writes.",
  "policy-not-cleared":
    "EKS kept a session policy that it was asked to clear. Delete the association and run again.",
  "stack-failed": "A stack operation failed. The message has the event that caused it.",
  "update-failed": "EKS failed an update of the cluster or of an add-on.",
};
