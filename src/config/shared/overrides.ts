import type { ClusterConfig } from "../../model/config.ts";
import { type ItemList, keyOfItem, LISTS, hasIdentity } from "../../model/config-items.ts";
import type { DocumentPart } from "../document.ts";
import { type Problems, showPosition } from "../problems.ts";

/** A shared part without what the cluster's own documents state: those replace it, item by item and whole. */
export function withoutOverridden(
  shared: DocumentPart,
  parts: DocumentPart[],
  own: ClusterConfig,
  problems: Problems,
): DocumentPart {
  function kept(list: ItemList): [ItemList, unknown] {
    const taken = new Set(own[list]?.map(keyOfItem));
    return [list, shared[list]?.filter((item) => !taken.has(keyOfItem(item)))];
  }
  function unlessStated<Key extends keyof DocumentPart>(key: Key): DocumentPart[Key] | undefined {
    return parts.some((part) => part[key] !== undefined) ? undefined : shared[key];
  }
  warnOfLostIdentity(shared, own, problems);
  const authenticationMode = unlessStated("authenticationMode");
  return {
    ...shared,
    ...Object.fromEntries(LISTS.map(kept)),
    withOidc: unlessStated("withOidc"),
    autoApplyAssociations: unlessStated("autoApplyAssociations"),
    authenticationMode,
    sections: { ...shared.sections, authenticationMode: authenticationMode?.at },
  };
}

/** A cluster's file often lists an add-on only to pin its version. */
function warnOfLostIdentity(shared: DocumentPart, { addons = [] }: ClusterConfig, problems: Problems): void {
  for (const addon of (shared.addons ?? []).filter(hasIdentity)) {
    const bare = addons.find((own) => keyOfItem(own) === keyOfItem(addon) && !hasIdentity(own));
    if (!bare) continue;
    const message = `This add-on replaces the one at ${showPosition(addon.at)} whole, so the identity given there is ignored. Repeat it here, or list the add-on only there.`;
    problems.warn("ignored-field", bare.at, message);
  }
}
