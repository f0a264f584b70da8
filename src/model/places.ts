/* Which line of which file an address comes from. */
import { EMR_ROLE } from "./access.ts";
import { type Address, addressOf, keyOf, kindOf, workloadInAddress, workloadKey } from "./address.ts";
import { principalKey } from "./arn.ts";
import { type ClusterConfig, hasFile, type MappingConfig, type Section } from "./config.ts";
import { memoizeFor } from "./memoize.ts";
import { keysNaming } from "./permission-set.ts";
import type { Position } from "./plan.ts";

export function showPosition({ file, line, column }: Position): string {
  return `${file}:${line}:${column}`;
}

/** The object that a role is declared inside. Any other address stands for itself. */
export function parentAddress(address: Address): Address {
  if (kindOf(address) !== "role") return address;
  const [, purpose, name = ""] = address.split("/");
  if (purpose === "addon") return addressOf("addon", name);
  return addressOf(purpose === "irsa" ? "service-account" : "pod-identity", workloadInAddress(address) ?? "");
}

/** The sections that may declare each kind, its own first. A migration makes one kind out of another's item. */
const SECTIONS_OF: Partial<Record<ReturnType<typeof kindOf>, Section[]>> = {
  "service-account": ["serviceAccounts", "associations"],
  "pod-identity": ["associations", "serviceAccounts"],
  "access-entry": ["accessEntries", "mappings"],
  "aws-auth": ["mappings"],
  rbac: ["mappings"],
  addon: ["addons"],
  "auth-mode": ["authenticationMode"],
};

function itemKeys(address: Address): string[] {
  const key = keyOf(address);
  if (kindOf(address) === "rbac") return [key.replace(/\/.*/, "")];
  return key.startsWith("arn:") ? keysNaming(key) : [key];
}

function mappingKey(mapping: MappingConfig): string {
  if (mapping.type === "principal") return principalKey(mapping.arn);
  return mapping.type === "account" ? mapping.account : mapping.namespace;
}

type Items = Record<Section, Map<string, Position>>;

const itemsOf: (config: ClusterConfig) => Items = memoizeFor((config) => {
  const index = <Item extends { at: Position }>(items: Item[] = [], key: (item: Item) => string) =>
    new Map(items.map((item) => [key(item), item.at]));
  const ofWorkload = ({ namespace, name }: { namespace: string; name: string }) =>
    workloadKey(namespace, name);
  return {
    serviceAccounts: index(config.serviceAccounts, ofWorkload),
    associations: index(config.associations, ofWorkload),
    accessEntries: index(config.accessEntries, ({ principalArn }) => principalKey(principalArn)),
    mappings: index(config.mappings, mappingKey),
    addons: index(config.addons, ({ name }) => name.toLowerCase()),
    authenticationMode: new Map(config.sections.authenticationMode?.map((at) => ["", at])),
  };
});

/** Where the files declare an object, if they do. */
export function declaredAt(config: ClusterConfig, address: Address): Position | undefined {
  const holder = parentAddress(address);
  const sections = SECTIONS_OF[kindOf(holder)] ?? [];
  const keys = itemKeys(holder);
  const own = sections
    .flatMap((section) => keys.map((key) => itemsOf(config)[section].get(key)))
    .find(Boolean);
  const isEmrRow = kindOf(address) === "aws-auth" && address.endsWith(`:role/${EMR_ROLE}`);
  return own ?? (isEmrRow ? config.mappings?.find(({ type }) => type === "emr-containers")?.at : undefined);
}

/** An object's declaration. Without one: its section, in each file that has it, or else the cluster's first document. */
export function placesOf(config: ClusterConfig, address: Address | undefined): Position[] {
  const declared = address && declaredAt(config, address);
  if (declared) return [declared];
  const [section] = (address && SECTIONS_OF[kindOf(parentAddress(address))]) ?? [];
  const places = (section && config.sections[section]) ?? [];
  return places.length > 0 || !hasFile(config) ? places : [config.at];
}
