import type { WellKnownPolicy } from "../../model/config.ts";
import { samePolicy } from "../../policy/canonical.ts";
import { WELL_KNOWN, type WellKnownForm, type WellKnownHistory } from "../../policy/well-known.ts";
import type { LiveCluster } from "../cluster/live.ts";
import { contentOf, type Grants, grantsOfForm } from "./content.ts";

export type EarlierForm = WellKnownHistory["earlier"][number];

export function holdsForm(grants: Grants, form: WellKnownForm, cluster: LiveCluster): boolean {
  const held = contentOf(grants, [], cluster, "");
  const needed = contentOf(grantsOfForm(form), [], cluster, "");
  return (
    needed.managed.every((arn) => held.managed.includes(arn)) &&
    Object.entries(needed.inline).every(([name, document]) => samePolicy(held.inline[name], document))
  );
}

/** The form that an earlier eksctl gave a well-known policy, if that is what a template holds. */
export function earlierFormIn(
  grants: Grants,
  flag: WellKnownPolicy,
  cluster: LiveCluster,
): EarlierForm | undefined {
  if (holdsForm(grants, WELL_KNOWN[flag], cluster)) return undefined;
  return WELL_KNOWN[flag].earlier.findLast((form) => holdsForm(grants, form, cluster));
}
