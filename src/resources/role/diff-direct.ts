import { mapFields, scalarField } from "../../model/fields.ts";
import { block, type Decision, decided, type Intent, unchanged } from "../../model/goal.ts";
import type { JsonObject, StringMap } from "../../model/json.ts";
import { claimMark, isOurs, otherManager, ownerMark } from "../../model/ownership.ts";
import type { Blocked } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { sameStatements } from "../../policy/canonical.ts";
import { clusterFact } from "../cluster/live.ts";
import { type LiveRole, roleFact, rolePoliciesFact } from "../iam/live.ts";
import type { IamWrite } from "../iam/ops.ts";
import { contentFindings, needsStack, unattainable } from "./checks.ts";
import { contentFields, contentOf, grantsOf, type RoleContent } from "./content.ts";
import {
  DIRECT_PREFIX,
  declaredOn,
  isMarkedStatement,
  markedStatement,
  RECORD_TAG,
  REPLACES_TAG,
  recordOf,
  withMarkOn,
} from "./direct-record.ts";
import { directIdentityTags, directRoleName, identityOfDirectRole } from "./names.ts";
import { bare, iamWrites, planContent } from "./reconcile-content.ts";
import { isRename, renameObstacle, renameOutage } from "./rename.ts";
import { spelledAs, tagWrites } from "./tags.ts";
import { isMigrated, planTrust, wantedStatement } from "./trust-plan.ts";
import { type RoleWant, roleAddress } from "./want.ts";

export function createDirectRole(want: RoleWant, intent: Intent, snapshot: Snapshot): Decision {
  const cluster = snapshot.get(clusterFact);
  const name = want.config.roleName ?? directRoleName(cluster, want);
  const target = wantedContent(want, [markedStatement(wantedStatement(want, cluster))], snapshot);
  const tags = { ...want.tags, ...directIdentityTags(cluster, want), ...ownerMark(intent) };
  const decision = decided("create", "does not exist", {
    fields: [
      ...scalarField("roleName", undefined, name),
      ...contentFields(undefined, target, DIRECT_PREFIX),
      ...mapFields("tags", {}, want.tags),
    ],
    writes: creationWrites(name, target, tags),
    usableOnceWritten: true,
    findings: contentFindings(want, target, true, snapshot),
  });
  const obstacle = needsStack(decision.writes) ?? unattainable(undefined, target, snapshot);
  return block(decision, obstacle ?? (want.config.roleName ? undefined : nameTaken(name, snapshot)));
}

function nameTaken(name: string, snapshot: Snapshot): Blocked | undefined {
  if (!snapshot.get(roleFact, name)) return undefined;
  return {
    code: "role-name-taken",
    message: `The role ${name} has the name that this entry's would get, but not the tags that show it to be this entry's. Delete it, or give the entry a roleName.`,
  };
}

export function diffDirectRole(
  want: RoleWant,
  held: { role: LiveRole; inherited?: boolean },
  intent: Intent,
  snapshot: Snapshot,
): Decision {
  const { role, inherited = false } = held;
  const live = liveContent(role, snapshot);
  const migrated = isMigrated(want, role.arn, intent, snapshot);
  const trust = planTrust(
    want,
    { live: live.trust, declared: live.trust.filter(isMarkedStatement), migrated, inherited },
    snapshot,
  );
  const wanted = wantedContent(want, withMarkOn(trust.target, live.trust), snapshot);
  const declared = declaredOn(live, role.tags);

  const renamed = isRename(want, role.name);
  const pruneOutside = renamed || (intent.prune && isOurs(role.tags, intent));
  const { target, findings } = planContent(
    roleAddress(want),
    { live, declared, wanted, outsideTrust: trust.outside },
    pruneOutside,
  );
  const tags = { ...spelledAs(role.tags, want.tags), ...claimMark(intent) };
  const fields = [
    ...scalarField("roleName", role.name, renamed ? want.config.roleName : role.name),
    ...contentFields(live, target, DIRECT_PREFIX),
    ...mapFields("tags", role.tags, tags),
  ];

  let writes: IamWrite[];
  if (renamed) {
    writes = creationWrites(want.config.roleName ?? "", target, {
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
      ...retirePredecessor(role, want, snapshot),
    ];
  }
  findings.push(...contentFindings(want, target, writes.length > 0, snapshot));
  if (writes.length === 0) return unchanged("matches", findings);

  const decision = decided(
    renamed ? "replace" : "update",
    fields.length > 0 ? "differs from the file" : "its record of what the file gave it is out of date",
    {
      fields,
      writes,
      findings,
      manager: otherManager(role.tags, intent),
      outage: renamed ? renameOutage(role.name) : undefined,
      recheck: sameStatements(live.trust, target.trust) ? undefined : [roleFact],
    },
  );
  const unrenamable = renamed ? renameObstacle(want, migrated, snapshot) : undefined;
  return block(decision, needsStack(writes) ?? unattainable(live, target, snapshot) ?? unrenamable);
}

export function liveContent(role: LiveRole, snapshot: Snapshot): RoleContent {
  return { trust: role.trust, boundary: role.boundary, ...snapshot.get(rolePoliciesFact, role.name) };
}

export function deletionWrites(role: LiveRole, snapshot: Snapshot): IamWrite[] {
  const live = liveContent(role, snapshot);
  return [...iamWrites(role.name, live, bare(live)), { op: "DeleteRole", role: role.name }];
}

function wantedContent(want: RoleWant, trust: JsonObject[], snapshot: Snapshot): RoleContent {
  return contentOf(grantsOf(want.config), trust, snapshot.get(clusterFact), DIRECT_PREFIX);
}

function creationWrites(role: string, target: RoleContent, tags: StringMap): IamWrite[] {
  const { trust, boundary } = target;
  const recorded = { ...tags, [RECORD_TAG]: recordOf(target.managed, Boolean(boundary)) };
  return [
    { op: "CreateRole", role, trust, boundary, tags: recorded },
    ...iamWrites(role, bare(target), target),
  ];
}

function retirePredecessor(role: LiveRole, want: RoleWant, snapshot: Snapshot): IamWrite[] {
  const name = role.tags[REPLACES_TAG];
  if (!name) return [];
  const predecessor = snapshot.get(roleFact, name);
  const identity = predecessor && identityOfDirectRole(predecessor.tags, snapshot.get(clusterFact));
  const stillOurs = predecessor && identity?.key === want.key && identity.addon === want.addon;
  return [
    ...(stillOurs ? deletionWrites(predecessor, snapshot) : []),
    { op: "UntagRole", role: role.name, keys: [REPLACES_TAG] },
  ];
}
