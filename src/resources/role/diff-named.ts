import { type Decision, refused, unchanged } from "../../model/goal.ts";
import type { Finding } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { meaningOf, missingStatements } from "../../policy/canonical.ts";
import { admitsIrsa, missingPodActions } from "../../policy/trust.ts";
import { clusterFact, type LiveCluster } from "../cluster/live.ts";
import type { LiveRole } from "../iam/live.ts";
import { holdingStackFact } from "../stack/live.ts";
import { contentOf, grantsOf, without } from "./content.ts";
import { liveContent } from "./diff-direct.ts";
import { wantedStatement } from "./trust-plan.ts";
import { type RoleWant, roleAddress, usesOidc } from "./want.ts";

/** A `roleName` that somebody else made is adopted as it is, or not at all: it is never edited. */
export function adoptNamedRole(
  want: RoleWant,
  role: LiveRole,
  migrated: boolean,
  snapshot: Snapshot,
): Decision {
  const holder = snapshot.get(holdingStackFact, role.name);
  const reference = usesOidc(want) ? "attachRoleARN" : "roleARN";
  if (holder) {
    const message = `The role ${role.name} belongs to the stack ${holder}. Name it with ${reference}, or choose another roleName.`;
    return refused("create", "role-in-other-stack", message);
  }

  const cluster = snapshot.get(clusterFact);
  const live = liveContent(role, snapshot);
  const wanted = contentOf(grantsOf(want.config), [], cluster, "");
  const [liveStatements, wantedStatements] = [
    Object.values(live.inline).flatMap(meaningOf),
    Object.values(wanted.inline).flatMap(meaningOf),
  ];
  const lacking = [
    ...without(wanted.managed, live.managed).map((arn) => `the policy ${arn}`),
    ...missingStatements(wantedStatements, liveStatements).map(
      (statement) => `the statement ${JSON.stringify(statement)}`,
    ),
    ...(wanted.boundary && wanted.boundary !== live.boundary ? [`the boundary ${wanted.boundary}`] : []),
    ...(migrated || trustSuffices(want, role, cluster)
      ? []
      : [`the trust ${JSON.stringify(wantedStatement(want, cluster))}`]),
  ];
  if (lacking.length > 0) {
    const message = `The role ${role.name} exists, was not made for this entry, and lacks ${lacking.join("; ")}. Add that to it, or choose another roleName.`;
    return refused("update", "role-differs", message);
  }

  const extra = [
    ...without(live.managed, wanted.managed),
    ...(missingStatements(liveStatements, wantedStatements).length > 0 ? ["more inline statements"] : []),
  ];
  const finding: Finding = {
    code: "role-adopted",
    severity: extra.length > 0 ? "warning" : "info",
    address: roleAddress(want),
    message: `The role ${role.name} was made elsewhere and is used as it is${extra.length > 0 ? `; it also has ${extra.join(", ")}` : ""}.`,
    fix: `It is never edited or deleted; ${reference} says so plainly.`,
  };
  return unchanged("exists, and grants and trusts what the file says", [finding]);
}

function trustSuffices(want: RoleWant, role: LiveRole, cluster: LiveCluster): boolean {
  if (!usesOidc(want)) return missingPodActions(role.trust, cluster, want.key).length === 0;
  if (want.subjectPattern !== undefined || want.users.length === 0) {
    return missingStatements([wantedStatement(want, cluster)], role.trust).length === 0;
  }
  return want.users.every((key) => admitsIrsa(role.trust, cluster.providerArn ?? "", key));
}
