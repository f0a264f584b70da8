import { OIDC_PROVIDER } from "../../model/address.ts";
import { fixedGoal, unchanged } from "../../model/goal.ts";
import { type Kind, none } from "../kind.ts";
import { item } from "../common/export-item.ts";
import { dealsWith, NO_RIGHTS, providerReads } from "../common/rights.ts";
import { allow } from "../common/statement.ts";
import { oidcProviderGoal } from "./diff.ts";
import { oidcProviderFact } from "./live.ts";

export const providerKind: Kind = {
  declare: ({ config, options }) => (config.withOidc ? [oidcProviderGoal(options)] : []),
  remove: ({ config }) =>
    config.withOidc ? [fixedGoal(OIDC_PROVIDER, unchanged("is shared, and stays"))] : [],
  leftovers: none,
  export({ gaps, snapshot }) {
    const provider = gaps.read("the OIDC provider", () => snapshot.get(oidcProviderFact));
    return provider ? [item("withOIDC", OIDC_PROVIDER, [true])] : [];
  },
  permissions(run) {
    if (!dealsWith(run, "oidc-provider", run.config.withOidc)) return NO_RIGHTS;
    const actions = [
      "iam:CreateOpenIDConnectProvider",
      "iam:AddClientIDToOpenIDConnectProvider",
      "iam:TagOpenIDConnectProvider",
    ];
    const caller = allow("WriteOidcProvider", actions, [run.arns.oidcProviders, run.arns.oidcHosts]);
    return { read: [{ caller: providerReads(run) }], apply: [{ caller }], delete: [] };
  },
};
