import { subjectsIn } from "../../iam/trust.ts";
import { WELL_KNOWN, WELL_KNOWN_FLAGS } from "../../iam/well-known.ts";
import type { LiveObjects } from "../../inspect/live-objects.ts";
import { addressOf } from "../../model/address.ts";
import { nameInArn, principalKey } from "../../model/arn.ts";
import type { WellKnownPolicy } from "../../model/config.ts";
import { unlessEmpty } from "../../model/fields.ts";
import { hasWildcard } from "../../model/glob.ts";
import { dictionary, type JsonObject, type StringMap } from "../../model/json.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { clusterFact, type LiveCluster } from "../cluster/live.ts";
import { type LiveRole, roleFact, rolePoliciesFact } from "../iam/live.ts";
import { type ExportContext, leftOutIfForeign, userMarks } from "../common/export-draft.ts";
import type { Fields } from "../common/export-item.ts";
import type { LiveStack } from "../stack/live.ts";
import { LOST } from "../stack/lost-text.ts";
import { holdsRole } from "../stack/status.ts";
import { contentOf, DEFAULT_POLICY_NAME, grantsOfForm, type RoleGrants } from "./content.ts";
import { holderGrants, otherHolder } from "./diff-shared.ts";
import { recordedGrants } from "./direct-record.ts";
import { earlierFormIn, holdsForm } from "./earlier-forms.ts";
import { identityOfRoleStack } from "./holder.ts";
import { locationByTags, templateRoleOf } from "./locate.ts";
import { directRoleName, identityOfDirectRole, inlinePolicyName } from "./names.ts";
import { holdersTrust, sharerOn, statementsOfUsers, usersOn } from "./share-record.ts";
import { roleAddress, type RoleIdentity } from "./spec.ts";

/** What holds a role that eksctl or idrecon made. eksctl's migration can spoil the tags that give `identity`. */
export interface HeldRole {
  roleArn: string;
  identity?: RoleIdentity;
  stack?: LiveStack;
  tags: StringMap;
}

/** A made role as its template, or our record on it, declares it. */
export interface MadeRole {
  grants: RoleGrants;
  /** The role has no stack, so no template tells a well-known managed policy from a listed one. */
  direct: boolean;
  roleName?: string;
  subjectPattern?: string;
  tags?: StringMap;
}

/** By the `principalKey` of the role. */
export function holdersOf({ stacks, roles }: LiveObjects, snapshot: Snapshot): Map<string, HeldRole> {
  const cluster = snapshot.get(clusterFact);
  const inStacks = mapTogether(stacks, (stack): HeldRole[] => {
    const { roleArn, status, tags } = stack;
    if (!roleArn || !holdsRole(status)) return [];
    // A template that cannot be read is reported when the role's policies are asked for.
    return [
      { roleArn, stack, tags, identity: attemptOr(() => identityOfRoleStack(stack, snapshot), undefined) },
    ];
  }).flat();
  const direct = roles.flatMap(({ arn, tags }): HeldRole[] => {
    const identity = identityOfDirectRole(tags, cluster);
    return identity ? [{ roleArn: arn, identity, tags }] : [];
  });
  const joined = roles.flatMap(({ arn, tags }) =>
    usersOn(cluster, tags).map(
      ({ identity, owner }): HeldRole => ({ roleArn: arn, identity, tags: { [OWNER_MARK]: owner } }),
    ),
  );
  return new Map([...joined, ...direct, ...inStacks].map((holder) => [principalKey(holder.roleArn), holder]));
}

export function madeRole(
  { roleArn, stack, identity }: Omit<HeldRole, "tags">,
  snapshot: Snapshot,
): MadeRole | undefined {
  const name = nameInArn(roleArn);
  snapshot.expect(roleFact, name);
  snapshot.expect(rolePoliciesFact, name);
  const template = stack && templateRoleOf(stack, snapshot);
  const role = snapshot.get(roleFact, name);
  if (!role) return undefined;
  if (!stack && identity && locationByTags(role, roleAddress(identity), snapshot)?.type === "shared")
    return joinedRole(role, identity, snapshot);
  if (!stack) return identity && directRole(role, identity, snapshot);
  if (!template) return undefined;
  const { roleName, trust } = template;
  const inline = Object.entries(template.grants.inline).map(([short, document]) => {
    if (!JSON.stringify(document).includes(LOST)) return [short, document] as const;
    const live = snapshot.get(rolePoliciesFact, name).inline[inlinePolicyName(stack.name, short)];
    return [short, live ?? document] as const;
  });
  const grants = { ...template.grants, inline: dictionary(inline) };
  const tags = userMarks(stack.tags, (key, value) => role.tags[key] === value);
  return { grants, direct: false, roleName, subjectPattern: patternIn(trust), tags };
}

function directRole(role: LiveRole, identity: RoleIdentity, snapshot: Snapshot): MadeRole {
  const live = { ...role, ...snapshot.get(rolePoliciesFact, role.name) };
  return {
    grants: recordedGrants(live, role.tags),
    direct: true,
    roleName: role.name === directRoleName(snapshot.get(clusterFact), identity) ? undefined : role.name,
    subjectPattern: patternIn(holdersTrust(role, snapshot.get(clusterFact))),
    tags: userMarks(role.tags),
  };
}

/** A shared role grants what its holder declares, and has no tags of this entry's. */
function joinedRole(role: LiveRole, identity: RoleIdentity, snapshot: Snapshot): MadeRole | undefined {
  const stack = otherHolder(role, snapshot)?.stack;
  const grants = holderGrants(role, stack, snapshot);
  const own = statementsOfUsers(role.trust, [sharerOn(snapshot.get(clusterFact), identity)]);
  return grants && { grants, direct: !stack, roleName: role.name, subjectPattern: patternIn(own) };
}

/** The entry's own statement comes first. */
function patternIn([statement]: JsonObject[]): string | undefined {
  const [subject] = statement ? subjectsIn(statement) : [];
  const isPattern = subject && (hasWildcard(subject) || JSON.stringify(statement).includes('"StringLike"'));
  return isPattern ? subject.slice(subject.lastIndexOf(":") + 1) : undefined;
}

interface ExportedPolicies {
  wellKnown?: Fields;
  arns?: string[];
  inline: [name: string, document: JsonObject][];
  boundary?: string;
}

/** Comparing documents is costly, and names rule out nearly every flag. */
function mayHold({ managed, inline }: RoleGrants, flag: WellKnownPolicy): boolean {
  return [WELL_KNOWN[flag], ...WELL_KNOWN[flag].earlier].some(
    (form) =>
      form.managed.length <= managed.length && Object.keys(form.inline).every((name) => name in inline),
  );
}

function policiesOf(
  { grants, direct }: MadeRole,
  cluster: LiveCluster,
  flags: WellKnownPolicy[],
): ExportedPolicies {
  const resolved = (some: RoleGrants): string[] => contentOf(some, [], cluster, "").managed;
  // eksctl writes a well-known managed policy as a function of the partition, and a listed one as text.
  const unlisted = direct
    ? grants
    : { ...grants, managed: grants.managed.filter((arn) => typeof arn !== "string") };
  const held = flags
    .filter((flag) => mayHold(unlisted, flag))
    .flatMap((flag) => {
      const form = holdsForm(unlisted, WELL_KNOWN[flag], cluster)
        ? WELL_KNOWN[flag]
        : earlierFormIn(unlisted, flag, cluster);
      return form ? [{ flag, form }] : [];
    });
  const covered = held.flatMap(({ form }) => resolved(grantsOfForm(form)));
  return {
    wellKnown: unlessEmpty(Object.fromEntries(held.map(({ flag }) => [flag, true]))),
    arns: unlessEmpty(resolved(grants).filter((arn) => !covered.includes(arn))),
    inline: Object.entries(grants.inline).filter(
      ([name]) => !held.some(({ form }) => Object.hasOwn(form.inline, name)),
    ),
    boundary: contentOf(grants, [], cluster, "").boundary,
  };
}

/** The policy fields of a ServiceAccount or an add-on, if they can say all that the role has. */
export function irsaFields(role: MadeRole, cluster: LiveCluster): Fields | undefined {
  const { wellKnown, arns, inline, boundary } = policiesOf(role, cluster, WELL_KNOWN_FLAGS);
  if (inline.some(([name]) => name !== DEFAULT_POLICY_NAME)) return undefined;
  return {
    wellKnownPolicies: wellKnown,
    attachPolicyARNs: arns,
    attachPolicy: inline[0]?.[1] ?? ((wellKnown ?? arns) ? undefined : {}),
    permissionsBoundary: boundary,
  };
}

/** The same for an association. eksctl refuses well-known policies in one of an add-on. */
export function associationFields(
  role: MadeRole,
  cluster: LiveCluster,
  ofAddon: boolean,
): Fields | undefined {
  const { wellKnown, arns, inline, boundary } = policiesOf(role, cluster, ofAddon ? [] : WELL_KNOWN_FLAGS);
  const [name, document] = inline[0] ?? [];
  if (inline.length > 1 || !(wellKnown ?? arns ?? document)) return undefined;
  return {
    roleName: role.roleName,
    wellKnownPolicies: wellKnown,
    permissionPolicyARNs: arns,
    permissionPolicyName: name === DEFAULT_POLICY_NAME ? undefined : name,
    permissionPolicy: document,
    permissionsBoundaryARN: boundary,
  };
}

/** The role behind an ARN, if it was made for this very entry and is ours to declare. */
export function roleMadeFor(
  arn: string,
  isEntry: (identity: RoleIdentity) => boolean,
  draft: ExportContext,
): MadeRole | undefined {
  const { holders, gaps, namesRoles, snapshot } = draft;
  const holder = holders.get(principalKey(arn));
  if (!holder || (holder.identity && !isEntry(holder.identity))) return undefined;
  if (leftOutIfForeign(addressOf("trust", arn), holder.tags, draft)) return undefined;
  const made = gaps.read("the policies of roles", () => madeRole(holder, snapshot));
  return made && namesRoles ? { ...made, roleName: nameInArn(arn) } : made;
}
