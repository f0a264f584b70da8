import { sameStatements } from "../../iam/canonical.ts";
import type { RoleContent } from "../../model/effect.ts";
import { mapFields, replacementFields, scalarField } from "../../model/fields.ts";
import { block, decided, type Decision, type ReconcileOptions, unchanged } from "../../model/goal.ts";
import type { StringMap } from "../../model/json.ts";
import { claimMark, isOurs, otherManager, ownerMark } from "../../model/ownership.ts";
import type { Blocked, Field } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { type LiveRole, roleFact, rolePoliciesFact } from "../iam/live.ts";
import type { IamWrite } from "../iam/ops.ts";
import { contentFindings, needsStack, iamRefusal } from "./checks.ts";
import { contentFields, contentOf, grantsOf } from "./content.ts";
import {
  declaredOn,
  DIRECT_PREFIX,
  markedStatement,
  policyPrefix,
  RECORD_TAG,
  recordedGrants,
  recordOf,
  REPLACES_TAG,
  withMarkOn,
} from "./direct-record.ts";
import { wantedGrants } from "./earlier-forms.ts";
import { directIdentityTags, directRoleName, identityOfDirectRole } from "./names.ts";
import { bare, iamWrites, planContent } from "./reconcile-content.ts";
import { isRename, renameObstacle, renameOutage, updateEffects } from "./rename.ts";
import { holdersTrust, invitation, othersTrust, sharerOn } from "./share-record.ts";
import { matchingRole, samePermissions, withSharing } from "./sharers.ts";
import { roleAddress, type RoleSpec } from "./spec.ts";
import { spelledAs, tagWrites } from "./tags.ts";
import { isMigrated, planTrust, wantedStatement } from "./trust-plan.ts";

export function createDirectRole(spec: RoleSpec, options: ReconcileOptions, snapshot: Snapshot): Decision {
  const cluster = snapshot.get(clusterFact);
  const name = spec.config.roleName ?? directRoleName(cluster, spec);
  const trust = [markedStatement(wantedStatement(spec, cluster))];
  const target = contentOf(grantsOf(spec.config), trust, cluster, DIRECT_PREFIX);
  const tags = {
    ...spec.tags,
    ...directIdentityTags(cluster, spec),
    ...ownerMark(options),
    ...invitation(spec),
  };
  const decision = decided("create", "does not exist", {
    fields: [
      ...scalarField("roleName", undefined, name),
      ...contentFields(undefined, target, DIRECT_PREFIX),
      ...mapFields("tags", {}, spec.tags),
    ],
    writes: creationWrites(name, target, tags),
    usableOnceWritten: true,
    effects: [{ type: "role", name, ref: roleAddress(spec), after: target }],
    findings: contentFindings(spec, target, true, snapshot),
  });
  const obstacle = needsStack(decision.writes) ?? iamRefusal(undefined, target, snapshot);
  return block(decision, obstacle ?? (spec.config.roleName ? undefined : nameTaken(name, snapshot)));
}

function nameTaken(name: string, snapshot: Snapshot): Blocked | undefined {
  if (!snapshot.get(roleFact, name)) return undefined;
  return {
    code: "role-name-taken",
    message: `The role ${name} has the name that this entry's would get, but not the tags that show it to be this entry's. Delete it, or give the entry a roleName.`,
  };
}

export function diffDirectRole(
  spec: RoleSpec,
  held: { role: LiveRole; inherited?: boolean },
  options: ReconcileOptions,
  snapshot: Snapshot,
): Decision {
  const { role, inherited = false } = held;
  const cluster = snapshot.get(clusterFact);
  const live = liveContent(role, snapshot);
  const migrated = isMigrated(spec, role.arn, options, snapshot);
  const trust = planTrust(
    spec,
    {
      live: live.trust,
      declared: holdersTrust(role, cluster),
      migrated,
      inherited,
      shared: othersTrust(role, sharerOn(cluster, spec)),
    },
    snapshot,
  );
  const prefix = policyPrefix(role.tags);
  const recorded = recordedGrants(live, role.tags);
  // A role that was in a stack keeps the well-known policies that it had there.
  const { grants, findings: earlier } =
    prefix === DIRECT_PREFIX
      ? { grants: grantsOf(spec.config), findings: [] }
      : wantedGrants(spec, recorded, options, cluster);
  const wanted = contentOf(grants, withMarkOn(trust.target, live.trust), cluster, prefix);
  const declared = declaredOn(live, role.tags);

  const renamed = isRename(spec, role.name);
  const pruneOutside = renamed || (options.prune && isOurs(role.tags, options));
  const { target, findings } = planContent(
    roleAddress(spec),
    { live, declared, wanted, outsideTrust: trust.outside },
    pruneOutside,
  );
  const tags = { ...spelledAs(role.tags, spec.tags), ...claimMark(role.tags, options) };
  const fields = [
    ...scalarField("roleName", role.name, renamed ? spec.config.roleName : role.name),
    ...contentChanges(live, target, prefix, renamed),
    ...mapFields("tags", role.tags, tags),
  ];

  let writes: IamWrite[];
  if (renamed) {
    writes = creationWrites(spec.config.roleName ?? "", target, {
      ...role.tags,
      ...tags,
      [REPLACES_TAG]: role.name,
    });
  } else {
    // The record grows before a policy is attached and shrinks after one is detached, so a crash orphans none.
    const finalRecord = recordOf(wanted.managed, Boolean(wanted.boundary));
    const wideRecord = recordOf(
      [...declared.managed, ...wanted.managed],
      declared.hasBoundary || Boolean(wanted.boundary),
    );
    const before = { ...tags, [RECORD_TAG]: wideRecord };
    writes = [
      ...tagWrites(role.name, role.tags, before),
      ...iamWrites(role.name, live, target),
      ...tagWrites(role.name, before, { [RECORD_TAG]: finalRecord }),
      ...retirePredecessor(role, spec, snapshot),
    ];
  }
  findings.push(...earlier, ...contentFindings(spec, target, writes.length > 0, snapshot));
  if (writes.length === 0) return matchingRole(unchanged("matches", findings), spec, role);

  const decision = decided(
    renamed ? "replace" : "update",
    fields.length > 0 ? "differs from the file" : "its record of what the file gave it is out of date",
    {
      fields,
      writes,
      findings,
      manager: otherManager(role.tags, options),
      effects: updateEffects(spec, role.name, live, target),
      outage: renamed ? renameOutage(role.name) : undefined,
      recheck: sameStatements(live.trust, target.trust) ? undefined : [roleFact],
    },
  );
  const renameBlock = renamed ? renameObstacle(spec, migrated, snapshot) : undefined;
  // The record tells a managed policy that somebody detached from one that the file adds.
  const changes = (): boolean =>
    role.tags[RECORD_TAG] !== recordOf(wanted.managed, Boolean(wanted.boundary)) ||
    !samePermissions({ ...contentOf(recorded, [], cluster, prefix), managed: wanted.managed }, wanted);
  return block(
    withSharing(decision, spec, { role, changes }, snapshot),
    needsStack(writes) ?? iamRefusal(live, target, snapshot) ?? renameBlock,
  );
}

/** A renamed role is made call by call, so its rerun may have to add what the two roles have in common. */
function contentChanges(live: RoleContent, target: RoleContent, prefix: string, renamed: boolean): Field[] {
  if (!renamed) return contentFields(live, target, prefix);
  return replacementFields(contentFields(live, undefined, prefix), contentFields(undefined, target, prefix));
}

export function liveContent(role: LiveRole, snapshot: Snapshot): RoleContent {
  return { trust: role.trust, boundary: role.boundary, ...snapshot.get(rolePoliciesFact, role.name) };
}

export function deletionWrites(role: LiveRole, snapshot: Snapshot): IamWrite[] {
  const live = liveContent(role, snapshot);
  return [...iamWrites(role.name, live, bare(live)), { op: "DeleteRole", role: role.name }];
}

function creationWrites(role: string, target: RoleContent, tags: StringMap): IamWrite[] {
  const { trust, boundary } = target;
  const recorded = { ...tags, [RECORD_TAG]: recordOf(target.managed, Boolean(boundary)) };
  return [
    { op: "CreateRole", role, trust, boundary, tags: recorded },
    ...iamWrites(role, bare(target), target),
  ];
}

function retirePredecessor(role: LiveRole, spec: RoleSpec, snapshot: Snapshot): IamWrite[] {
  const name = role.tags[REPLACES_TAG];
  if (!name) return [];
  const predecessor = snapshot.get(roleFact, name);
  const identity = predecessor && identityOfDirectRole(predecessor.tags, snapshot.get(clusterFact));
  const stillOurs = predecessor && identity?.key === spec.key && identity.addon === spec.addon;
  return [
    ...(stillOurs ? deletionWrites(predecessor, snapshot) : []),
    { op: "UntagRole", role: role.name, keys: [REPLACES_TAG] },
  ];
}
