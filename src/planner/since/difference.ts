/* What differs between two declarations of one cluster, as the addresses that `--since` selects. */
import { EMR_ROLE } from "../../model/access.ts";
import { EMR } from "../../kinds/rbac/live.ts";
import { type Address, keyOf, kindOf, workloadInAddress, workloadKey } from "../../model/address.ts";
import {
  type ConfigItem,
  type ItemList,
  itemsIn,
  keyOfItem,
  LISTS,
  sameMeaning,
} from "../../model/config-items.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { hasWildcard, matchesGlob } from "../../model/glob.ts";
import { isSetPattern, keysNaming } from "../../model/permission-set.ts";
import { parentAddress } from "../../model/places.ts";

export interface DeclaredEdits {
  covers: (address: Address) => boolean;
  /** The earlier declaration, with only the items that have been edited or removed since. */
  before: ClusterConfig;
}

export type Difference = DeclaredEdits | "whole" | "none";

type Setting = Exclude<keyof ClusterConfig, ItemList>;

/** The kinds that a setting bears on. A change of one that is not listed may bear on anything. */
const AFFECTED_KINDS: Partial<Record<Setting, ReturnType<typeof kindOf>[]>> = {
  at: [],
  sections: [],
  findings: [],
  namedActions: [],
  sharing: [],
  assumeRoleArn: [],
  tags: ["role"],
  withOidc: ["oidc-provider"],
  // Repairs of node access go by this address too.
  authenticationMode: ["auth-mode", "aws-auth"],
  managedNodeGroups: ["auth-mode"],
  fargateProfiles: ["auth-mode"],
  autoApplyAssociations: ["addon"],
};

export function differenceOf(before: ClusterConfig, after: ClusterConfig): Difference {
  const names = new Set([...Object.keys(before), ...Object.keys(after)]);
  for (const list of LISTS) names.delete(list);
  const settings = ([...names] as Setting[]).filter(
    (name) => AFFECTED_KINDS[name]?.length !== 0 && !sameMeaning(before[name], after[name]),
  );
  if (settings.some((name) => !AFFECTED_KINDS[name])) return "whole";
  // A new `[]` is there to prune what an earlier commit left behind, which has no key in either.
  if (LISTS.some((list) => !before[list] && after[list]?.length === 0)) return "whole";
  const kinds = new Set(settings.flatMap((name) => AFFECTED_KINDS[name] ?? []));
  const gone = withoutItemsOf(before, after);
  const edited = [...itemsIn(gone), ...itemsIn(withoutItemsOf(after, before))];
  if (kinds.size + edited.length === 0) return "none";

  const subjects = new Set(edited.flatMap(subjectsOf));
  const patterns = [...subjects].filter((subject) => hasWildcard(subject) && !isSetPattern(subject));
  function covers(address: Address): boolean {
    const holder = parentAddress(address);
    if (kinds.has(kindOf(address)) || kinds.has(kindOf(holder))) return true;
    const workload = workloadInAddress(holder);
    return (workload ? [workload] : keysNaming(keyOf(holder))).some(
      (subject) => subjects.has(subject) || patterns.some((pattern) => matchesGlob(pattern, subject)),
    );
  }
  return { covers, before: gone };
}

/** Keeps the items that `other` lacks, says otherwise, or takes from another document, which changes their mark. */
function withoutItemsOf(config: ClusterConfig, other: ClusterConfig): ClusterConfig {
  const lists = LISTS.map((list) => {
    const others = new Map(other[list]?.map((item) => [keyOfItem(item), item]));
    const differs = (item: ConfigItem): boolean => {
      const twin = others.get(keyOfItem(item));
      const hasMoved = twin && config.sharing?.origins.get(item.at) !== other.sharing?.origins.get(twin.at);
      return hasMoved || !sameMeaning(item, twin);
    };
    return [list, config[list]?.filter(differs)];
  });
  return { ...config, ...Object.fromEntries(lists) };
}

/** A workload's or a principal's objects go together, as one form succeeds or shadows another. */
function subjectsOf(item: ConfigItem): string[] {
  if ("type" in item && item.type === "emr-containers")
    return [workloadKey(item.namespace, EMR), `*/role/${EMR_ROLE.toLowerCase()}`];
  const associations = "associations" in item ? (item.associations ?? []) : [];
  return [item, ...associations].map(keyOfItem);
}
