import { addressOf } from "../../model/address.ts";
import { listedAgent } from "../../model/config-parts.ts";
import { fixedGoal, type Goal, type ReconcileOptions, unchanged, UNREADABLE } from "../../model/goal.ts";
import { optionsAt, ownerMark } from "../../model/ownership.ts";
import { DECLARED, type Kind, none } from "../kind.ts";
import { roleGoal } from "../role/diff.ts";
import { roleAddress } from "../role/spec.ts";
import { rolesOfAddon } from "../common/workload-specs.ts";
import type { AgentSettings } from "../workload/agent.ts";
import { unlessItStrands } from "../workload/readiness.ts";
import { agentGoal } from "./agent.ts";
import { addonGoal, addonRemovalGoal } from "./diff.ts";
import { draftAddons } from "./export.ts";
import { addonPermissions } from "./permissions.ts";
import type { AddonPlan } from "./plan.ts";

export const addonKind: Kind = {
  declare(file) {
    const agent = listedAgent(file.config);
    return [
      ...(agent ? [agentGoal(agent, ownerMark(optionsAt(file, agent.at)))] : []),
      ...file.specs.addons.flatMap((plan) =>
        addonGoals(plan, optionsAt(file, addressOf("addon", plan.spec.name)), agent),
      ),
    ];
  },
  remove: ({ specs }) => specs.addons.map(addonIdentityRemoval),
  leftovers: none,
  export: draftAddons,
  permissions: addonPermissions,
};

/** The add-on and its roles, which are blocked along with it. */
function addonGoals(plan: AddonPlan, options: ReconcileOptions, agent: AgentSettings | undefined): Goal[] {
  const { spec, verdict, kept } = plan;
  const roles = rolesOfAddon(plan);
  const aliases = [
    ...(spec.associations ?? []).map(({ key }) => addressOf("pod-identity", key)),
    ...(plan.irsaUsers ?? []).map((key) => addressOf("service-account", key)),
  ];
  if (verdict) {
    const addresses = [addressOf("addon", spec.name), ...roles.map(roleAddress)];
    return addresses.map((address) => ({ ...fixedGoal(address, verdict), aliases }));
  }
  const associations = spec.associations && [...spec.associations, ...kept];
  return [
    { ...unlessItStrands(addonGoal({ ...spec, associations }), agent), aliases },
    ...roles.map((role) => roleGoal(role, options)),
  ];
}

function addonIdentityRemoval({ spec, verdict }: AddonPlan): Goal {
  const address = addressOf("addon", spec.name);
  if (verdict?.blocked?.code === UNREADABLE) return fixedGoal(address, verdict);
  if (!spec.irsaRole && !spec.associations?.length)
    return fixedGoal(address, unchanged("has no identity settings"));
  return addonRemovalGoal(spec, DECLARED);
}
