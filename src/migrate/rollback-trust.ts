import { sameStatements } from "../iam/canonical.ts";
import { irsaStatement, judgeSubject, subjectOf, subjectsIn } from "../iam/trust.ts";
import { clusterFact } from "../kinds/cluster/live.ts";
import { oidcProviderFact } from "../kinds/oidc-provider/live.ts";
import { ROLE_FACTS } from "../kinds/role/diff.ts";
import { isMarkedStatement, markedStatement } from "../kinds/role/direct-record.ts";
import { isMadeFor, originOf, type RoleOrigin } from "../kinds/role/holder.ts";
import { restoredTags } from "../kinds/role/migrated-tags.ts";
import { diffTrust } from "../kinds/trust/diff.ts";
import type { WorkloadKey } from "../model/address.ts";
import { block, type Goal, type ReconcileOptions } from "../model/goal.ts";
import { groupBy } from "../model/group.ts";
import { type JsonObject, sortedSet } from "../model/json.ts";
import type { Blocked } from "../model/plan.ts";
import { mapTogether, type Snapshot } from "../model/snapshot.ts";
import type { Candidate } from "./candidates.ts";
import { trustTarget } from "./role-trust.ts";
import { audienceOf } from "./rollback-candidates.ts";

interface TokenSubject {
  key: WorkloadKey;
  audience: string;
}

const NO_PROVIDER: Blocked = {
  code: "missing-oidc-provider",
  message:
    "IRSA needs the cluster's IAM OIDC provider, and there is none. Apply a file with iam.withOIDC: true, then run again.",
};

/** Lets the ServiceAccounts that share one role assume it by IRSA again. */
export function irsaTrustGoal(users: Candidate[], options: ReconcileOptions, snapshot: Snapshot): Goal {
  const target = trustTarget(users, snapshot);
  const origin = originOf(target.roleArn, snapshot);
  const { name: cluster, providerArn: provider = "" } = snapshot.get(clusterFact);
  const isOwn = origin && users.some((user) => isMadeFor(origin, user));
  const retag = isOwn ? restoredTags(origin.identity, cluster) : undefined;
  const subjects = mapTogether(users, ({ key }) => ({ key, audience: audienceOf(key, snapshot) }));
  const edit = (trust: JsonObject[]): JsonObject[] => trustingIrsa(trust, provider, subjects, origin);
  return {
    address: target.address,
    needs: [],
    describedBy: ROLE_FACTS,
    decide(now) {
      now.expect(oidcProviderFact);
      const decision = diffTrust({ ...target, reason: "has to trust IRSA again", edit, retag }, options, now);
      return block(decision, now.get(oidcProviderFact) ? undefined : NO_PROVIDER);
    },
  };
}

function trustingIrsa(
  trust: JsonObject[],
  provider: string,
  subjects: TokenSubject[],
  origin: RoleOrigin | undefined,
): JsonObject[] {
  // A condition that cannot be judged is its author's limit, which a second statement would lift.
  const missing = subjects.filter(
    ({ key, audience }) => judgeSubject(trust, provider, subjectOf(key), audience).decision === "deny",
  );
  const ownKey = origin?.identity.key;
  const own = missing.find(({ key }) => key === ownKey);
  const others = groupBy(
    missing.filter((subject) => subject !== own),
    ({ audience }) => audience,
  );

  // A role that either tool made has its entry's statement first, and with no stack it carries our Sid.
  const asOwn = (statement: JsonObject, rest: JsonObject[]): JsonObject[] => {
    const marks = !origin?.stack && !rest.some(isMarkedStatement);
    return [marks ? markedStatement(statement) : statement, ...rest];
  };
  let edited = own
    ? asOwn(irsaStatement(provider, [subjectOf(own.key)], "exact", own.audience), trust)
    : trust;
  for (const [audience, group] of others) {
    const naming = (names: string[]): JsonObject => irsaStatement(provider, names, "exact", audience);
    const added = group.map(({ key }) => subjectOf(key));
    // IAM allows little trust, so they join a statement that lists subjects and does nothing else.
    const list = edited.find((statement) => {
      const names = subjectsIn(statement);
      const isOwn = ownKey && names.includes(subjectOf(ownKey));
      return names.length > 0 && !isOwn && sameStatements([statement], [naming(names)]);
    });
    const statement = { ...list, ...naming(sortedSet([...(list ? subjectsIn(list) : []), ...added])) };
    if (list) edited = edited.map((item) => (item === list ? statement : item));
    else edited = origin?.identity.addon ? asOwn(statement, edited) : [...edited, statement];
  }
  return edited;
}
