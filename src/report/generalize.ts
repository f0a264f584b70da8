/* The wordings of one cluster's change, note or finding in which other clusters may share it. */
import { kindOf } from "../model/address.ts";
import { groupBy } from "../model/group.ts";
import type { ClusterReport } from "../model/plan.ts";

export interface Generalized<Item> {
  item: Item;
  /** Equal for equal items. */
  key: string;
  /** How many kinds of value were replaced. */
  variables: number;
}

type Generalize = <Item>(item: Item) => Generalized<Item>[];
type Rewrite = (text: string) => string;

/** These hold the report's own words, which a cluster may happen to be named after. */
const OWN_WORDS = ["action", "code", "direction", "held", "path", "result", "risks", "severity"];

export function variable(name: string, value: string | undefined): Rewrite {
  if (!value) return (text) => text;
  const word = new RegExp(
    `(?<![A-Za-z0-9]|\\$\\{(?:cluster\\.)?)${value.replace(/\W/g, "\\$&")}(?![A-Za-z0-9])`,
    "g",
  );
  return (text) => (text.includes(value) ? text.replace(word, `\${cluster.${name}}`) : text);
}

const SET_ROLE = /(?<=:(\d{12}):role\/(?:[\w.-]+\/)*)(AWSReservedSSO_[\w+=,.@-]+_)[0-9a-f]{16}\b/g;

/** A permission set's role has another suffix in each account. Where an account has two, the suffix matters. */
function withoutSetSuffixes(clusters: ClusterReport[]): Rewrite {
  const addresses = clusters.flatMap(({ changes }) => changes.map(({ address }) => address));
  const roles = addresses.flatMap((address) => [...address.matchAll(SET_ROLE)]);
  const bySet = groupBy(roles, ([, account, set]) => `${account} ${set}`);
  return (text) =>
    text.replace(SET_ROLE, (role, account: string, set: string) =>
      bySet.get(`${account} ${set}`)?.every(([other]) => other === role) ? `${set}*` : role,
    );
}

const GENERATED_NAME = /\beksctl-[\w-]+-Role1-[A-Za-z0-9]+/g;

/** CloudFormation ends a role's name at random. Only a role that the report shows is known to be an address's. */
function withoutGeneratedNames({ changes }: ClusterReport): Rewrite {
  const roles = changes.filter(({ address }) => kindOf(address) === "role");
  const addresses = new Map(
    roles.map(({ address, fields }) => [fields.find(({ path }) => path === "roleName")?.from, address]),
  );
  return (text) =>
    text.replace(GENERATED_NAME, (name) => (addresses.has(name) ? `(name of ${addresses.get(name)})` : name));
}

function rewritten(value: unknown, rewrite: Rewrite, isTop: boolean = true): unknown {
  if (typeof value === "string") return rewrite(value);
  if (Array.isArray(value)) return value.map((element) => rewritten(element, rewrite, isTop));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [
      isTop ? key : rewrite(key),
      isTop && OWN_WORDS.includes(key)
        ? field
        : rewritten(field, rewrite, isTop && !["from", "to"].includes(key)),
    ]),
  );
}

/**
 * Gives an item as it is, and with each choice of the cluster's issuer, account, region and name as variables. Each is a
 * choice, as all clusters may name one cluster's account, or a role that has its name.
 */
export function generalizer(clusters: ClusterReport[]): (cluster: ClusterReport) => Generalize {
  const withoutSuffixes = withoutSetSuffixes(clusters);
  return (cluster) => generalizations(cluster, withoutSuffixes);
}

function generalizations(cluster: ClusterReport, withoutSuffixes: Rewrite): Generalize {
  const account = variable("account", cluster.account);
  const issuer = variable("issuer", cluster.issuer);
  const withoutNames = withoutGeneratedNames(cluster);
  const rewrites: Rewrite[] = [
    (text) => issuer(withoutNames(text)),
    (text) => account(withoutSuffixes(text)),
    variable("region", cluster.region),
    variable("name", cluster.name),
  ];
  return <Item>(literal: Item) => {
    const text = JSON.stringify(literal);
    // A live value may hold a variable that nobody filled in, which must not pass for one of ours.
    if (text.includes("${cluster.")) return [{ item: literal, key: `literal ${text}`, variables: 0 }];
    const wordings = [{ item: literal, key: text, variables: 0 }];
    for (const rewrite of rewrites) {
      const more = wordings.flatMap((earlier) => {
        const item = rewritten(earlier.item, rewrite) as Item;
        const key = JSON.stringify(item);
        return key === earlier.key ? [] : [{ item, key, variables: earlier.variables + 1 }];
      });
      wordings.push(...more);
    }
    return wordings;
  };
}
