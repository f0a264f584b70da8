import { type ApiGap, type LockedOut, lockedOutByApiMode } from "../access/api-readiness.ts";
import { liveWorld } from "../access/world.ts";
import { clusterFact } from "../kinds/cluster/live.ts";
import { type Address, addressOf, AUTH_MODE, keyOf, kindOf } from "../model/address.ts";
import { principalKey, withoutRolePath } from "../model/arn.ts";
import { defaultOptions } from "../model/goal.ts";
import { mapTogether, type Snapshot } from "../model/snapshot.ts";
import { expectedWorld } from "../planner/guards/context.ts";
import { gapFix, gapText, lockedOutName } from "../planner/guards/api-gap-text.ts";
import { plannedEffects, planSteps } from "../planner/plan-steps.ts";
import { entriesMigration } from "./access-entries.ts";
import { type RowObstacle, translateRow } from "../access/translate-row.ts";

/** What a migration would do with one subject. Without a reason, it moves. */
export interface Forecast {
  address: Address;
  subject: string;
  reason?: string;
  fix?: string;
}

/** Plans `migrate access-entries` to the mode API with the migration's own goals and guards. */
export function forecastEntries(snapshot: Snapshot): Forecast[] {
  if (snapshot.get(clusterFact).mode === "API") return [];
  const lockedOut = lockedOutByApiMode(liveWorld(snapshot));
  if (lockedOut.length === 0) return [];

  const goals = entriesMigration("API", defaultOptions({}), snapshot).goals.filter(
    ({ address }) => kindOf(address) === "access-entry",
  );
  const decided = mapTogether(goals, (goal) => ({ goal, decision: goal.decide(snapshot, true) }));
  const steps = planSteps(decided, new Map(), [], snapshot);
  const refusals = new Map(
    steps.map(({ goal, decision }) => [principalKey(keyOf(goal.address)), decision.blocked]),
  );
  const after = expectedWorld({ snapshot, planned: plannedEffects(steps), planning: true });
  const staying = new Set(lockedOutByApiMode(after).map(({ subject }) => subject));

  return mapTogether(lockedOut, (item): Forecast => {
    const { subject } = item;
    const gap = staying.has(subject) ? item.gap : undefined;
    const refusal = refusals.get(principalKey(subject))?.message.replace(/\.$/, "");
    const why = gap && whyNotMoved(subject, gap, snapshot);
    return {
      address: addressOfLockedOut(item),
      subject: item.compute ? subject : lockedOutName(item),
      reason: why && (refusal ?? why.obstacle),
      fix: why?.fix,
    };
  });
}

function addressOfLockedOut({ subject, gap, compute }: LockedOut): Address {
  if (gap.type === "unparsable") return AUTH_MODE;
  const isAboutRow = !compute && ["no-entry", "misfiled-row", "whole-account"].includes(gap.type);
  return isAboutRow ? addressOf("aws-auth", withoutRolePath(subject)) : addressOf("access-entry", subject);
}

function whyNotMoved(arn: string, gap: ApiGap, snapshot: Snapshot): RowObstacle {
  const row = gap.type === "no-entry" ? liveWorld(snapshot).row(arn) : undefined;
  const translation = row && translateRow(row, snapshot);
  return translation && "obstacle" in translation
    ? translation
    : { obstacle: gapText(gap), fix: gapFix(gap) };
}
