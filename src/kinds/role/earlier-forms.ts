import { samePolicy } from "../../iam/canonical.ts";
import { WELL_KNOWN, type WellKnownForm, type WellKnownHistory } from "../../iam/well-known.ts";
import type { WellKnownPolicy } from "../../model/config.ts";
import { isEmpty } from "../../model/fields.ts";
import type { ReconcileOptions } from "../../model/goal.ts";
import type { Finding } from "../../model/plan.ts";
import type { LiveCluster } from "../cluster/live.ts";
import { contentOf, DEFAULT_POLICY_NAME, grantsOf, grantsOfForm, type RoleGrants } from "./content.ts";
import { roleAddress, type RoleSpec } from "./spec.ts";

export type EarlierWellKnownForm = WellKnownHistory["earlier"][number];

export function holdsForm(grants: RoleGrants, form: WellKnownForm, cluster: LiveCluster): boolean {
  const held = contentOf(grants, [], cluster, "");
  const needed = contentOf(grantsOfForm(form), [], cluster, "");
  return (
    needed.managed.every((arn) => held.managed.includes(arn)) &&
    Object.entries(needed.inline).every(([name, document]) => samePolicy(held.inline[name], document))
  );
}

/** The form that an earlier eksctl gave a well-known policy, if that is what a template holds. */
export function earlierFormIn(
  grants: RoleGrants,
  flag: WellKnownPolicy,
  cluster: LiveCluster,
): EarlierWellKnownForm | undefined {
  const today = WELL_KNOWN[flag];
  // A managed policy proves nothing, as the file may attach it beside an earlier inline form.
  if (!isEmpty(today.inline) && holdsForm(grants, today, cluster)) return undefined;
  return today.earlier.findLast((form) => holdsForm(grants, form, cluster));
}

/** What the file grants. Unless the options say to update it, a built-in policy keeps the earlier form that it has. */
export function wantedGrants(
  spec: RoleSpec,
  current: RoleGrants,
  options: ReconcileOptions,
  cluster: LiveCluster,
): { grants: RoleGrants; findings: Finding[] } {
  if (options.updateWellKnownPolicies) return { grants: grantsOf(spec.config), findings: [] };
  const forms: Record<string, EarlierWellKnownForm> = {};
  for (const flag of spec.config.wellKnown) {
    const form = earlierFormIn(current, flag, cluster);
    if (form) forms[flag] = form;
  }
  const earlier = spec.purpose === "addon-pod-identity" ? spec.earlierPolicies : undefined;
  const policy = earlier?.find((item) => samePolicy(current.inline[DEFAULT_POLICY_NAME], item));
  const messages = [
    ...Object.entries(forms).map(
      ([flag, { until }]) => `The well-known policy ${flag} is as eksctl wrote it up to ${until}.`,
    ),
    ...(policy ? ["The add-on's default policy is as an earlier eksctl wrote it."] : []),
  ];
  return {
    grants: grantsOf(policy ? { ...spec.config, policy } : spec.config, forms),
    findings: messages.map((message) => ({
      code: "earlier-well-known-policy",
      severity: "info",
      address: roleAddress(spec),
      message,
      fix: "Pass --update-well-known-policies to bring it up to date.",
    })),
  };
}
