import { workloadKey } from "../../model/address.ts";
import type { ConfigEdit } from "../../model/config-edit.ts";
import { type ConfigItem, type ItemList, keyOfItem } from "../../model/config-items.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { keysNaming, setPatternOf } from "../../model/permission-set.ts";
import type { Position } from "../../model/plan.ts";

/** The item that an edit would change or move. */
function targetOf(edit: ConfigEdit): [ItemList, string] | undefined {
  if (edit.type === "use-pod-identity") return ["serviceAccounts", workloadKey(edit.namespace, edit.name)];
  if (edit.type === "use-irsa") return ["associations", workloadKey(edit.namespace, edit.name)];
  if (edit.type === "addon-pod-identity" || edit.type === "addon-irsa") return ["addons", edit.addon];
  return edit.type === "remove-mapping" ? ["mappings", edit.principalOrAccount] : undefined;
}

/** The item that an edit would add. */
function additionOf(edit: ConfigEdit): [ItemList, string] | undefined {
  if (edit.type === "use-pod-identity") return ["associations", workloadKey(edit.namespace, edit.name)];
  if (edit.type === "list-addon") return ["addons", edit.addon];
  return edit.type === "add-access-entry" ? ["accessEntries", edit.entry.principalArn] : undefined;
}

/**
 * A SharedIdentity speaks for other clusters too, so it is never edited. Gives the edits that are the cluster's
 * own, and the shared items that the others would have changed.
 */
export function ownEdits(
  config: ClusterConfig,
  edits: ConfigEdit[],
): { own: ConfigEdit[]; outdated: Position[] } {
  const origins = config.sharing?.origins;
  if (!origins) return { own: edits, outdated: [] };
  const sharedAt = (item: [ItemList, string] | undefined): Position | undefined => {
    const items: ConfigItem[] = (item && config[item[0]]) ?? [];
    return items.find((each) => origins.has(each.at) && keysNaming(item?.[1] ?? "").includes(keyOfItem(each)))
      ?.at;
  };
  /** A shared row that names its permission set becomes an entry that does. */
  const asShared = (edit: ConfigEdit): ConfigEdit => {
    if (edit.type !== "add-access-entry") return edit;
    const principalArn = setPatternOf(edit.entry.principalArn);
    if (!principalArn || !sharedAt(["mappings", principalArn])) return edit;
    return { ...edit, entry: { ...edit.entry, principalArn } };
  };
  return {
    // An item of the cluster's own would replace the shared one.
    own: edits.filter((edit) => !sharedAt(targetOf(edit)) && !sharedAt(additionOf(edit))).map(asShared),
    outdated: edits.flatMap((edit) => sharedAt(targetOf(edit)) ?? []),
  };
}
