import { AUTH_MODE } from "../../model/address.ts";
import { fixedGoal, unchanged } from "../../model/goal.ts";
import { type Kind, none } from "../kind.ts";
import { item } from "../common/export-item.ts";
import { accessReads, dealsWith, NO_RIGHTS, type PermissionsRun, type Rights } from "../common/rights.ts";
import { allow } from "../common/statement.ts";
import { modeGoals } from "./diff.ts";

export const modeKind: Kind = {
  declare: ({ config }, others) =>
    config.authenticationMode ? modeGoals(config.authenticationMode, others) : [],
  remove: ({ config }) =>
    config.authenticationMode ? [fixedGoal(AUTH_MODE, unchanged("cannot go back, and stays"))] : [],
  leftovers: none,
  export: ({ cluster }) => [item("authenticationMode", AUTH_MODE, [cluster.mode])],
  permissions(run) {
    if (!dealsWith(run, "auth-mode", run.config.authenticationMode !== undefined)) return NO_RIGHTS;
    return { read: [accessReads(run)], apply: [modeWrites(run)], delete: [] };
  },
};

export function modeWrites({ arns }: PermissionsRun): Rights {
  return {
    caller: allow("SetAuthenticationMode", ["eks:UpdateClusterConfig", "eks:DescribeUpdate"], [arns.cluster]),
  };
}
