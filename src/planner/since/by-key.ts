import { entryIndexFact, entryOfPrincipal, entryPrincipals } from "../../kinds/access-entry/live.ts";
import { associationFact, associationIndexFact } from "../../kinds/association/live.ts";
import { workloadRolesFact } from "../../kinds/iam/live.ts";
import { markedRbacFact, rbacFact, rbacKey } from "../../kinds/rbac/live.ts";
import { locateRole } from "../../kinds/role/locate.ts";
import { specsAmong } from "../../kinds/role/sources.ts";
import { serviceAccountFact, serviceAccountIndexFact } from "../../kinds/service-account/live.ts";
import { workloadSpecs } from "../../kinds/common/workload-specs.ts";
import { clusterStacksFact } from "../../kinds/stack/live.ts";
import { principalKey } from "../../model/arn.ts";
import { declaredPrincipals, emrNamespaces } from "../../model/config-parts.ts";
import type { ClusterConfig } from "../../model/config.ts";
import type { ReconcileOptions } from "../../model/goal.ts";
import { groupBy } from "../../model/group.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import { isSetPattern, namesPrincipal } from "../../model/permission-set.ts";
import { type Fact, mapTogether, type Snapshot } from "../../model/snapshot.ts";

/**
 * A snapshot whose listings hold only the objects that `before` declared, each looked up by its key. A search
 * for leftovers then finds what has left the file, at the cost of those objects alone.
 */
export function listedByKey(before: ClusterConfig, options: ReconcileOptions, snapshot: Snapshot): Snapshot {
  const specs = () => workloadSpecs(before, { ...options, prune: false }, snapshot);
  const holders = () => mapTogether(specsAmong(specs().sources), (spec) => locateRole(spec, snapshot));
  const found = <Live>(fact: Fact<Live | undefined>, keys: string[]): Live[] =>
    mapTogether(keys, (key) => snapshot.get(fact, key)).filter((live) => live !== undefined);

  const listings = new Map([
    listing(entryIndexFact, () => groupBy(principalsWithEntries(before, snapshot), principalKey)),
    listing(associationIndexFact, () => {
      const { associations, irsaRoles } = specs();
      const live = found(associationFact, [...associations.keys(), ...irsaRoles.keys()]);
      return new Map(live.map(({ key, id }) => [key, id]));
    }),
    listing(serviceAccountIndexFact, () => {
      const live = found(serviceAccountFact, [...specs().accounts.keys()]);
      return new Map(live.map((account) => [account.key, account]));
    }),
    listing(clusterStacksFact, () =>
      holders().flatMap((held) => (held.type === "stack" ? [held.stack] : [])),
    ),
    listing(workloadRolesFact, () => holders().flatMap((held) => ("role" in held ? [held.role] : []))),
    listing(markedRbacFact, () =>
      emrNamespaces(before).filter((namespace) =>
        found(rbacFact, [rbacKey("Role", namespace), rbacKey("RoleBinding", namespace)]).some(
          ({ labels }) => labels[OWNER_MARK] === options.owner,
        ),
      ),
    ),
  ]);
  return {
    get<T>(fact: Fact<T>, key?: string): T {
      const list = listings.get(fact);
      return list ? (list() as T) : snapshot.get(fact, key);
    },
    expect(fact, key) {
      if (!listings.has(fact)) snapshot.expect(fact, key);
    },
  };
}

function listing<T>(fact: Fact<T>, list: () => T): [Fact, () => unknown] {
  return [fact, list];
}

/** A migration may have made an entry of a row. */
function principalsWithEntries(config: ClusterConfig, snapshot: Snapshot): string[] {
  const entriesOf = (arn: string): string[] | string => {
    if (!isSetPattern(arn)) return entryOfPrincipal(arn, snapshot)?.principalArn ?? [];
    // A pattern is no key, and its role may be gone.
    return entryPrincipals(snapshot).filter((listed) => namesPrincipal(arn, listed));
  };
  return [...new Set(mapTogether(declaredPrincipals(config), entriesOf).flat())];
}
