import { groupBy } from "../model/group.ts";
import type { FleetStep } from "../model/step.ts";
import { settleTogether } from "../observer/observer.ts";
import { fleetGraph, type FleetRuling, judgeFleet } from "../planner/fleet.ts";
import type { Fleet } from "./fleet.ts";
import type { Job } from "./job.ts";
import { planCluster } from "./plan-cluster.ts";
import type { ClusterDraft } from "./plan-fleet.ts";

/**
 * Checks the plans against the fleet-wide rules, and returns the graph to run. A guard counts on its cluster's
 * other changes, so a cluster in which a rule blocks one is planned again, and its `plan` replaced.
 */
export async function judgeTogether(
  { declared, configs }: Fleet,
  job: Job,
  drafts: ClusterDraft[],
): Promise<FleetStep[]> {
  const lasting = job.removesDeclared ? declared.filter((config) => !configs.includes(config)) : declared;
  for (;;) {
    const plans = drafts.map(({ label, cloud, config, plan }) => ({
      cluster: label,
      account: cloud.account,
      config,
      steps: plan.steps,
      observer: cloud.observer,
    }));
    const rulings = await settleTogether(plans, (clusters) => judgeFleet({ declared, lasting, clusters }));

    const byCluster = groupBy(rulings, ({ cluster }) => cluster);
    const replanned = await Promise.all(
      drafts.map((draft) => replanIfBlocked(draft, byCluster.get(draft.label) ?? [])),
    );
    if (replanned.includes(true)) continue;

    for (const { label, plan } of drafts) {
      plan.findings.push(...(byCluster.get(label) ?? []).flatMap(({ findings = [] }) => findings));
    }
    return fleetGraph(plans, rulings);
  }
}

/** Plans the cluster again if the rulings block or replace a pending change. True if they did. */
async function replanIfBlocked(draft: ClusterDraft, rulings: FleetRuling[]): Promise<boolean> {
  const { request, plan, cloud } = draft;
  const standing = new Set(plan.steps.filter(({ decision }) => !decision.blocked).map(({ id }) => id));
  const refusals = rulings.flatMap(({ goal, blocked }) =>
    blocked && standing.has(goal) ? [[goal, blocked] as const] : [],
  );
  const replacements = rulings.flatMap(({ goal, instead }) => (instead ? [[goal, instead] as const] : []));
  if (refusals.length + replacements.length === 0) return false;
  draft.request = {
    ...request,
    refused: new Map([...(request.refused ?? []), ...refusals]),
    replaced: new Map([...(request.replaced ?? []), ...replacements]),
  };
  draft.plan = await planCluster(cloud.observer, draft.request);
  return true;
}
