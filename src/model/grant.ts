import type { Address } from "./address.ts";
import type { AwsGrant } from "./aws-grant.ts";
import type { AuthenticationMode, EntryType } from "./config.ts";
import type { Risk } from "./plan.ts";
import type { PolicyRule, RbacRoleRef, RbacSubject } from "./rbac.ts";

/** What gives a subject something in Kubernetes. */
export type GrantSource =
  | { type: "sign-in" }
  /** aws-auth may have a row for it, and could not be read. */
  | { type: "unread-row" }
  | { type: "node"; nodeType: EntryType }
  /** The group `system:masters`, which needs no binding. */
  | { type: "masters" }
  | { type: "access-policy"; name: string }
  /** A group or a username as such, whatever is bound to it now or later. */
  | { type: "identity"; as: RbacSubject; bound: boolean }
  | { type: "binding"; name: string; role: RbacRoleRef; as: RbacSubject };

export interface KubernetesGrant {
  kind: "kubernetes";
  source: GrantSource;
  /** Undefined for the whole cluster. An access policy's may hold `*`. */
  namespace?: string;
  /** Undefined where the source says it all, as an access policy's name does. */
  rules?: PolicyRule[];
  /** It holds only in a session that has the name that the binding or the group asks for. */
  bySessionName?: true;
  /** Why its rules are not known. */
  unknown?: string;
}

export type Grant = KubernetesGrant | AwsGrant;

/** What a subject that a plan touches holds before it and after it. Saved plans keep this. */
export interface SubjectGrants {
  subject: string;
  kind: Grant["kind"];
  before: Grant[];
  after: Grant[];
  /** Some of RBAC could not be read, so there may be more. */
  rbacUnread?: boolean;
}

/** What a reviewer most wants to know of a grant's rules, the weightiest first. */
export const ABILITIES = [
  "do anything",
  "write aws-auth",
  "impersonate users",
  "bind or escalate roles",
  "read Secrets",
  "run pods",
  "enter pods",
  "act as ServiceAccounts",
] as const;

export type Ability = (typeof ABILITIES)[number];

/** A grant that a subject gains or loses, narrowed to what differs. */
export interface GrantChange<Held extends Grant = Grant> {
  subject: string;
  direction: "gains" | "loses";
  grant: Held;
  /** The changes that bring it about. */
  causes: Address[];
  risks: Risk[];
  abilities: Ability[];
}

/** The difference between the live world and the one after a set of steps. */
export interface AccessDiff {
  subjects: SubjectGrants[];
  changes: GrantChange[];
  mode?: { before: AuthenticationMode; after: AuthenticationMode };
}
