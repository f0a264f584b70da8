import { entryFact, entryIndex } from "../../kinds/access-entry/live.ts";
import { entryRemovalGoal } from "../../kinds/access-entry/remove.ts";
import { associationRemovalGoal } from "../../kinds/association/diff.ts";
import { associationFact, associationIndexFact } from "../../kinds/association/live.ts";
import { mappingRemovalGoal } from "../../kinds/aws-auth/diff.ts";
import { awsAuthFact, effectiveRows } from "../../kinds/aws-auth/live.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import { rbacAddress, rbacRemovalGoal } from "../../kinds/rbac/diff.ts";
import { EMR, markedRbacFact } from "../../kinds/rbac/live.ts";
import { locateRole } from "../../kinds/role/locate.ts";
import { formerIdentity, roleAddress, type RoleSource } from "../../kinds/role/spec.ts";
import { lastingAssociation } from "../../kinds/role/trust-plan.ts";
import { markedDirectRoles, type MarkedRole, markedStacks } from "../../kinds/role/undeclared.ts";
import { hasSupersededRole, shedRole } from "../../kinds/service-account/diff.ts";
import {
  annotatedRole,
  type LiveServiceAccount,
  serviceAccountFact,
  serviceAccountIndexFact,
} from "../../kinds/service-account/live.ts";
import { serviceAccountRemovalGoal } from "../../kinds/service-account/remove.ts";
import { nodeTypeOf, STANDARD } from "../../model/access.ts";
import { type Address, addressOf } from "../../model/address.ts";
import { isServiceLinkedRole, principalKey, rowKey } from "../../model/arn.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { type Goal, type ReconcileOptions, unchanged } from "../../model/goal.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { specsAmong } from "./role-specs.ts";
import type { WorkloadSpecs } from "./specs.ts";

export const NOT_DECLARED = "is no longer in the file";

export interface Survey {
  config: ClusterConfig;
  specs: WorkloadSpecs;
  options: ReconcileOptions;
  /** The goals of what the file declares. */
  goals: Goal[];
}

/** An undeclared object with our mark. */
export interface Leftover {
  /** The goal that removes it. */
  goal: Goal;
  section: string;
  /** The file has that section, so a prune may take it. */
  inFile: boolean;
}

export interface Scan {
  what: string;
  inFile: boolean;
  /** When it is worth its reads. A prune also looks beyond the file's sections, to say what stays there. */
  runs: "always" | "its section" | "pruning";
  find(snapshot: Snapshot): { leftovers: Leftover[]; findings?: Finding[] };
}

const SECTIONS = {
  serviceAccounts: "iam.serviceAccounts",
  associations: "iam.podIdentityAssociations",
  accessEntries: "accessConfig.accessEntries",
  mappings: "iamIdentityMappings",
  addons: "addons",
};

function leftover(goal: Goal, section: keyof typeof SECTIONS, config: ClusterConfig): Leftover {
  return { goal, section: SECTIONS[section], inFile: config[section] !== undefined };
}

function subjectsUnder(prefix: string, { goals }: Survey): string[] {
  return goals.flatMap(({ address, incidental }) =>
    address.startsWith(prefix) && !incidental ? [address.slice(prefix.length)] : [],
  );
}

export function objectScans(survey: Survey): Scan[] {
  const { config, specs } = survey;
  const mapped = config.mappings !== undefined;
  const prunesAccounts = survey.options.prune && config.associations !== undefined;
  const scan = (
    what: string,
    inFile: boolean,
    runs: Scan["runs"],
    find: (survey: Survey, snapshot: Snapshot) => ReturnType<Scan["find"]>,
  ): Scan => ({ what, inFile, runs, find: (snapshot) => find(survey, snapshot) });
  const usesAccounts = config.serviceAccounts !== undefined || specs.accounts.size > 0 || prunesAccounts;
  return [
    scan("associations", config.associations !== undefined, "always", leftoverAssociations),
    scan("access entries", config.accessEntries !== undefined, "always", leftoverEntries),
    scan("ServiceAccounts", usesAccounts, "its section", leftoverAccounts),
    scan("aws-auth rows", mapped, "its section", leftoverMappings),
    scan("RBAC objects", mapped, "its section", leftoverRbac),
  ];
}

function leftoverAssociations(
  { config, specs, options }: Survey,
  snapshot: Snapshot,
): { leftovers: Leftover[] } {
  const keys = [...snapshot.get(associationIndexFact).keys()].filter(
    (key) => !specs.associations.has(key) && !specs.yielded.has(key),
  );
  const leftovers = mapTogether(keys, (key) => {
    const live = snapshot.get(associationFact, key);
    if (live?.tags[OWNER_MARK] !== options.owner || live.addon) return [];
    return [leftover(associationRemovalGoal(key, NOT_DECLARED, options), "associations", config)];
  });
  return { leftovers: leftovers.flat() };
}

function leftoverEntries(survey: Survey, snapshot: Snapshot): ReturnType<Scan["find"]> {
  const { config, options } = survey;
  const declared = new Set(subjectsUnder("access-entry/", survey).map(principalKey));
  const arns = [...entryIndex(snapshot)].flatMap(([key, spellings]) => (declared.has(key) ? [] : spellings));
  const entries = mapTogether(arns, (arn) => snapshot.get(entryFact, arn) ?? []).flat();
  const unmanaged = entries.filter(
    ({ type, tags, principalArn }) =>
      config.accessEntries &&
      type === STANDARD &&
      !(OWNER_MARK in tags) &&
      !isServiceLinkedRole(principalArn),
  );
  return {
    leftovers: entries
      .filter(({ tags }) => tags[OWNER_MARK] === options.owner)
      .map(({ principalArn }) =>
        leftover(entryRemovalGoal(principalArn, NOT_DECLARED, options), "accessEntries", config),
      ),
    findings: unmanaged.map(({ principalArn }) =>
      leftAlone(addressOf("access-entry", principalArn), "entry"),
    ),
  };
}

function leftAlone(address: Address, what: string): Finding {
  const message = `The cluster has this ${what}, and the file does not. It is left alone, and its access remains.`;
  return { code: "unmanaged", severity: "info", address, message };
}

function leftoverAccounts(survey: Survey, snapshot: Snapshot): { leftovers: Leftover[] } {
  const { specs, options } = survey;
  const marked = [...snapshot.get(serviceAccountIndexFact).values()].filter(
    ({ key, labels }) =>
      labels[OWNER_MARK] === options.owner && !specs.accounts.has(key) && !specs.irsaRoles.has(key),
  );
  return { leftovers: mapTogether(marked, (live) => leftoverAccount(live, survey, snapshot) ?? []).flat() };
}

function leftoverAccount(live: LiveServiceAccount, survey: Survey, snapshot: Snapshot): Leftover | undefined {
  const { config, specs, options } = survey;
  const { key } = live;
  const declared = specs.associations.get(key);
  if (declared) {
    if (!hasSupersededRole(live, declared.role, options, snapshot)) return undefined;
    return leftover(sheddingGoal(key, declared.role, options), "serviceAccounts", config);
  }
  if (specs.yielded.has(key)) return undefined;
  const goal = serviceAccountRemovalGoal({ key, reason: NOT_DECLARED }, options);
  if (annotatedRole(live)) return leftover(goal, "serviceAccounts", config);
  // With no annotation, it may be a migrated one from a file that has only iam.serviceAccounts.
  const served = !config.serviceAccounts && lastingAssociation(key, true, options, snapshot);
  return leftover(goal, served ? "serviceAccounts" : "associations", config);
}

function sheddingGoal(key: string, role: RoleSource, options: ReconcileOptions): Goal {
  return {
    address: addressOf("service-account", key),
    needs: [],
    removes: true,
    describedBy: [serviceAccountFact],
    decide(snapshot) {
      const live = snapshot.get(serviceAccountFact, key);
      return live && hasSupersededRole(live, role, options, snapshot)
        ? shedRole(live, options)
        : unchanged("matches");
    },
  };
}

function leftoverMappings(survey: Survey, snapshot: Snapshot): ReturnType<Scan["find"]> {
  const { config, options } = survey;
  const declared = new Set(subjectsUnder("aws-auth/", survey).map(rowKey));
  const awsAuth = snapshot.get(awsAuthFact);
  const { owners, rows, accounts, faults } = awsAuth;
  const leftovers = [...owners].flatMap(([key, owner]) => {
    // A row that is not found may be in a part that cannot be parsed.
    const subject =
      rows.get(key)?.at(-1)?.arn ?? (faults.length > 0 || accounts.includes(key) ? key : undefined);
    if (!subject || owner !== options.owner || declared.has(key)) return [];
    return [leftover(mappingRemovalGoal(subject, NOT_DECLARED, options), "mappings", config)];
  });
  const counts = config.mappings && snapshot.get(clusterFact).mode !== "API";
  const unmanaged = effectiveRows(awsAuth).filter(
    (row) => counts && !nodeTypeOf(row) && !owners.has(rowKey(row.arn)) && !declared.has(rowKey(row.arn)),
  );
  return { leftovers, findings: unmanaged.map(({ arn }) => leftAlone(addressOf("aws-auth", arn), "row")) };
}

function leftoverRbac({ config, options, goals }: Survey, snapshot: Snapshot): { leftovers: Leftover[] } {
  // Listing takes rights in every namespace, so only a prune does it where there is no sign of EMR.
  const usesEmr = (): boolean =>
    effectiveRows(snapshot.get(awsAuthFact)).some(({ username }) => username === EMR);
  if (!options.prune && !attemptOr(usesEmr, false)) return { leftovers: [] };
  const leftovers = snapshot
    .get(markedRbacFact, options.owner)
    .filter((namespace) => !goals.some(({ address }) => address === rbacAddress(namespace)))
    .map((namespace) => leftover(rbacRemovalGoal(namespace, NOT_DECLARED, options), "mappings", config));
  return { leftovers };
}

const ROLE_SECTIONS = {
  irsa: "serviceAccounts",
  "pod-identity": "associations",
  "addon-irsa": "addons",
  "addon-pod-identity": "addons",
} as const;

export function leftoverRoles(survey: Survey, removalOf: (role: MarkedRole) => Goal): Scan[] {
  const { config, specs, options } = survey;
  const roles = specsAmong(specs.sources);
  const declared = new Set(roles.map(roleAddress));
  // The roles that a blocked add-on would use by default are not known.
  const inDoubt = specs.addons.filter(({ verdict }) => verdict?.blocked).map(({ spec }) => spec.name);
  const isInherited = (address: Address, snapshot: Snapshot): boolean =>
    roles.some((spec) => {
      if (!spec.mayInherit || roleAddress(formerIdentity(spec)) !== address) return false;
      const location = locateRole(spec, snapshot);
      return "inherited" in location && location.inherited;
    });

  const among = (marked: MarkedRole[], snapshot: Snapshot): { leftovers: Leftover[] } => ({
    leftovers: mapTogether(marked, (role) => {
      const { addon = "", purpose } = role.identity;
      const address = roleAddress(role.identity);
      if (declared.has(address) || inDoubt.includes(addon.toLowerCase())) return [];
      return isInherited(address, snapshot)
        ? []
        : [leftover(removalOf(role), ROLE_SECTIONS[purpose], config)];
    }).flat(),
  });
  const inFile = Boolean(config.serviceAccounts ?? config.associations ?? config.addons);
  return [
    { what: "role stacks", inFile, runs: "always", find: (now) => among(markedStacks(options, now), now) },
    { what: "roles", inFile, runs: "pruning", find: (now) => among(markedDirectRoles(options, now), now) },
  ];
}
