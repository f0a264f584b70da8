import { missingStatements } from "../../iam/canonical.ts";
import { admitsIrsa, missingPodActions } from "../../iam/trust.ts";
import type { RoleConfig } from "../../model/config.ts";
import type { RoleContent } from "../../model/effect.ts";
import { type Decision, refused, unchanged } from "../../model/goal.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { clusterFact, type LiveCluster } from "../cluster/live.ts";
import type { LiveRole } from "../iam/live.ts";
import { CLUSTER_TAG, holdingStackFact } from "../stack/live.ts";
import { contentOf, grantsOf, inlineStatements, without } from "./content.ts";
import { liveContent } from "./diff-direct.ts";
import { otherHolder } from "./diff-shared.ts";
import { SHARE_ANNOTATION } from "./share-record.ts";
import { roleAddress, type RoleSpec, usesOidc } from "./spec.ts";
import { wantedStatement } from "./trust-plan.ts";

/** A `roleName` that somebody else made is adopted as it is, or not at all: it is never edited. */
export function adoptNamedRole(
  spec: RoleSpec,
  role: LiveRole,
  migrated: boolean,
  snapshot: Snapshot,
): Decision {
  const holder = snapshot.get(holdingStackFact, role.name);
  const reference = usesOidc(spec) ? "attachRoleARN" : "roleARN";
  if (holder) {
    const message = `The role ${role.name} belongs to the stack ${holder}. Name it with ${reference}, or choose another roleName.${sharingAdvice(role, snapshot)}`;
    return refused("create", "role-in-other-stack", message);
  }

  const cluster = snapshot.get(clusterFact);
  const live = liveContent(role, snapshot);
  const wanted = contentOf(grantsOf(spec.config), [], cluster, "");
  const lacking = [
    ...lackingGrants(spec.config, live, cluster),
    ...(migrated || trustSuffices(spec, role, cluster)
      ? []
      : [`the trust ${JSON.stringify(wantedStatement(spec, cluster))}`]),
  ];
  if (lacking.length > 0) {
    const message = `The role ${role.name} exists, was not made for this entry, and lacks ${lacking.join("; ")}. Add that to it, or choose another roleName.${sharingAdvice(role, snapshot)}`;
    return refused("update", "role-differs", message);
  }

  const extra = [
    ...without(live.managed, wanted.managed),
    ...(missingStatements(inlineStatements(live), inlineStatements(wanted)).length > 0
      ? ["more inline statements"]
      : []),
  ];
  const finding: Finding = {
    code: "role-adopted",
    severity: extra.length > 0 ? "warning" : "info",
    address: roleAddress(spec),
    message: `The role ${role.name} was made elsewhere and is used as it is${extra.length > 0 ? `; it also has ${extra.join(", ")}` : ""}.`,
    fix: `It is never edited or deleted; ${reference} says so plainly.`,
  };
  return unchanged("exists, and grants and trusts what the file says", [finding]);
}

function sharingAdvice(role: LiveRole, snapshot: Snapshot): string {
  const other = attemptOr(() => otherHolder(role, snapshot)?.cluster, role.tags[CLUSTER_TAG]);
  if (!other || other === snapshot.get(clusterFact).name) return "";
  return ` To share it with the cluster ${other}, give this cluster the annotation ${SHARE_ANNOTATION}: ${other}.`;
}

/** What an entry states and a role does not have, in words. */
export function lackingGrants(config: RoleConfig, content: RoleContent, cluster: LiveCluster): string[] {
  const wanted = contentOf(grantsOf(config), [], cluster, "");
  return [
    ...without(wanted.managed, content.managed).map((arn) => `the policy ${arn}`),
    ...missingStatements(inlineStatements(wanted), inlineStatements(content)).map(
      (statement) => `the statement ${JSON.stringify(statement)}`,
    ),
    ...(wanted.boundary && wanted.boundary !== content.boundary ? [`the boundary ${wanted.boundary}`] : []),
  ];
}

function trustSuffices(spec: RoleSpec, role: LiveRole, cluster: LiveCluster): boolean {
  if (!usesOidc(spec)) return missingPodActions(role.trust, cluster, spec.key).length === 0;
  if ((spec.purpose === "irsa" && spec.subjectPattern !== undefined) || spec.users.length === 0) {
    return missingStatements([wantedStatement(spec, cluster)], role.trust).length === 0;
  }
  return spec.users.every((key) => admitsIrsa(role.trust, cluster.providerArn ?? "", key));
}
