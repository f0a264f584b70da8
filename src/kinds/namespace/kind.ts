import { splitWorkloadKey } from "../../model/address.ts";
import { emrNamespaces } from "../../model/config-parts.ts";
import { type Kind, none } from "../kind.ts";
import { dealsWithServiceAccounts, writtenAccountNames } from "../service-account/permissions.ts";
import { coreRule } from "../common/rights.ts";
import { when } from "../common/statement.ts";
import { namespaceGoal } from "./diff.ts";

/** A namespace is made for what the file puts in it, and is never removed. */
export const namespaceKind: Kind = {
  declare({ config, specs, options }) {
    const accountByNamespace = new Map<string, string | undefined>(
      emrNamespaces(config).map((name) => [name, undefined]),
    );
    for (const key of specs.accounts.keys()) accountByNamespace.set(splitWorkloadKey(key).namespace, key);
    return [...accountByNamespace].map(([name, account]) => namespaceGoal(name, account, options));
  },
  remove: none,
  leftovers: none,
  export: none,
  permissions(run) {
    const creates = emrNamespaces(run.config).length + writtenAccountNames(run.config).length > 0;
    const reads = emrNamespaces(run.config).length > 0 || dealsWithServiceAccounts(run);
    return {
      read: when(reads, { rules: [coreRule(["get"], "namespaces")] }),
      apply: when(creates, { rules: [coreRule(["create"], "namespaces")] }),
      delete: [],
    };
  },
};
