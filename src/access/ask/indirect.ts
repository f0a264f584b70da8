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
import { type AccessPath, type Allowed, isCertain, joinDoubts } from "./answer.ts";
import { type Holder, subjectOfHolder } from "./holders.ts";
import { pathThrough } from "./kubernetes.ts";

const RUNS = "runs pods as";
const ENTERS = "enters the pods of";

/** One means of acting as a ServiceAccount. */
interface Technique {
  /** To be followed by the ServiceAccount. */
  words: string;
  /** The only ServiceAccounts for which it works. */
  accounts?: string[];
  doubt?: string;
  /** It is by a right on nodes, which no RoleBinding can give. */
  needsCluster?: boolean;
  /** It is a side effect of a right to read, which is not worth telling of a controller that has no pods. */
  isSideEffect?: boolean;
}

/** Kubernetes authorizes the opening of a WebSocket as a `get`. */
const SIDE_EFFECTS = [
  {
    resources: ["pods/exec", "pods/attach"],
    doubt: "only before Kubernetes 1.35, where get is enough for that",
  },
  { resources: ["nodes/proxy"], doubt: "only through the kubelet's API", needsCluster: true },
];

function sideEffectsOf(rule: PolicyRule, limit: string | undefined): Technique[] {
  return SIDE_EFFECTS.filter(({ resources }) =>
    resources.some((resource) => allowsSome(rule, { verb: "get", group: "", resource })),
  ).map(({ doubt, needsCluster }) => ({
    words: ENTERS,
    doubt: joinDoubts(doubt, limit),
    needsCluster,
    isSideEffect: true,
  }));
}

function techniquesInRule(rule: PolicyRule): Technique[] {
  const { resourceNames: names } = rule;
  const allowed = (ability: keyof typeof REQUESTS_OF) =>
    REQUESTS_OF[ability].filter((request) => allowsSome(rule, request));
  const doubt = names && `only through the objects named ${someOf(names)}`;
  const runsPods = allowed("run pods").some(({ verb }) => verb !== "create" || !names);
  const entersPods = allowed("enter pods").length > 0;
  return [
    ...(runsPods ? [{ words: RUNS, doubt }] : []),
    ...(entersPods ? [{ words: ENTERS, doubt }] : []),
    ...allowed("act as ServiceAccounts").map(({ verb }) => ({
      words: verb === "impersonate" ? "impersonates" : "makes a token for",
      accounts: names,
    })),
    ...sideEffectsOf(rule, doubt),
  ];
}

/** Running pods comes first, as it needs no pod to be there. */
const techniquesInRules = memoizeFor((rules: PolicyRule[]) =>
  rules
    .flatMap(techniquesInRule)
    .sort((left, right) => Number(right.words === RUNS) - Number(left.words === RUNS)),
);

function techniquesOf(grant: KubernetesGrant): Technique[] {
  if (grant.source.type === "node")
    return [{ words: "makes a token for", doubt: "only while one of its pods runs on that node" }];
  if (grant.unknown) return [{ words: "may act as", doubt: "the rules on its path are not known" }];
  return techniquesInRules(rulesOf(grant));
}

export function canActAsServiceAccount(grant: KubernetesGrant): boolean {
  return techniquesOf(grant).length > 0;
}

/** A holder's grant that offers a technique. */
interface Pivot {
  holder: Holder;
  grant: KubernetesGrant;
  technique: Technique;
}

/** A ServiceAccount, or a pattern of them, and the path by which it is allowed. */
interface Target {
  key: string;
  path: AccessPath;
  builtIn?: boolean;
}

function fits({ grant, technique }: Pivot, { key, builtIn }: Target): boolean {
  if (technique.isSideEffect && builtIn) return false;
  if (technique.needsCluster && grant.namespace !== undefined) return false;
  const { namespace, name } = splitWorkloadKey(key);
  const scope = grant.namespace ?? "*";
  const inScope = matchesGlob(scope, namespace) || matchesGlob(namespace, scope);
  return inScope && (technique.accounts?.some((account) => matchesGlob(name, account)) ?? true);
}

function extendPath({ holder, grant, technique }: Pivot, { key, path }: Target): AccessPath {
  const own = pathThrough(holder, grant, technique.doubt);
  const via = [...own.via, `${technique.words} ${key}`, ...path.via];
  return { via, doubt: joinDoubts(own.doubt, path.doubt), indirect: true };
}

/** Breadth first, so each path is a shortest one, and a ServiceAccount that is reached is a target in turn. */
function search(first: Target[], pivots: Pivot[], found: Map<Holder, AccessPath>): Target[] {
  const byScope = groupBy(pivots, ({ grant: { namespace = "*" } }) =>
    hasWildcard(namespace) ? "*" : namespace,
  );
  const targets = [...first];
  for (const target of targets) {
    const { namespace } = splitWorkloadKey(target.key);
    const scopes = hasWildcard(namespace) ? [...byScope.keys()] : [namespace, "*"];
    for (const pivot of scopes.flatMap((scope) => byScope.get(scope) ?? [])) {
      const { holder } = pivot;
      if (found.has(holder) || holder.subject === target.key || !fits(pivot, target)) continue;
      const path = extendPath(pivot, target);
      found.set(holder, path);
      if (holder.kind === "service-account")
        targets.push({ key: holder.subject, path, builtIn: holder.builtIn });
    }
  }
  return targets;
}

/** The holders that can act as one of the allowed ServiceAccounts, each with one path, a certain one if it has any. */
export function indirectlyAllowed(allowed: Allowed[], holders: Holder[]): Allowed[] {
  // A path through a workload says more than one through Kubernetes' own controllers.
  const targets = allowed
    .filter(({ kind }) => kind === "service-account")
    .toSorted((left, right) => Number(left.builtIn ?? false) - Number(right.builtIn ?? false))
    .flatMap(({ subject, paths, builtIn }) => paths.map((path): Target => ({ key: subject, path, builtIn })));
  const pivots = holders.flatMap((holder) =>
    holder.grants.flatMap((grant) =>
      techniquesOf(grant).map((technique): Pivot => ({ holder, grant, technique })),
    ),
  );
  const found = new Map<Holder, AccessPath>();
  const certain = search(
    targets.filter(({ path }) => isCertain(path)),
    pivots.filter(
      ({ holder, grant, technique }) => !technique.doubt && !holder.doubt && !grant.bySessionName,
    ),
    found,
  );
  search([...certain, ...targets.filter(({ path }) => !isCertain(path))], pivots, found);
  return [...found].map(([holder, path]) => ({ ...subjectOfHolder(holder), paths: [path] }));
}
