import type { WellKnownPolicy } from "../model/config.ts";
import type { Json, JsonObject } from "../model/json.ts";
import table from "./well-known.json" with { type: "json" };

/** What one of eksctl's `wellKnownPolicies` flags grants. ARNs may be `Fn::Sub` on the partition. */
export interface WellKnownForm {
  managed: Json[];
  /** Statements by policy name. */
  inline: Record<string, JsonObject[]>;
}

export interface WellKnownHistory extends WellKnownForm {
  /** What earlier releases of eksctl wrote, each with the last release that did. */
  earlier: (WellKnownForm & { until: string })[];
}

export const WELL_KNOWN: Record<WellKnownPolicy, WellKnownHistory> = table as unknown as Record<
  WellKnownPolicy,
  WellKnownHistory
>;

/** In the order in which eksctl lists their managed policies. */
export const WELL_KNOWN_FLAGS: WellKnownPolicy[] = Object.keys(WELL_KNOWN) as WellKnownPolicy[];
