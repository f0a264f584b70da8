/* How an entry stops using a role that others keep using. The role keeps its id, and loses that entry's trust. */
import { neighbourUses } from "../../access/outside-uses.ts";
import { missingStatements, statementsField } from "../../iam/canonical.ts";
import { podIdentityStatement, trustsPods, trustsProvider } from "../../iam/trust.ts";
import { scalarField } from "../../model/fields.ts";
import {
  block,
  decided,
  type Decision,
  type ReconcileOptions,
  refused,
  type Write,
} from "../../model/goal.ts";
import type { JsonObject, StringMap } from "../../model/json.ts";
import { otherManager, SHARED_MARK } from "../../model/ownership.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { type LiveRole, roleFact } from "../iam/live.ts";
import type { IamWrite } from "../iam/ops.ts";
import { type LiveStack, stackFact } from "../stack/live.ts";
import {
  deletingWrite,
  holdsRole,
  isBusy,
  settlingWrite,
  stuckStack,
  updatingWrite,
} from "../stack/status.ts";
import { carryTrustIn } from "./carry-trust.ts";
import { contentOf, without } from "./content.ts";
import { FORMER_STACK_TAG, RECORD_TAG, recordOf } from "./direct-record.ts";
import { type RoleHolder, templateRoleOf } from "./locate.ts";
import { directHolder, holderTags } from "./names.ts";
import {
  holdersTrust,
  marksOfUser,
  othersTrust,
  recordOfUser,
  type SharedUser,
  type Sharer,
  statementsOfUsers,
  userTagKey,
} from "./share-record.ts";
import { clustersOf, entriesOf, otherUsers } from "./sharers.ts";
import { usesOidc } from "./spec.ts";
import { tagWrites } from "./tags.ts";
import { retainsRole, type TemplateRole, withRoleRetained, withTrust } from "./template.ts";

export interface LeaveContext {
  role: LiveRole;
  self: Sharer;
  reason: string;
  options: ReconcileOptions;
  snapshot: Snapshot;
  planning: boolean;
}

/** A user that does not hold the role takes off its trust, and then the tag by which a rerun finds it. */
export function leaveRole(departure: LeaveContext): Decision {
  const { role, self, reason, options, snapshot } = departure;
  const own = statementsOfUsers(role.trust, [self]);
  const trust = trustWithout(own, otherUsers(role, self, snapshot), departure);
  const user = recordOfUser(role.tags, self);
  return decided("update", `${reason}, so it leaves the shared role ${role.name}`, {
    ...trustChange(role, trust),
    writes: [...trustWrites(role, trust), ...untagging(role, self)],
    manager: user && otherManager(marksOfUser(user), options),
    recheck: [roleFact],
    sharing: { move: "leaves", role: role.name },
  });
}

/** The holder passes the role to the first of its other `users`, as a role with no stack. */
export function releaseRole(holder: RoleHolder, users: SharedUser[], departure: LeaveContext): Decision {
  const { role, self, reason, options, snapshot } = departure;
  const cluster = snapshot.get(clusterFact);
  const stack = holder.type === "stack" ? holder.stack : undefined;
  const current = stack && templateRoleOf(stack, snapshot);
  const first = current?.trust.slice(0, 1) ?? [];
  const own = stack
    ? first.filter((item) => trustsPods(item) || trustsProvider(item, cluster.providerArn ?? ""))
    : holdersTrust(role, cluster);
  const trust = trustWithout(
    usesOidc(self.identity) ? own : [...own, podIdentityStatement()],
    users,
    departure,
  );

  // Once its tags name another cluster, only the stack is left to go.
  const successor = stack && directHolder(role.tags) ? undefined : users[0];
  const transfer = [
    ...trustWrites(role, trust),
    ...(successor
      ? [...untagging(role, self), ...tagWrites(role.name, role.tags, newHolderTags(successor, role.tags))]
      : []),
  ];
  const change = trustChange(role, trust);
  const decision = decided("update", `${reason}; the role ${role.name} stays for ${clustersOf(users)}`, {
    ...change,
    fields: [
      ...scalarField("stack", stack?.name, undefined),
      ...(successor ? scalarField("holder", cluster.name, successor.cluster) : []),
      ...change.fields,
    ],
    writes: transfer,
    manager: otherManager((stack ?? role).tags, options),
    recheck: [stackFact, roleFact],
    sharing: { move: "releases", role: role.name, others: entriesOf(users) },
  });
  if (!stack) return decision;
  if (isBusy(stack.status)) return { ...decision, writes: [deletingWrite(stack)] };
  if (!current || !(holdsRole(stack.status) || retainsRole(current.template))) {
    const message = `The stack ${stack.name} is in ${stack.status}, so it cannot be told to keep the role ${role.name} for ${clustersOf(users)}. Repair it in CloudFormation.`;
    return refused("update", "stack-stuck", message);
  }
  const writes = nextDetachWrites(stack, current, transfer, departure);
  return block({ ...decision, writes }, stuckStack(stack, snapshot));
}

/** Each of these is read back before the next. The stack goes last, as a rerun finds the work by it. */
function nextDetachWrites(
  stack: LiveStack,
  current: TemplateRole,
  passing: IamWrite[],
  { role, snapshot }: LeaveContext,
): Write[] {
  const settling = settlingWrite(stack);
  if (settling) return [settling];
  const { managed, boundary } = contentOf(current.grants, [], snapshot.get(clusterFact), stack.name);
  const record = { [FORMER_STACK_TAG]: stack.name, [RECORD_TAG]: recordOf(managed, Boolean(boundary)) };
  const recording = directHolder(role.tags) ? [] : tagWrites(role.name, role.tags, record);
  if (recording.length > 0) return recording;
  if (retainsRole(current.template)) return passing.length > 0 ? passing : [deletingWrite(stack)];

  // The template may still have the trust of a user that has left, which this update must not put back.
  const departed = missingStatements(current.trust.slice(1), role.trust);
  const template = withRoleRetained(withTrust(current.template, without(current.trust, departed)));
  return [carryTrustIn(stack, current, role.trust, true) ?? updatingWrite(stack, template)];
}

/** One call sets them all, so the role never has two holders or none. */
export function newHolderTags(heir: SharedUser, tags: StringMap): StringMap {
  // An empty mark names no document, and takes the place of the former holder's.
  const cleared = SHARED_MARK in tags && { [SHARED_MARK]: "" };
  return { ...holderTags(heir, heir.identity, tags), ...cleared, ...marksOfUser(heir) };
}

/** Pod identity's statement stays while any other entry or cluster may need it. */
function trustWithout(own: JsonObject[], users: Sharer[], departure: LeaveContext): JsonObject[] {
  const { role, self, planning, snapshot } = departure;
  const podsRemain = (): boolean => {
    if (users.some(({ identity }) => !usesOidc(identity))) return true;
    const { uses, refused: unread } = neighbourUses(role.arn, planning, snapshot);
    return unread.length > 0 || uses.some(({ via }) => via === "association");
  };
  const leaving = own.some(trustsPods) && podsRemain() ? own.filter((item) => !trustsPods(item)) : own;
  const trust = missingStatements(role.trust, missingStatements(leaving, othersTrust(role, self)));
  // IAM takes no empty trust policy. It comes to this when a user has its tag and not yet its statement.
  return trust.length > 0 ? trust : role.trust;
}

function trustChange(role: LiveRole, trust: JsonObject[]): Pick<Decision, "fields" | "effects"> {
  return {
    fields: statementsField("trust", role.trust, trust),
    effects: [{ type: "trust", name: role.name, before: role.trust, after: trust }],
  };
}

function trustWrites(role: LiveRole, trust: JsonObject[]): IamWrite[] {
  return trust.length < role.trust.length ? [{ op: "SetTrust", role: role.name, trust }] : [];
}

function untagging(role: LiveRole, user: Sharer): IamWrite[] {
  const key = userTagKey(user);
  return key in role.tags ? [{ op: "UntagRole", role: role.name, keys: [key] }] : [];
}
