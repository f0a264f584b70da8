/* Who can act with a ServiceAccount's rights: by running pods as it, entering its pods, or impersonating it. */
import { splitWorkloadKey } from "../../model/address.ts";
import { hasWildcard, matchesGlob } from "../../model/glob.ts";
import type { KubernetesGrant } from "../../model/grant.ts";
import { groupBy } from "../../model/group.ts";
import { memoizeFor } from "../../model/memoize.ts";
import type { PolicyRule } from "../../model/rbac.ts";
import { someOf } from "../../model/words.ts";
import { rulesOf } from "../kubernetes/grants.ts";
import { REQUESTS_OF } from "../kubernetes/risks.ts";
import { allowsSome } from "../kubernetes/rules.ts";
import { type Allowed, isCertain, joinDoubts, type Path } from "./answer.ts";
import { type Holder, subjectOfHolder } from "./holders.ts";
import { pathThrough } from "./kubernetes.ts";

const RUNS = "runs pods as";

interface Way {
  /** To be followed by the ServiceAccount. */
  words: string;
  /** The only ServiceAccounts for which it works. */
  accounts?: string[];
  doubt?: string;
}

function waysInRule(rule: PolicyRule): Way[] {
  const { resourceNames: names } = rule;
  const allowed = (ability: keyof typeof REQUESTS_OF) =>
    REQUESTS_OF[ability].filter((request) => allowsSome(rule, request));
  const doubt = names && `only through the objects named ${someOf(names)}`;
  const runs = allowed("run pods").filter(({ verb }) => verb !== "create" || !names);
  return [
    ...runs.slice(0, 1).map(() => ({ words: RUNS, doubt })),
    ...allowed("enter pods")
      .slice(0, 1)
      .map(() => ({ words: "enters the pods of", doubt })),
    ...allowed("act as ServiceAccounts").map(({ verb }) => ({
      words: verb === "impersonate" ? "impersonates" : "makes a token for",
      accounts: names,
    })),
  ];
}

/** Running pods comes first, as it needs no pod to be there. */
const waysInRules = memoizeFor((rules: PolicyRule[]) =>
  rules.flatMap(waysInRule).sort((left, right) => Number(right.words === RUNS) - Number(left.words === RUNS)),
);

function waysOf(grant: KubernetesGrant): Way[] {
  if (grant.source.type === "node")
    return [{ words: "makes a token for", doubt: "only while one of its pods runs on that node" }];
  if (grant.unknown) return [{ words: "may act as", doubt: "the rules on its path are not known" }];
  return waysInRules(rulesOf(grant));
}

export function reachesAccounts(grant: KubernetesGrant): boolean {
  return waysOf(grant).length > 0;
}

interface Reach {
  holder: Holder;
  grant: KubernetesGrant;
  way: Way;
}

/** A ServiceAccount, or a pattern of them, and the path by which it is allowed. */
interface Target {
  key: string;
  path: Path;
}

function fits({ grant, way }: Reach, key: string): boolean {
  const { namespace, name } = splitWorkloadKey(key);
  const scope = grant.namespace ?? "*";
  const inScope = matchesGlob(scope, namespace) || matchesGlob(namespace, scope);
  return inScope && (way.accounts?.some((account) => matchesGlob(name, account)) ?? true);
}

function pathOnward({ holder, grant, way }: Reach, { key, path }: Target): Path {
  const own = pathThrough(holder, grant, way.doubt);
  const via = [...own.via, `${way.words} ${key}`, ...path.via];
  return { via, doubt: joinDoubts(own.doubt, path.doubt), indirect: true };
}

/** Breadth first, so each path is a shortest one, and a ServiceAccount that is reached is a target in turn. */
function search(first: Target[], reaches: Reach[], found: Map<Holder, Path>): Target[] {
  const byScope = groupBy(reaches, ({ grant: { namespace = "*" } }) =>
    hasWildcard(namespace) ? "*" : namespace,
  );
  const targets = [...first];
  for (const target of targets) {
    const { namespace } = splitWorkloadKey(target.key);
    const scopes = hasWildcard(namespace) ? [...byScope.keys()] : [namespace, "*"];
    for (const reach of scopes.flatMap((scope) => byScope.get(scope) ?? [])) {
      const { holder } = reach;
      if (found.has(holder) || holder.subject === target.key || !fits(reach, target.key)) continue;
      const path = pathOnward(reach, target);
      found.set(holder, path);
      if (holder.kind === "service-account") targets.push({ key: holder.subject, path });
    }
  }
  return targets;
}

/** The holders that can act as one of the allowed ServiceAccounts, each with one path, a certain one if it has any. */
export function reaching(allowed: Allowed[], holders: Holder[]): Allowed[] {
  // A path through a workload says more than one through Kubernetes' own controllers.
  const targets = allowed
    .filter(({ kind }) => kind === "service-account")
    .toSorted((left, right) => Number(left.builtIn ?? false) - Number(right.builtIn ?? false))
    .flatMap(({ subject, paths }) => paths.map((path): Target => ({ key: subject, path })));
  const reaches = holders.flatMap((holder) =>
    holder.grants.flatMap((grant) => waysOf(grant).map((way): Reach => ({ holder, grant, way }))),
  );
  const found = new Map<Holder, Path>();
  const certain = search(
    targets.filter(({ path }) => isCertain(path)),
    reaches.filter(({ holder, grant, way }) => !way.doubt && !holder.doubt && !grant.bySessionName),
    found,
  );
  search([...certain, ...targets.filter(({ path }) => !isCertain(path))], reaches, found);
  return [...found].map(([holder, path]) => ({ ...subjectOfHolder(holder), paths: [path] }));
}
