import { missingStatements } from "../../iam/canonical.ts";
import { conditionsOf, principalsOf } from "../../iam/statement.ts";
import {
  admitsIrsa,
  irsaStatement,
  missingPodActions,
  podIdentityStatement,
  subjectOf,
  subjectsIn,
  trustsPods,
  trustsProvider,
  withoutSubjects,
} from "../../iam/trust.ts";
import { type Address, splitWorkloadKey } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import type { ReconcileOptions } from "../../model/goal.ts";
import type { JsonObject } from "../../model/json.ts";
import { isMigratedBy, OWNER_MARK } from "../../model/ownership.ts";
import type { Finding } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { associationFact, type LiveAssociation } from "../association/live.ts";
import { clusterFact, type LiveCluster } from "../cluster/live.ts";
import { type RoleSpec, usesOidc } from "./spec.ts";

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

export function wantedStatement(spec: RoleSpec, cluster: LiveCluster): JsonObject {
  if (!usesOidc(spec)) return podIdentityStatement();
  const provider = cluster.providerArn ?? "";
  if (spec.purpose !== "irsa" || spec.subjectPattern === undefined)
    return irsaStatement(provider, spec.users.map(subjectOf), "exact");
  return irsaStatement(
    provider,
    [subjectOf(`${splitWorkloadKey(spec.key).namespace}/${spec.subjectPattern}`)],
    "pattern",
  );
}

/** The association that a ServiceAccount will keep through a prune. Its IRSA entry declares a migrated one. */
export function lastingAssociation(
  key: string,
  pruned: boolean | undefined,
  options: ReconcileOptions,
  snapshot: Snapshot,
): LiveAssociation | undefined {
  const association = snapshot.get(associationFact, key);
  const tags = association?.tags ?? {};
  return pruned && tags[OWNER_MARK] === options.owner && !isMigratedBy(tags, options)
    ? undefined
    : association;
}

/** Whether an IRSA role has become the pod identity role of its own ServiceAccount. */
export function isMigrated(
  spec: RoleSpec,
  roleArn: string,
  options: ReconcileOptions,
  snapshot: Snapshot,
): boolean {
  if (!usesOidc(spec) || (spec.purpose === "addon-irsa" && spec.dropsAssociations)) return false;
  const irsa = spec.purpose === "irsa" ? spec : undefined;
  const declared = irsa?.associatedRole;
  if (declared && !("arn" in declared && samePrincipal(declared.arn, roleArn))) return false;
  const associated = (key: string): string | undefined =>
    lastingAssociation(key, irsa?.prunesAssociation, options, snapshot)?.roleArn;
  return spec.users.some((key) => samePrincipal(associated(key), roleArn));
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
  /** We made the add-on's role for its own ServiceAccounts alone. */
  limited?: boolean;
  /** The statements of the entries that share the role. */
  shared: JsonObject[];
}

export function planTrust(spec: RoleSpec, situation: TrustSituation, snapshot: Snapshot): TrustPlan {
  const cluster = snapshot.get(clusterFact);
  const { live, declared } = situation;
  const own = ownStatement(spec, situation, cluster);
  const outdated = own !== undefined && missingStatements([own], declared).length > 0;
  const superseded = outdated && usesOidc(spec) ? supersededStatement(spec, declared, cluster) : [];
  const staying = missingStatements(live, missingStatements(superseded, situation.shared));
  const others = missingStatements(staying, own ? [own] : []);
  const ownAsSpelled = own ? [missingStatements(staying, others)[0] ?? own] : [];

  const provider = cluster.providerArn ?? "";
  // The predecessor's statement is not reported, as the hand-over goal removes it.
  const isPredecessors = (statement: JsonObject): boolean =>
    spec.predecessor?.identity.purpose === "irsa" &&
    withoutSubjects([statement], provider, [spec.predecessor.identity.key]).length === 0;
  const fromMigration = (statement: JsonObject): boolean =>
    situation.migrated || situation.inherited
      ? trustsPods(statement) || trustsProvider(statement, provider)
      : // A rollback leaves the migration's statement in the template.
        trustsPods(statement) && missingStatements([statement], declared).length === 0;
  return {
    target: [...ownAsSpelled, ...others],
    own,
    declarationOutdated: outdated,
    outside: missingStatements(others, situation.shared).filter(
      (statement) => !fromMigration(statement) && !isPredecessors(statement),
    ),
  };
}

function ownStatement(
  spec: RoleSpec,
  situation: TrustSituation,
  cluster: LiveCluster,
): JsonObject | undefined {
  if (situation.migrated) return undefined;
  if (situation.inherited && missingPodActions(situation.live, cluster, spec.key).length === 0)
    return undefined;
  if (spec.purpose === "addon-irsa") {
    // eksctl's add-on roles trust every ServiceAccount, and what eksctl made is unchanged.
    const provider = cluster.providerArn ?? "";
    const sufficient = situation.declared.find(
      (item) =>
        trustsProvider(item, provider) && spec.users.every((key) => admitsIrsa([item], provider, key)),
    );
    if (sufficient && !(situation.limited && subjectsIn(sufficient).length === 0)) return sufficient;
  }
  return wantedStatement(spec, cluster);
}

/** The entry's earlier statement, which is the first one, when its pattern or the cluster's issuer has changed. */
function supersededStatement(spec: RoleSpec, declared: JsonObject[], cluster: LiveCluster): JsonObject[] {
  const [first] = declared;
  if (!first) return [];
  const ourProvider = trustsProvider(first, cluster.providerArn ?? "");
  // A migration may have removed the entry's own statement, leaving another cluster's first.
  const formerIssuer =
    !declared.some(trustsPods) && principalsOf(first, "Federated").some((arn) => /oidc[.-]eks\./.test(arn));
  const prefix = spec.purpose === "irsa" ? subjectOf(`${splitWorkloadKey(spec.key).namespace}/`) : "";
  const inNamespace = subjectsIn(first).every((subject) => subject.startsWith(prefix));
  const isPattern = conditionsOf(first).some(({ operator }) => operator === "StringLike");
  const namesAnother =
    spec.purpose === "irsa" && !isPattern && subjectsIn(first).some((item) => item !== subjectOf(spec.key));
  return (ourProvider || formerIssuer) && inNamespace && !namesAnother ? [first] : [];
}
