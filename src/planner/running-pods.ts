import type { StepEffects } from "../access/diff/access-diff.ts";
import { podsHolding, podsOnAssociation } from "../access/workload/running.ts";
import { liveWorld } from "../access/world.ts";
import { type LivePod, workloadsOf } from "../kinds/workload/live.ts";
import type { Address, WorkloadKey } from "../model/address.ts";
import type { Effect } from "../model/effect.ts";
import { UNREADABLE } from "../model/goal.ts";
import type { GrantChange } from "../model/grant.ts";
import { groupBy } from "../model/group.ts";
import { sortedSet } from "../model/json.ts";
import type { Blocked, Finding } from "../model/plan.ts";
import { attempt, mapTogether, type Snapshot, Unreadable } from "../model/snapshot.ts";
import { someOf } from "../model/words.ts";

interface Loss {
  subject: WorkloadKey;
  causes: Address[];
  pods(): LivePod[];
}

/** A warning for each ServiceAccount whose running pods lose something, and the changes for which that is unknown. */
export function impactOnPods(
  changes: GrantChange[],
  steps: StepEffects[],
  snapshot: Snapshot,
): { findings: Finding[]; blocks: [Address, Blocked][] } {
  const losses = [
    ...steps.flatMap(({ address, effects }) =>
      effects.flatMap(endedAssociation).map(
        (key): Loss => ({
          subject: key,
          causes: [address],
          pods: () => podsOnAssociation(key, liveWorld(snapshot)),
        }),
      ),
    ),
    ...changes.flatMap(({ subject, direction, grant, causes }): Loss[] =>
      direction === "loses" && grant.kind === "aws"
        ? [{ subject, causes, pods: () => podsHolding(grant, liveWorld(snapshot)) }]
        : [],
    ),
  ];
  const results = mapTogether(
    groupBy(losses, ({ subject }) => subject),
    ([subject, ofSubject]) => ({
      subject,
      causes: ofSubject.flatMap(({ causes }) => causes),
      pods: attempt(() => ofSubject.flatMap((loss) => loss.pods())),
    }),
  );
  const unread = results.flatMap(({ causes, pods }) =>
    pods instanceof Unreadable ? [{ causes, error: pods }] : [],
  );
  const refusal = unread.find(({ error }) => error.outOfReach);
  return {
    findings: [
      ...results.flatMap(({ subject, causes, pods }) =>
        pods instanceof Unreadable || pods.length === 0 ? [] : inUseFinding(subject, causes[0], pods),
      ),
      ...(refusal ? [notChecked(refusal.error)] : []),
    ],
    blocks: unread
      .filter(({ error }) => !error.outOfReach)
      .flatMap(({ causes, error }) => {
        const message = `Whether running pods will feel this could not be checked. ${error.message}`;
        return causes.map((address): [Address, Blocked] => [address, { code: UNREADABLE, message }]);
      }),
  };
}

function endedAssociation(effect: Effect): WorkloadKey[] {
  return effect.type === "association" && effect.before && !effect.after ? [effect.key] : [];
}

function inUseFinding(subject: WorkloadKey, address: Address | undefined, pods: LivePod[]): Finding {
  const names = someOf(sortedSet(pods.map(({ name }) => name)));
  const owners = workloadsOf(pods).filter((workload) => !workload.startsWith("pod/"));
  return {
    code: "in-use",
    severity: "warning",
    address,
    message: `Running pods of ${subject} lose access in AWS that they have now: ${names}${owners.length > 0 ? ` (${someOf(owners)})` : ""}.`,
    fix: "Check that they no longer need it. If it moves to another role or binding, restart them afterwards.",
  };
}

function notChecked({ message }: Unreadable): Finding {
  return {
    code: "not-checked",
    severity: "info",
    message: `Whether running pods will feel these losses was not checked. ${message}`,
    fix: "Let the caller list pods.",
  };
}
