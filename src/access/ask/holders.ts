/* Everyone who holds something in Kubernetes. A failed read never throws here: watch the snapshot to learn of it. */
import { subjectOf } from "../../iam/trust.ts";
import { presentArn } from "../../kinds/access-entry/live.ts";
import { clusterRoleBindingsFact, RBAC_FACTS, roleBindingsFact } from "../../kinds/authorization/live.ts";
import { awsAuthFact } from "../../kinds/aws-auth/live.ts";
import { serviceAccountIndexFact } from "../../kinds/service-account/live.ts";
import { EVERYONE, MASTERS_GROUP } from "../../model/access.ts";
import { splitWorkloadKey, type WorkloadKey } from "../../model/address.ts";
import { hasServiceRolePath, nameInArn } from "../../model/arn.ts";
import type { KubernetesGrant } from "../../model/grant.ts";
import { sortedSet } from "../../model/json.ts";
import type { RbacBinding, RbacSubject } from "../../model/rbac.ts";
import { attempt, attemptOr, mapTogether, Unreadable } from "../../model/snapshot.ts";
import { statedGrants } from "../kubernetes/grants.ts";
import { asBound, bindingGrant, boundTo, type KubernetesIdentity, subjectKeyOf } from "../kubernetes/rbac.ts";
import {
  type Access,
  accessOf,
  canSignIn,
  listedPrincipals,
  readableRows,
  withoutDeadEntries,
} from "../sign-in.ts";
import type { World } from "../world.ts";
import type { Subject } from "./answer.ts";

export interface Holder extends Subject {
  /** How it comes to be known to Kubernetes. */
  steps: string[];
  grants: KubernetesGrant[];
  /** Why it may be unable to use them. */
  doubt?: string;
  /** It is a user or a group that one of the listed principals has. */
  mapped?: boolean;
}

/** The grants that bear on a question. */
export type GrantFilter = (grant: KubernetesGrant) => boolean;

/** The bindings that bear on a question, and what they give an identity. */
export interface RelevantRbac {
  wanted: GrantFilter;
  bindings: RbacBinding[];
  grantsOf(identity: KubernetesIdentity): KubernetesGrant[];
}

export function liveBindings({ snapshot }: World): RbacBinding[] {
  return mapTogether([clusterRoleBindingsFact, roleBindingsFact], (fact) =>
    attemptOr(() => snapshot.get(fact), []),
  ).flat();
}

/** Each binding is judged once, and not once for each member of its group. */
export function rbacFor(wanted: GrantFilter, world: World): RelevantRbac {
  for (const fact of RBAC_FACTS) world.snapshot.expect(fact);
  const isWanted = (binding: RbacBinding): boolean =>
    binding.subjects.slice(0, 1).some((as) => wanted(bindingGrant({ binding, as }, world, attempt)));
  const bindings = liveBindings(world).filter(isWanted);
  return {
    wanted,
    bindings,
    grantsOf: (identity) => boundTo(identity, bindings).map((bound) => bindingGrant(bound, world, attempt)),
  };
}

const SIGN_IN_STEPS = {
  entry: "its access entry",
  row: "its aws-auth row",
  account: "aws-auth's mapAccounts",
};
const EKS_ROLE = "AWSServiceRoleForAmazonEKS";
const ACCOUNT_USERNAME = /^system:serviceaccount:([^:]+):([^:]+)$/;
const OWN_NAME = /^(system|eks):/;
const OWN_ROLE = /^(system|eks):|^extension-apiserver-authentication-reader$/;
export const ANONYMOUS: string[] = ["system:unauthenticated", "system:anonymous"];

function grantsOfAccess(access: Access, rbac: RelevantRbac): KubernetesGrant[] {
  const stated = statedGrants(access).filter(({ source }) => source.type !== "identity");
  const groups = sortedSet([...access.groups, EVERYONE]).filter((group) => group !== MASTERS_GROUP);
  const username = access.username ?? access.defaultUsername;
  return [...stated.filter(rbac.wanted), ...rbac.grantsOf({ username, groups })];
}

/** Undefined if it cannot sign in. */
export function principalHolder(arn: string, rbac: RelevantRbac, world: World): Holder | undefined {
  const living = withoutDeadEntries(world);
  const subject = presentArn(arn, world.snapshot);
  const access = attempt(() => accessOf(living, arn));
  if (access instanceof Unreadable) {
    const grant: KubernetesGrant = {
      kind: "kubernetes",
      source: { type: "sign-in" },
      unknown: access.message,
    };
    return { subject, kind: "principal", steps: [], grants: [grant] };
  }
  const works = attempt(() => canSignIn(arn, living));
  if (!access || works === false) return undefined;
  return {
    subject,
    kind: "principal",
    builtIn: (hasServiceRolePath(subject) && nameInArn(subject) === EKS_ROLE) || undefined,
    steps: [SIGN_IN_STEPS[access.via]],
    grants: grantsOfAccess(access, rbac),
    doubt: works instanceof Unreadable ? "it is not known whether IAM still has it" : undefined,
  };
}

function isOwnBinding({ source }: KubernetesGrant): boolean {
  return source.type === "binding" && OWN_NAME.test(source.name) && OWN_ROLE.test(source.role.name);
}

export function serviceAccountHolder(key: WorkloadKey, rbac: RelevantRbac): Holder {
  const { namespace } = splitWorkloadKey(key);
  const groups = ["system:serviceaccounts", `system:serviceaccounts:${namespace}`, EVERYONE];
  const grants = rbac.grantsOf({ username: subjectOf(key), groups });
  const byName = grants.filter(({ source }) => source.type === "binding" && source.as.kind === "User");
  const builtIn = namespace === "kube-system" && byName.length > 0 && byName.every(isOwnBinding);
  return { subject: key, kind: "service-account", builtIn: builtIn || undefined, steps: [], grants };
}

function bareHolder({ kind, name }: RbacSubject, rbac: RelevantRbac): Holder {
  const isUser = kind === "User";
  const grants = rbac.grantsOf({ username: isUser ? name : "", groups: isUser ? [] : [name] });
  const isShared = [EVERYONE, ...ANONYMOUS].includes(name) || name.startsWith("system:serviceaccounts");
  const isOwn = OWN_NAME.test(name) && !isShared && name !== MASTERS_GROUP;
  // EKS does not give the bindings of its own users one prefix.
  const builtIn = isOwn && ((isUser && name.startsWith("eks:")) || grants.every(isOwnBinding));
  return { subject: name, kind: isUser ? "user" : "group", builtIn: builtIn || undefined, steps: [], grants };
}

export function keyOfUsername(username: string): WorkloadKey | undefined {
  return ACCOUNT_USERNAME.test(username) ? username.replace(ACCOUNT_USERNAME, "$1/$2") : undefined;
}

function signInHolders(rbac: RelevantRbac, arns: string[], world: World): Holder[] {
  const awsAuth =
    world.mode === "API" ? undefined : attemptOr(() => world.snapshot.get(awsAuthFact), undefined);
  const accounts = (awsAuth?.accounts ?? []).map(
    (subject): Holder => ({
      subject,
      kind: "principal",
      steps: [SIGN_IN_STEPS.account],
      grants: rbac.grantsOf({ username: "", groups: [EVERYONE] }),
    }),
  );
  return [...mapTogether(arns, (arn) => principalHolder(arn, rbac, world) ?? []).flat(), ...accounts];
}

/** The principals with an entry or a row. Rows are still listed where entries cannot be. */
function readablePrincipals(world: World): string[] {
  const listed = attempt(() => listedPrincipals(world));
  return listed instanceof Unreadable ? readableRows(world).map(({ arn }) => arn) : listed;
}

/** Every principal, ServiceAccount, user and group that holds one of the wanted grants. */
export function holdersOf(wanted: GrantFilter, world: World): Holder[] {
  const { snapshot } = world;
  for (const fact of [...RBAC_FACTS, serviceAccountIndexFact]) snapshot.expect(fact);
  const arns = readablePrincipals(world);
  // RBAC is judged only once every entry has been read, as each missing fact repeats what came before it.
  mapTogether(arns, (arn) => attempt(() => accessOf(withoutDeadEntries(world), arn)));
  const rbac = rbacFor(wanted, world);
  const principals = signInHolders(rbac, arns, world);

  const bound = rbac.bindings.flatMap(({ subjects }) => subjects.map(asBound));
  const keyOf = ({ kind, name }: RbacSubject) => (kind === "User" ? keyOfUsername(name) : undefined);
  const existing = attemptOr(() => [...snapshot.get(serviceAccountIndexFact).keys()], []);
  const keys = new Set([...existing, ...bound.flatMap((subject) => keyOf(subject) ?? [])]);

  const mapped = new Set(
    principals.flatMap(({ grants }) =>
      grants.flatMap(({ source, bySessionName }) =>
        source.type === "binding" && !bySessionName ? subjectKeyOf(source.as) : [],
      ),
    ),
  );
  const bare = new Map(
    bound.filter((subject) => !keyOf(subject)).map((subject) => [subjectKeyOf(subject), subject]),
  );
  const holders: Holder[] = [
    ...principals,
    ...[...keys].map((key) => serviceAccountHolder(key, rbac)),
    ...[...bare].map(([name, subject]) => ({ ...bareHolder(subject, rbac), mapped: mapped.has(name) })),
  ];
  // A username that a principal has is that principal.
  return holders.filter((holder) => holder.grants.length > 0 && !(holder.kind === "user" && holder.mapped));
}

export function subjectOfHolder({ subject, kind, builtIn }: Holder): Subject {
  return { subject, kind, builtIn };
}
