import { liveEntry } from "../kinds/access-entry/live.ts";
import { associationFact } from "../kinds/association/live.ts";
import { roleFact } from "../kinds/iam/live.ts";
import { locateRole } from "../kinds/role/locate.ts";
import { specsAmong } from "../kinds/role/sources.ts";
import { roleAddress } from "../kinds/role/spec.ts";
import { serviceAccountFact } from "../kinds/service-account/live.ts";
import { workloadSpecs } from "../kinds/common/workload-specs.ts";
import { addressOf } from "../model/address.ts";
import type { ClusterConfig } from "../model/config.ts";
import { defaultOptions } from "../model/goal.ts";
import type { StringMap } from "../model/json.ts";
import { OWNER_MARK } from "../model/ownership.ts";
import { mapTogether, type Snapshot } from "../model/snapshot.ts";
import { CANARY } from "./canary-config.ts";

type MarkLookup = [address: string, marks: () => StringMap | undefined];

/** The objects that have a name of the canary's and lack its mark. A run would adopt them, and then delete them. */
export function nameClashes(whole: ClusterConfig, snapshot: Snapshot): string[] {
  const { associations = [], serviceAccounts = [], accessEntries = [] } = whole;
  const { sources } = workloadSpecs(whole, defaultOptions({ owner: CANARY }), snapshot);
  const lookups: MarkLookup[] = [
    ...[...associations, ...serviceAccounts].flatMap(({ namespace, name }): MarkLookup[] => {
      const key = `${namespace}/${name}`;
      return [
        [addressOf("pod-identity", key), () => snapshot.get(associationFact, key)?.tags],
        [addressOf("service-account", key), () => snapshot.get(serviceAccountFact, key)?.labels],
      ];
    }),
    ...accessEntries.map(
      ({ principalArn: arn }): MarkLookup => [
        addressOf("access-entry", arn),
        () => liveEntry(arn, snapshot)?.tags,
      ],
    ),
    ...specsAmong(sources).map(
      (spec): MarkLookup => [
        roleAddress(spec),
        () => {
          const location = locateRole(spec, snapshot);
          if ("stack" in location) return location.stack.tags;
          if ("role" in location) return location.role.tags;
          return spec.config.roleName ? snapshot.get(roleFact, spec.config.roleName)?.tags : undefined;
        },
      ],
    ),
  ];
  return mapTogether(lookups, ([address, read]) => {
    const marks = read();
    return marks && marks[OWNER_MARK] !== CANARY ? [address] : [];
  }).flat();
}
