/* An entry's use of a role that another cluster holds. It writes its own tag and trust, and never a policy. */
import { missingStatements, statementsField } from "../../iam/canonical.ts";
import { trustsPods } from "../../iam/trust.ts";
import { isEmpty, mapFields, scalarField } from "../../model/fields.ts";
import {
  block,
  type DecideContext,
  decided,
  type Decision,
  type ReconcileOptions,
  refused,
  unchanged,
} from "../../model/goal.ts";
import type { JsonObject } from "../../model/json.ts";
import { claimMark, otherManager } from "../../model/ownership.ts";
import type { Blocked } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { type LiveRole, roleFact } from "../iam/live.ts";
import type { IamWrite } from "../iam/ops.ts";
import { clusterOfStack, holdingStackFact, type LiveStack, stackFact } from "../stack/live.ts";
import { holdsRole } from "../stack/status.ts";
import { trustTooLarge } from "./checks.ts";
import { contentFields, contentOf, type RoleGrants, without } from "./content.ts";
import { diffDirectRole, liveContent } from "./diff-direct.ts";
import { isMarkedStatement, policyPrefix, recordedGrants } from "./direct-record.ts";
import { wantedGrants } from "./earlier-forms.ts";
import { templateRoleOf } from "./locate.ts";
import { directHolder, hasGarbledTags, identityOfStack } from "./names.ts";
import { partsOf, planContent, withLiveWhereUnknown } from "./reconcile-content.ts";
import { newHolderTags } from "./release.ts";
import { isRename } from "./rename.ts";
import {
  INVITATION_TAG,
  marksOfUser,
  recordedUsers,
  recordOfUser,
  type SharedUser,
  sharerOn,
  statementsOfUsers,
  userSid,
  userTag,
} from "./share-record.ts";
import { matchingRole, samePermissions, stillExists } from "./sharers.ts";
import { roleAddress, type RoleSpec } from "./spec.ts";
import { tagWrites } from "./tags.ts";
import { isMigrated, wantedStatement } from "./trust-plan.ts";

interface OtherHolder {
  cluster: string;
  stack?: LiveStack;
}

/** The cluster of this region for one of whose entries eksctl or idrecon made a role, unless it is this one. */
export function otherHolder(role: LiveRole, snapshot: Snapshot): OtherHolder | undefined {
  const here = snapshot.get(clusterFact);
  const direct = directHolder(role.tags);
  if (direct) return direct.region === here.region && direct.cluster !== here.name ? direct : undefined;
  const name = snapshot.get(holdingStackFact, role.name);
  const stack = name === undefined ? undefined : snapshot.get(stackFact, name);
  const cluster = stack && (identityOfStack(stack) || hasGarbledTags(stack)) && clusterOfStack(stack);
  return cluster && cluster !== here.name ? { cluster, stack } : undefined;
}

/** Whether this file's annotation, or that of the file which made the role, lets the entry share it. */
export function mayJoin({ sharesWith }: RoleSpec, role: LiveRole, snapshot: Snapshot): boolean {
  const isInvited = role.tags[INVITATION_TAG] === snapshot.get(clusterFact).name;
  const holder = sharesWith !== undefined || isInvited ? otherHolder(role, snapshot) : undefined;
  if (!holder) return false;
  return isInvited || [holder, ...recordedUsers(role.tags)].some(({ cluster }) => cluster === sharesWith);
}

export function diffSharedRole(
  spec: RoleSpec,
  role: LiveRole,
  options: ReconcileOptions,
  { snapshot, planning }: DecideContext,
): Decision {
  const cluster = snapshot.get(clusterFact);
  const holder = otherHolder(role, snapshot);
  const live = liveContent(role, snapshot);
  const self = userOf(spec, options, snapshot);
  const recorded = recordOfUser(role.tags, self);
  const joins = !recorded;
  const direct = directHolder(role.tags);
  if (!joins && direct && !stillExists(direct, snapshot))
    return takeOver(spec, role, direct.cluster, options, snapshot);
  if (isRename(spec, role.name)) {
    const message = `The entry shares the role ${role.name}, and cannot change its roleName while it does. Keep the name until the other cluster has let go.`;
    return refused("update", "role-shared", message);
  }
  const held = holderGrants(role, holder?.stack, snapshot);
  if (!held) {
    const message = `The role ${role.name} cannot be shared while its stack ${holder?.stack?.name} is in ${holder?.stack?.status} or lacks the role Role1. Apply the file of ${holder?.cluster} first.`;
    return refused("update", "role-shared", message);
  }

  const prefix = holder?.stack?.name ?? policyPrefix(role.tags);
  const declared = contentOf(held, [], cluster, prefix);
  const trust = trustWith(spec, role, options, snapshot);
  const { grants, findings } = wantedGrants(spec, held, options, cluster);
  const wanted = contentOf(grants, trust, cluster, prefix);
  const states = { live, declared: partsOf(declared), wanted, outsideTrust: [] };
  const plan = planContent(roleAddress(spec), states, false);
  findings.push(...plan.findings.map((finding) => ({ ...finding, fix: "Its holder's file decides that." })));

  const trustFields = statementsField("trust", live.trust, trust);
  const isMarkDue = joins || !isEmpty(claimMark(marksOfUser(recorded), options));
  // The tag goes first, so that there is never trust that no tag accounts for.
  const writes: IamWrite[] = [
    ...(isMarkDue ? tagWrites(role.name, role.tags, userTag(self)) : []),
    ...(trustFields.length > 0 ? [{ op: "SetTrust", role: role.name, trust } as const] : []),
  ];
  const joining = scalarField("sharedWith", undefined, joins ? holder?.cluster : undefined);
  const marking = recorded && isMarkDue ? mapFields("tags", marksOfUser(recorded), marksOfUser(self)) : [];
  const stake = { role: role.name, stated: spec.config };
  const decision = decided(
    "update",
    joins ? `joins the role that ${holder?.cluster} holds` : "differs from the file",
    {
      fields: [...joining, ...trustFields, ...marking],
      writes,
      findings,
      manager: otherManager(recorded ? marksOfUser(recorded) : role.tags, options),
      effects: [{ type: "trust", name: role.name, before: live.trust, after: trust }],
      recheck: [roleFact],
      sharing: { ...stake, move: "joins", tags: userTag(self), trust: without(trust, role.trust) },
    },
  );
  const tooLarge = trustFields.length > 0 ? trustTooLarge(role, trust, snapshot) : undefined;

  const target = withLiveWhereUnknown(plan.target, live);
  const agrees = samePermissions(wanted, declared);
  if (agrees && samePermissions(target, live)) {
    if (writes.length > 0) return block(decision, tooLarge);
    return matchingRole(unchanged("is shared, and matches", findings), spec, role);
  }
  const name = holder?.cluster ?? cluster.name;
  const after = agrees ? target : plan.target;
  const differing = contentFields({ ...live, trust }, after, prefix);
  const refusal = disagreement(
    role.name,
    name,
    agrees,
    differing.map(({ path }) => path),
  );
  const following: Decision = {
    ...decision,
    reason: `follows the role that ${name} holds`,
    fields: [...decision.fields, ...differing],
    writes: [],
    effects: [{ type: "role", name: role.name, ref: roleAddress(spec), before: live, after }],
    sharing: { ...stake, move: "follows", holder: name, refusal },
  };
  // At plan time the rules over the fleet say whether the holder makes this very change.
  return block(following, tooLarge ?? (planning ? undefined : refusal));
}

function userOf(spec: RoleSpec, { owner, sharedFrom }: ReconcileOptions, snapshot: Snapshot): SharedUser {
  return { ...sharerOn(snapshot.get(clusterFact), spec), owner, sharedFrom };
}

/** The holder's cluster was deleted before it let go. The entry takes its place, and brings the role in line as its own. */
function takeOver(
  spec: RoleSpec,
  role: LiveRole,
  gone: string,
  options: ReconcileOptions,
  snapshot: Snapshot,
): Decision {
  const cluster = snapshot.get(clusterFact);
  const succession = newHolderTags(userOf(spec, options, snapshot), role.tags);
  const former = role.trust.filter((statement) => isMarkedStatement(statement) && !trustsPods(statement));
  const trust = former.length < role.trust.length ? without(role.trust, former) : role.trust;
  const own = diffDirectRole(
    spec,
    { role: { ...role, trust, tags: { ...role.tags, ...succession } } },
    options,
    snapshot,
  );
  const writes: IamWrite[] = [
    ...(trust.length < role.trust.length ? [{ op: "SetTrust", role: role.name, trust } as const] : []),
    ...tagWrites(role.name, role.tags, succession),
  ];
  const effects = own.effects ?? [{ type: "trust", name: role.name, before: role.trust, after: trust }];
  const fields = [...scalarField("holder", gone, cluster.name), ...own.fields];
  const action = own.action === "none" ? "update" : own.action;
  const reason = `is taken over, as the cluster ${gone} is gone`;
  const manager = otherManager(role.tags, options);
  return block(
    { ...own, action, reason, fields, writes, effects, manager, recheck: [roleFact] },
    own.blocked,
  );
}

/** What the holder's entry gives the role. Undefined if its stack does not say. */
export function holderGrants(
  role: LiveRole,
  stack: LiveStack | undefined,
  snapshot: Snapshot,
): RoleGrants | undefined {
  if (!stack) return recordedGrants(liveContent(role, snapshot), role.tags);
  return holdsRole(stack.status) ? templateRoleOf(stack, snapshot)?.grants : undefined;
}

/** The role's trust with the entry's statement in place of any earlier one of its own. */
function trustWith(
  spec: RoleSpec,
  role: LiveRole,
  options: ReconcileOptions,
  snapshot: Snapshot,
): JsonObject[] {
  const cluster = snapshot.get(clusterFact);
  const self = sharerOn(cluster, spec);
  const own = { ...wantedStatement(spec, cluster), Sid: userSid(self) };
  const isThere = missingStatements([own], role.trust).length === 0;
  if (isThere || isMigrated(spec, role.arn, options, snapshot)) return role.trust;
  return [...without(role.trust, statementsOfUsers(role.trust, [self])), own];
}

function disagreement(role: string, holder: string, onlyDrifted: boolean, paths: string[]): Blocked {
  const message = onlyDrifted
    ? `The shared role ${role} has drifted in ${paths.join(", ")}. Apply the file of ${holder}, which holds it.`
    : `The role ${role} is shared with ${holder}, which gives it other permissions (${paths.join(", ")}). State the same ones, or change both files and apply them in one run.`;
  return { code: "role-shared", message };
}
