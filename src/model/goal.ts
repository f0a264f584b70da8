import type { Address, GoalId } from "./address.ts";
import type { Code } from "./codes/index.ts";
import type { RoleConfig } from "./config.ts";
import type { ConfigEdit } from "./config-edit.ts";
import type { Effect } from "./effect.ts";
import type { JsonObject, StringMap } from "./json.ts";
import type { Op } from "./op.ts";
import type { Action, Blocked, Field, Finding } from "./plan.ts";
import type { Fact, Snapshot } from "./snapshot.ts";

/** One call, or one wait, as data. `op` names its handler. */
export interface Write {
  op: Op;
  /** It only waits for someone else's work. */
  waits?: true;
}

/** The difference between an object's live and desired state, and the writes that remove it. */
export interface Decision {
  action: Action;
  reason: string;
  fields: Field[];
  /** The next writes, in order. After them the goal is decided again, until nothing is left. */
  writes: Write[];
  findings: Finding[];
  blocked?: Blocked;
  /** Goals that must be reached first, where only the live state shows which they are. */
  needs?: GoalId[];
  /** The goals that replace or release what it removes. It waits for them, but selecting it does not select them. */
  successors?: GoalId[];
  /** Another manager of the object, for the `foreign` guard. */
  manager?: string;
  /** A migration makes it, so a refusal does not advise one. */
  migrating?: boolean;
  /** What a replacement interrupts, for the `replace` guard. */
  outage?: string;
  /** The typed state, before and after, of each object that the writes change and that bears on access. */
  effects?: Effect[];
  /** Facts to read again just before writing, where the write has no version check of its own. */
  recheck?: Fact[];
  /** With no writes: what somebody else has yet to do. It is the cause if the wait runs out. */
  waitsFor?: string;
  /** The writes finish the object, so what needs it may start while they are being read back. */
  usableOnceWritten?: boolean;
  sharing?: RoleSharing;
}

export interface SharingEntry {
  cluster: string;
  address: Address;
}

/** What a change means for a role that clusters share, or may come to, for the rules over the fleet. */
export type RoleSharing = { role: string } & (
  | { move: "creates"; stated: RoleConfig }
  /** A holder or a user that has nothing to change. */
  | { move: "uses"; stated: RoleConfig }
  /** The holder's update, which changes or keeps the permissions. */
  | { move: "changes" | "keeps"; stated: RoleConfig; others: SharingEntry[] }
  /** A user wants permissions that only the holder can write. */
  | { move: "follows"; stated: RoleConfig; holder: string; refusal: Blocked }
  /** What a new user adds to the role. */
  | { move: "joins"; stated: RoleConfig; tags: StringMap; trust: JsonObject[] }
  | { move: "leaves" }
  /**
   * The holder lets go. `alone` is what it does if all the others leave in the same run.
   * `awaitsJoin`: none of them has joined yet, and some do in the same run.
   */
  | { move: "releases"; others: SharingEntry[]; alone?: Decision; awaitsJoin?: true }
);

/** A node of the graph that the executor runs. Most changes have one; some have one for each stage. */
export interface Goal {
  address: Address;
  /** Tells apart the earlier stages of one address. The last stage has none. */
  stage?: string;
  /** Ids of goals that must be reached first. An id that is not in the plan is ignored. */
  needs: GoalId[];
  /** Ids of goals that go first, whether or not they succeed. */
  after?: GoalId[];
  /** It takes something away, so it waits for the goals that grant. */
  removes?: boolean;
  /** It is in no file, so a plan shows it only when there is something to do. */
  incidental?: boolean;
  /** Other addresses by which `--include` selects it. */
  aliases?: Address[];
  /** The facts that describe the object. They are read again after a conflict or a stale read. */
  describedBy: Fact[];
  /** How long to keep trying while another writer is in the way, if not the usual time. */
  retryForMs?: number;
  /** Goals of one lane take turns, so that each finishes soon after it starts. */
  lane?: string;
  /** `planning` is false once the goals that this one needs have run. */
  decide(snapshot: Snapshot, planning: boolean): Decision;
}

/** The arguments of `Goal.decide`. */
export interface DecideContext {
  snapshot: Snapshot;
  planning: boolean;
}

export function goalId(goal: Pick<Goal, "address" | "stage">): GoalId {
  return goal.stage ? `${goal.address}#${goal.stage}` : goal.address;
}

/** What a command wants of one cluster. */
export interface GoalSet {
  goals: Goal[];
  findings: Finding[];
  /** A look at the rest of the cluster, which is read while the goals are being decided. */
  survey?: (snapshot: Snapshot) => GoalSet;
  /** What the user's file should say once a migration has run. */
  edits?: (snapshot: Snapshot) => ConfigEdit[];
}

export function joinGoalSets(parts: GoalSet[]): GoalSet {
  return { goals: parts.flatMap((part) => part.goals), findings: parts.flatMap((part) => part.findings) };
}

/** The flags that shape what is wanted. */
export interface ReconcileOptions {
  owner: string;
  claim: boolean;
  prune: boolean;
  /** Why the files cannot be taken to declare all that they should, as a clause. No prune runs then. */
  pruneObstacle?: string;
  /** Set by `--exclusive`: whether a prune may take the object at an address though it has no mark. */
  takesUnmarked?: (address: Address) => boolean;
  /** The run fails on what is `unmanaged`, so that is looked for in both forms of each section. */
  failsOnUnmanaged?: boolean;
  /** Set by `--since`: whether the declaration of the object at an address has changed. */
  isEdited?: (address: Address) => boolean;
  /** For one object's goal: the SharedIdentity that declares it. */
  sharedFrom?: string;
  /** For what is no longer declared: the run's SharedIdentity documents. Another's objects are not the run's to take. */
  sharedInRun?: string[];
  roles: "stack" | "iam";
  updateWellKnownPolicies: boolean;
}

/** What is wanted when no flag but `--owner` is given. */
export function defaultOptions({ owner = "default" }: { owner?: string }): ReconcileOptions {
  return { owner, claim: false, prune: false, roles: "stack", updateWellKnownPolicies: false };
}

export function unchanged(reason: string, findings: Finding[] = []): Decision {
  return { action: "none", reason, fields: [], writes: [], findings };
}

export function decided(action: Action, reason: string, rest: Partial<Decision>): Decision {
  return { action, reason, fields: [], writes: [], findings: [], ...rest };
}

/** The reason of a change that has none but its refusal. */
export const REFUSED = "cannot be reconciled";

export function block(decision: Decision, blocked: Blocked | undefined): Decision {
  if (!blocked) return decision;
  if (decision.action !== "none") return { ...decision, writes: [], blocked };
  return { ...decision, action: "update", reason: REFUSED, writes: [], blocked };
}

/** A change that cannot be made and has no fields to show. */
export function refused(action: Action, code: Code, message: string): Decision {
  return decided(action, REFUSED, { blocked: { code, message } });
}

export const UNREADABLE = "unreadable";

export function unreadable(message: string): Decision {
  return decided("update", "could not be read", { blocked: { code: UNREADABLE, message } });
}

/** A goal with nothing to read or write. */
export function fixedGoal(address: Address, decision: Decision): Goal {
  return { address, needs: [], describedBy: [], decide: () => decision };
}
