export const MIGRATION_FINDINGS = {
  "association-still-declared":
    "The file still declares an association that a rollback deleted. Add `--write-config`, or move the entry back.",
  "entry-wider-than-row": "An entry that exists gives more than the row that it overrides.",
  "helm-managed": "Helm may put the IRSA annotation back.",
  "irsa-stays": "An add-on keeps IRSA, because one of its ServiceAccounts still needs it.",
  "migration-skipped": "A ServiceAccount, add-on or row cannot move, for the reason given.",
  "pod-trust-stays": "A rollback leaves the statement for pod identity in each role's trust.",
  "pod-identity-unproven":
    "IRSA goes, and no running pod shows that pod identity works. Try it from a pod, or use `--exclude`.",
  "session-tags":
    "Pod identity adds session tags, which roles assumed next must allow. Allow `sts:TagSession` there, or disable the tags.",
  "trust-edited-outside-stack":
    "The role belongs to somebody's stack, whose next update may undo the change. Make the same change in its template.",
  "wildcard-trust-stays": "A role's OIDC trust is wider than the ServiceAccount, so it stays.",
};
