import { hasWork, type FleetStep } from "../model/step.ts";
import { settleTogether } from "../observer/observer.ts";
import { fleetGraph, judgeFleet } from "../planner/fleet.ts";
import type { Fleet } from "./fleet.ts";
import { planCluster } from "./plan-cluster.ts";
import type { ClusterDraft } from "./plan-fleet.ts";

/**
 * Holds the clusters' plans to the rules over the fleet, and gives the graph to run. A guard counts on its
 * cluster's other changes, so a cluster in which a rule blocks one is planned again, and its `plan` replaced.
 */
export async function judgeTogether({ declared }: Fleet, drafts: ClusterDraft[]): Promise<FleetStep[]> {
  for (;;) {
    const plans = drafts.map(({ label, cloud, config, plan }) => ({
      cluster: label,
      account: cloud.account,
      config,
      steps: plan.steps,
      observer: cloud.observer,
    }));
    const rulings = await settleTogether(plans, (clusters) => judgeFleet({ declared, clusters }));

    const overruled = drafts.flatMap((draft) => {
      const refusals = rulings.flatMap(({ cluster, goal, blocked }) => {
        if (!blocked || cluster !== draft.label) return [];
        const stands = draft.plan.steps.some(({ id, decision }) => id === goal && hasWork(decision));
        return stands ? [[goal, blocked] as const] : [];
      });
      return refusals.length > 0 ? [{ draft, refusals }] : [];
    });
    if (overruled.length === 0) return fleetGraph(plans, rulings);

    await Promise.all(
      overruled.map(async ({ draft, refusals }) => {
        const refused = new Map([...(draft.request.refused ?? []), ...refusals]);
        draft.request = { ...draft.request, refused };
        draft.plan = await planCluster(draft.cloud.observer, draft.request);
      }),
    );
  }
}
