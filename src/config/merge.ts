import { type ConfigItem, hasIdentity, keyOfItem, nameOfItem, sameMeaning } from "../model/config-items.ts";
import { type AddonConfig, type ClusterConfig, type RoleChoice, SECTIONS } from "../model/config.ts";
import { groupBy } from "../model/group.ts";
import type { Position } from "../model/plan.ts";
import type { DocumentPart, Stated } from "./document.ts";
import { MAX_ENTRIES, TOO_MANY_ENTRIES } from "./limits.ts";
import { type Problems, quote, showPosition } from "./problems.ts";

interface Placed {
  at: Position;
}

interface ItemKind {
  noun: string;
  /** eksctl takes an exact repeat within a document. */
  mayRepeat?: boolean;
}

function agreed<Value>(
  label: string,
  all: (Stated<Value> | undefined)[],
  problems: Problems,
): Value | undefined {
  const [first, ...others] = all.filter((each) => each !== undefined);
  if (!first) return undefined;
  for (const { value, at } of others.filter((other) => other.value !== first.value)) {
    const there = `${quote(String(first.value))} at ${showPosition(first.at)}`;
    problems.error(
      "conflict",
      at,
      `${label} is ${quote(String(value))} at ${showPosition(at)} but ${there}. Make them agree.`,
    );
  }
  return first.value;
}

function joined<Item extends ConfigItem>(
  lists: (Item[] | undefined)[],
  kind: ItemKind,
  problems: Problems,
): Item[] | undefined {
  if (lists.every((list) => list === undefined)) return undefined;
  const byKey = new Map<string, { item: Item; document: number }>();
  for (const [document, list] of lists.entries()) {
    for (const item of list ?? []) {
      const key = keyOfItem(item);
      const first = byKey.get(key);
      if (!first) {
        byKey.set(key, { item, document });
        continue;
      }
      const subject = `The ${kind.noun} ${nameOfItem(item)}`;
      const places = `at ${showPosition(first.item.at)} and at ${showPosition(item.at)}`;
      const isSame = sameMeaning(item, first.item);
      const twice = `${subject} is declared twice, ${places}. Keep one.`;
      if (isSame && (kind.mayRepeat || first.document !== document)) {
        if (first.document === document) problems.warn("duplicate-entry", item.at, twice);
      } else if (first.document === document) problems.error("duplicate-entry", item.at, twice);
      else problems.error("conflict", item.at, `${subject} is declared differently ${places}. Keep one.`);
    }
  }
  return Array.from(byKey.values(), ({ item }) => item);
}

const ADDON: ItemKind = { noun: "add-on", mayRepeat: true };

/** A cluster's own file may list an add-on whose identity another file gives. */
function joinedAddons(parts: DocumentPart[], problems: Problems): AddonConfig[] | undefined {
  const all = parts.flatMap((part) => part.addons ?? []);
  const withIdentity = new Set(all.filter(hasIdentity).map((addon) => addon.name.toLowerCase()));
  const counts = (addon: AddonConfig) => hasIdentity(addon) || !withIdentity.has(addon.name.toLowerCase());
  const lists = parts.map((part) => part.addons?.filter(counts));
  return joined(lists, ADDON, problems);
}

function mergedTags(parts: DocumentPart[], problems: Problems): ClusterConfig["tags"] {
  const byKey = groupBy(
    parts.flatMap((part) => [...part.tags]),
    ([key]) => key,
  );
  return Object.fromEntries(
    Array.from(byKey, ([key, pairs]) => {
      const stated = pairs.map(([, tag]) => tag);
      return [key, agreed(`The tag ${quote(key)}`, stated, problems) ?? ""];
    }),
  );
}

function warnOfSharedRoleNames(entries: (Placed & { role: RoleChoice })[], problems: Problems): void {
  const firstUse = new Map<string, Position>();
  for (const { role, at } of entries) {
    const name = "make" in role ? role.make.roleName : undefined;
    if (name === undefined) continue;
    const first = firstUse.get(name.toLowerCase());
    if (first) {
      const message = `The role name ${name} is also asked for at ${showPosition(first)}, and only one entry can make it. Rename one, or give the role's ARN.`;
      problems.warn("shared-role-name", at, message);
    } else firstUse.set(name.toLowerCase(), at);
  }
}

function checkWhole(config: ClusterConfig, problems: Problems): void {
  const { serviceAccounts = [], associations = [], accessEntries = [], mappings = [], addons = [] } = config;
  const count = [serviceAccounts, associations, accessEntries, mappings, addons].flat().length;
  if (count > MAX_ENTRIES) problems.error("too-many-entries", config.at, TOO_MANY_ENTRIES);

  if (accessEntries[0] && config.authenticationMode === "CONFIG_MAP") {
    const message =
      "Access entries do not work with authenticationMode CONFIG_MAP. Use API_AND_CONFIG_MAP or API.";
    problems.error("incompatible-fields", accessEntries[0].at, message);
  }
  if (serviceAccounts[0] && !config.withOidc) {
    const message =
      "iam.serviceAccounts needs an OIDC provider: none is made without iam.withOIDC: true, and eksctl refuses the file. Add it.";
    problems.warn("oidc-not-enabled", serviceAccounts[0].at, message);
  }
  const ofAddons = addons.flatMap((addon) => addon.associations ?? []);
  warnOfSharedRoleNames([...serviceAccounts, ...associations, ...ofAddons], problems);
}

/** Joins the documents of one cluster, and makes the checks that need them all. */
export function mergeParts(parts: [DocumentPart, ...DocumentPart[]], problems: Problems): ClusterConfig {
  const each = <Key extends keyof DocumentPart>(key: Key) => parts.map((part) => part[key]);
  const { at, name = "", region = "" } = parts[0];
  const config: ClusterConfig = {
    at,
    name,
    region,
    tags: mergedTags(parts, problems),
    assumeRoleArn: agreed("idrecon/assume-role-arn", each("assumeRoleArn"), problems),
    expectAccount: agreed("idrecon/account", each("expectAccount"), problems),
    owner: agreed("idrecon/owner", each("owner"), problems),
    sharesRolesWith: agreed("idrecon/share-roles-with", each("sharesRolesWith"), problems),
    withOidc: agreed("iam.withOIDC", each("withOidc"), problems) ?? false,
    authenticationMode: agreed("authenticationMode", each("authenticationMode"), problems),
    autoApplyAssociations:
      agreed("autoApplyPodIdentityAssociations", each("autoApplyAssociations"), problems) ?? false,
    serviceAccounts: joined(each("serviceAccounts"), { noun: "service account" }, problems),
    associations: joined(each("associations"), { noun: "association for" }, problems),
    accessEntries: joined(each("accessEntries"), { noun: "access entry for" }, problems),
    mappings: joined(each("mappings"), { noun: "mapping for", mayRepeat: true }, problems),
    addons: joinedAddons(parts, problems),
    managedNodeGroups: [...new Set(each("managedNodeGroups").flat())],
    fargateProfiles: [...new Set(each("fargateProfiles").flat())],
    sections: Object.fromEntries(
      SECTIONS.map((name) => [name, parts.flatMap(({ sections }) => sections[name] ?? [])]),
    ),
    findings: [],
  };
  checkWhole(config, problems);
  return config;
}
