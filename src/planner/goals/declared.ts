import { agentFindings } from "../../kinds/addon/agent.ts";
import { clusterFact, type LiveCluster } from "../../kinds/cluster/live.ts";
import type { ClusterDeclaration } from "../../kinds/kind.ts";
import { KINDS } from "../../kinds/kinds.ts";
import { outdatedTagFindings, ownStackFindings } from "../../kinds/role/eksctl-hazards.ts";
import { resolveSets } from "../../kinds/common/permission-sets.ts";
import { workloadSpecs } from "../../kinds/common/workload-specs.ts";
import { itemsIn } from "../../model/config-items.ts";
import type { ClusterConfig } from "../../model/config.ts";
import type { Goal, GoalSet, ReconcileOptions } from "../../model/goal.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { listedByKey } from "../since/by-key.ts";
import type { DeclaredEdits } from "../since/difference.ts";
import { migratedEntryGoals } from "./migrated-entries.ts";
import { nodeAccess } from "./node-access.ts";
import { permissionSetGoals } from "./permission-sets.ts";
import { withRepairs } from "./repairs.ts";
import { withSuccessors } from "./successors.ts";
import { scanUndeclared } from "./undeclared.ts";

/**
 * The goals of `plan` and `apply`. With `narrow`, only a prune looks beyond what the file declares. Where it is
 * the edits since a commit, only what the file declared then is looked for.
 */
export function declaredGoals(
  config: ClusterConfig,
  options: ReconcileOptions,
  narrow: boolean | DeclaredEdits,
  snapshot: Snapshot,
): GoalSet {
  const edited = typeof narrow === "object" ? narrow : undefined;
  const file = declarationOf(config, { ...options, isEdited: edited?.covers }, snapshot);
  const { "auth-mode": mode, ...objects } = KINDS;
  const nodes = nodeAccess(config, options, snapshot);
  const goals = withRepairs(
    Object.values(objects).flatMap((kind) => kind.declare(file, [])),
    nodes.goals,
  );
  goals.push(...permissionSetGoals(file, goals, snapshot));
  goals.push(...mode.declare(file, goals));
  return {
    goals: [...withSuccessors(goals, goals, file), ...migratedEntryGoals(file)],
    findings: [
      ...config.findings,
      ...deletionFindings(file.cluster),
      ...file.specs.findings,
      ...nodes.findings,
    ],
    survey(now) {
      const findings = agentFindings(file, now);
      if (edited) {
        const removed = removedSince(edited, file, goals, now);
        return {
          goals: withSuccessors(removed.goals, goals, file),
          findings: [...findings, ...removed.findings],
        };
      }
      if (narrow && !options.prune && !options.failsOnUnmanaged) return { goals: [], findings };
      const undeclared = scanUndeclared(file, goals, now);
      // The scan has reported stacks and associations that cannot be listed.
      const hazards = mapTogether([outdatedTagFindings, ownStackFindings], (find) =>
        attemptOr(() => find(config, now), []),
      );
      return {
        goals: withSuccessors(undeclared.goals, goals, file),
        findings: [...findings, ...undeclared.findings, ...hazards.flat()],
      };
    },
  };
}

function deletionFindings({ status }: LiveCluster): Finding[] {
  if (status !== "DELETING") return [];
  const message =
    "The cluster is being deleted, and its entries, associations and ServiceAccounts go with it.";
  const fix = "Take it out of the files. Its IAM roles and their stacks stay until you delete them.";
  return [{ code: "cluster-not-active", severity: "warning", message, fix }];
}

function removedSince(
  { before }: DeclaredEdits,
  file: ClusterDeclaration,
  goals: Goal[],
  snapshot: Snapshot,
): GoalSet {
  if (itemsIn(before).length === 0) return { goals: [], findings: [] };
  const found = scanUndeclared(file, goals, listedByKey(before, file.options, snapshot));
  // The few objects that were looked up say nothing of the cluster's owners.
  return { ...found, findings: found.findings.filter(({ code }) => code !== "unknown-owner") };
}

export function declarationOf(
  config: ClusterConfig,
  options: ReconcileOptions,
  snapshot: Snapshot,
): ClusterDeclaration {
  return {
    ...resolveSets(config, snapshot),
    options,
    cluster: snapshot.get(clusterFact),
    specs: workloadSpecs(config, options, snapshot),
  };
}
