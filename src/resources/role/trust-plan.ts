import { type Address, splitWorkloadKey } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import type { Intent } from "../../model/goal.ts";
import type { JsonObject } from "../../model/json.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import type { Finding } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { missingStatements } from "../../policy/canonical.ts";
import { conditionsOf, principalsOf } from "../../policy/evaluate.ts";
import {
  admitsIrsa,
  irsaStatement,
  missingPodActions,
  podIdentityStatement,
  subjectOf,
  subjectsIn,
  trustsPods,
  trustsProvider,
} from "../../policy/trust.ts";
import { associationFact, type LiveAssociation } from "../association/live.ts";
import { clusterFact, type LiveCluster } from "../cluster/live.ts";
import { type RoleWant, usesOidc } from "./want.ts";

export interface TrustPlan {
  /** The whole trust policy that the role should have. */
  target: JsonObject[];
  /** The statement that the entry itself calls for, unless the trust is to stay as found. */
  own?: JsonObject;
  /** What the role's stack or tags declare is not what the entry calls for. */
  declarationOutdated: boolean;
  /** Live statements that are neither the entry's nor a migration's. */
  outside: JsonObject[];
}

export function wantedStatement(want: RoleWant, cluster: LiveCluster): JsonObject {
  if (!usesOidc(want)) return podIdentityStatement();
  const provider = cluster.providerArn ?? "";
  if (want.subjectPattern === undefined) return irsaStatement(provider, want.users.map(subjectOf), "exact");
  return irsaStatement(
    provider,
    [subjectOf(`${splitWorkloadKey(want.key).namespace}/${want.subjectPattern}`)],
    "pattern",
  );
}

/** The association that a ServiceAccount will still have after this run, as far as pruning goes. */
export function lastingAssociation(
  key: string,
  pruned: boolean | undefined,
  intent: Intent,
  snapshot: Snapshot,
): LiveAssociation | undefined {
  const association = snapshot.get(associationFact, key);
  return pruned && association?.tags[OWNER_MARK] === intent.owner ? undefined : association;
}

/** Whether an IRSA role has become the pod identity role of its own ServiceAccount. */
export function isMigrated(want: RoleWant, roleArn: string, intent: Intent, snapshot: Snapshot): boolean {
  const { associatedRole: declared } = want;
  const movesOn = declared && !("arn" in declared && samePrincipal(declared.arn, roleArn));
  if (!usesOidc(want) || movesOn || want.dropsAssociations) return false;
  const associated = (key: string): string | undefined =>
    lastingAssociation(key, want.prunesAssociation, intent, snapshot)?.roleArn;
  return want.users.some((key) => samePrincipal(associated(key), roleArn));
}

export function migratedFinding(address: Address): Finding {
  return {
    code: "migrated",
    severity: "info",
    address,
    message:
      "It has moved to pod identity with this role. Its annotation and the role's trust stay as they are.",
    fix: "Move the entry to iam.podIdentityAssociations; `idrecon migrate pod-identity -f FILE --write-config` does that.",
  };
}

export interface TrustSituation {
  live: JsonObject[];
  /** The template's statements, or the one that we marked on a role with no stack. */
  declared: JsonObject[];
  migrated: boolean;
  inherited: boolean;
}

export function planTrust(want: RoleWant, situation: TrustSituation, snapshot: Snapshot): TrustPlan {
  const cluster = snapshot.get(clusterFact);
  const { live, declared } = situation;
  const own = ownStatement(want, situation, cluster);
  const outdated = own !== undefined && missingStatements([own], declared).length > 0;
  const superseded = outdated && usesOidc(want) ? supersededStatement(want, declared, cluster) : [];
  const staying = missingStatements(live, superseded);
  const others = missingStatements(staying, own ? [own] : []);
  const ownAsSpelled = own ? [missingStatements(staying, others)[0] ?? own] : [];

  const provider = cluster.providerArn ?? "";
  const fromMigration = (statement: JsonObject): boolean =>
    (situation.migrated || situation.inherited) &&
    (trustsPods(statement) || trustsProvider(statement, provider));
  return {
    target: [...ownAsSpelled, ...others],
    own,
    declarationOutdated: outdated,
    outside: others.filter((statement) => !fromMigration(statement)),
  };
}

function ownStatement(
  want: RoleWant,
  situation: TrustSituation,
  cluster: LiveCluster,
): JsonObject | undefined {
  if (situation.migrated) return undefined;
  if (situation.inherited && missingPodActions(situation.live, cluster, want.key).length === 0)
    return undefined;
  if (want.purpose === "addon-irsa") {
    // eksctl's add-on roles trust every ServiceAccount, and what eksctl made is unchanged.
    const provider = cluster.providerArn ?? "";
    const sufficient = situation.declared.find(
      (item) =>
        trustsProvider(item, provider) && want.users.every((key) => admitsIrsa([item], provider, key)),
    );
    if (sufficient) return sufficient;
  }
  return wantedStatement(want, cluster);
}

/** The entry's earlier statement, which is the first one, when its pattern or the cluster's issuer has changed. */
function supersededStatement(want: RoleWant, declared: JsonObject[], cluster: LiveCluster): JsonObject[] {
  const [first] = declared;
  if (!first) return [];
  const ourProvider = trustsProvider(first, cluster.providerArn ?? "");
  // A migration may have removed the entry's own statement, leaving another cluster's first.
  const formerIssuer =
    !declared.some(trustsPods) && principalsOf(first, "Federated").some((arn) => /oidc[.-]eks\./.test(arn));
  const prefix = want.purpose === "irsa" ? subjectOf(`${splitWorkloadKey(want.key).namespace}/`) : "";
  const inNamespace = subjectsIn(first).every((subject) => subject.startsWith(prefix));
  const isPattern = conditionsOf(first).some(({ operator }) => operator === "StringLike");
  const namesAnother =
    want.purpose === "irsa" && !isPattern && subjectsIn(first).some((item) => item !== subjectOf(want.key));
  return (ourProvider || formerIssuer) && inNamespace && !namesAnother ? [first] : [];
}
