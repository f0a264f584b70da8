import { type Address, addressOf, workloadKey } from "../model/address.ts";
import { parseArn, principalKey } from "../model/arn.ts";
import { statedAccount } from "../model/config-parts.ts";
import type { AccessEntryConfig, ClusterConfig } from "../model/config.ts";
import { declaredAssociations } from "../model/declared-roles.ts";
import { Failure } from "../model/failure.ts";
import { groupBy } from "../model/group.ts";
import { keysNaming } from "../model/permission-set.ts";
import { type Resource, textAt } from "./state.ts";

/* Which of a state's resources are the objects that a cluster's file declares. */

export const ENTRY = "aws_eks_access_entry";
export const POLICY = "aws_eks_access_policy_association";
export const ASSOCIATION = "aws_eks_pod_identity_association";

export interface ResourceMatch {
  resource: Resource;
  address: Address;
}

export interface ResourceMatches {
  declared: ResourceMatch[];
  /** Policy associations of a declared entry that the file does not give it. */
  otherPolicies: ResourceMatch[];
}

/** Each part is empty where the state does not tell. */
interface RegionAndAccount {
  region: string;
  account: string;
}

function placeOf(resource: Resource): RegionAndAccount {
  const arns = ["access_entry_arn", "association_arn", "arn"].map((name) => textAt(resource, name));
  const arn = parseArn(arns.find(Boolean) ?? "");
  return { region: arn?.region || textAt(resource, "region"), account: arn?.account ?? "" };
}

function mayAgree(left: string | undefined, right: string | undefined): boolean {
  return !left || !right || left === right;
}

/** False if the resource shows another region or account than the cluster's. */
export function mayBelongTo(config: ClusterConfig, resource: Resource): boolean {
  const { region, account } = placeOf(resource);
  return mayAgree(region, config.region) && mayAgree(account, statedAccount(config));
}

function narrowed(candidates: Resource[], test: (candidate: Resource) => boolean): Resource[] {
  return candidates.some(test) ? candidates.filter(test) : candidates;
}

/** A policy association has no ARN, and before provider 6 no region, so its entry has to say where it is. */
function policyBelongsTo(config: ClusterConfig, policy: Resource, entries: Resource[]): boolean {
  if (!mayBelongTo(config, policy)) return false;
  const inRegion = entries.filter((entry) => mayAgree(placeOf(entry).region, placeOf(policy).region));
  const ofProvider = narrowed(inRegion, ({ provider }) => provider === policy.provider);
  const nearest = narrowed(ofProvider, ({ module }) => module === policy.module);
  const answers = new Set(nearest.map((entry) => mayBelongTo(config, entry)));
  if (answers.size < 2) return !answers.has(false);
  throw new Failure(
    "ambiguous-state",
    `${policy.address} may be on either of two clusters named ${config.name}. Give the output of \`terraform state pull\`, which tells their providers apart.`,
  );
}

function requireOneAccount(config: ClusterConfig, resources: Resource[]): void {
  const accounts = new Set(resources.map((resource) => placeOf(resource).account).filter(Boolean));
  if (accounts.size < 2) return;
  throw new Failure(
    "ambiguous-state",
    `The state has a cluster ${config.name} in ${config.region} in several accounts. Name this one's with the annotation idrecon/account.`,
    config.at,
  );
}

function entryFinder({ accessEntries = [] }: ClusterConfig): (arn: string) => AccessEntryConfig | undefined {
  const byKey = new Map(accessEntries.map((entry) => [principalKey(entry.principalArn), entry]));
  return (arn) => keysNaming(arn).flatMap((key) => byKey.get(key) ?? [])[0];
}

export function matchCluster(config: ClusterConfig, state: Resource[]): ResourceMatches {
  const named = state.filter((resource) => textAt(resource, "cluster_name") === config.name);
  const ofType = (type: string): Resource[] => named.filter((resource) => resource.type === type);
  const principalOf = (resource: Resource): string => textAt(resource, "principal_arn");
  const isHere = (resource: Resource): boolean => mayBelongTo(config, resource);
  requireOneAccount(config, [...ofType(ENTRY), ...ofType(ASSOCIATION)].filter(isHere));

  const matches: ResourceMatches = { declared: [], otherPolicies: [] };
  const declaredEntry = entryFinder(config);
  const entries = groupBy(ofType(ENTRY), (entry) => principalKey(principalOf(entry)));
  for (const resource of [...ofType(ENTRY).filter(isHere), ...ofType(POLICY)]) {
    const entry = declaredEntry(principalOf(resource));
    if (!entry) continue;
    const match = { resource, address: addressOf("access-entry", entry.principalArn) };
    if (resource.type === ENTRY) matches.declared.push(match);
    else if (policyBelongsTo(config, resource, entries.get(principalKey(principalOf(resource))) ?? [])) {
      const isDeclared = entry.policies?.some(
        ({ policyArn }) => policyArn === textAt(resource, "policy_arn"),
      );
      matches[isDeclared ? "declared" : "otherPolicies"].push(match);
    }
  }
  for (const resource of ofType(ASSOCIATION).filter(isHere)) {
    const key = workloadKey(textAt(resource, "namespace"), textAt(resource, "service_account"));
    if (declaredAssociations(config).has(key))
      matches.declared.push({ resource, address: addressOf("pod-identity", key) });
  }
  return matches;
}
