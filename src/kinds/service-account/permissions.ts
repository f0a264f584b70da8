import type { ClusterConfig } from "../../model/config.ts";
import { sortedSet } from "../../model/json.ts";
import {
  addonReads,
  coreRule,
  dealsWith,
  type KindRights,
  LIST_PODS,
  NO_RIGHTS,
  type PermissionsRun,
  workloadReads,
} from "../common/rights.ts";
import { when } from "../common/statement.ts";

export function serviceAccountPermissions(run: PermissionsRun): KindRights {
  // An annotated ServiceAccount that the file does not declare may be an add-on's.
  const list = { caller: addonReads(run), rules: [coreRule(["get", "list"], "serviceaccounts")] };
  if (!dealsWithServiceAccounts(run))
    return { ...NO_RIGHTS, read: when(run.config.serviceAccounts !== undefined, list) };
  const names = writtenAccountNames(run.config);
  const change = run.prune
    ? coreRule(["patch", "delete"], "serviceaccounts")
    : coreRule(["patch"], "serviceaccounts", names);
  return {
    read: [workloadReads(run), list, LIST_PODS],
    // Kubernetes cannot limit `create` to names.
    apply: [{ rules: [...when(names.length > 0, coreRule(["create"], "serviceaccounts")), change] }],
    delete: [{ rules: [coreRule(["patch", "delete"], "serviceaccounts", names)] }],
  };
}

export function dealsWithServiceAccounts(run: PermissionsRun): boolean {
  const { config, prune } = run;
  const prunes = prune && Boolean(config.serviceAccounts ?? config.associations);
  return dealsWith(run, "service-account", prunes || writtenAccountNames(config).length > 0);
}

/** The ServiceAccounts that a run of the file writes. */
export function writtenAccounts({
  serviceAccounts = [],
  associations = [],
}: ClusterConfig): { namespace: string; name: string }[] {
  return [
    ...serviceAccounts.filter(({ roleOnly }) => !roleOnly),
    ...associations.filter(({ createServiceAccount }) => createServiceAccount),
  ];
}

/** Their names, whatever their namespace. */
export function writtenAccountNames(config: ClusterConfig): string[] {
  return sortedSet(writtenAccounts(config).map(({ name }) => name));
}
