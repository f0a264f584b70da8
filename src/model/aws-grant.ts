import type { Address } from "./address.ts";
import type { RoleRef } from "./effect.ts";
import type { JsonObject } from "./json.ts";

/** Something that holds a grant back. */
export interface AwsLimit {
  type: "deny" | "boundary" | "session-policy";
  /** A boundary's ARN. */
  name?: string;
  /** The Deny, or what a boundary or session policy allows of the grant. Absent if it cannot be read. */
  statements?: JsonObject[];
}

/**
 * What one subject may do in AWS through one role: a statement, or, with neither a `statement` nor a `policy`, the use
 * of the role itself. Plain JSON, as saved plans hold it.
 */
export interface AwsGrant {
  kind: "aws";
  /** `<namespace>/<name>` or a pattern of it, `add-on NAME`, a principal that a trust admits, or an unused role. */
  subject: string;
  namespace?: string;
  /** Every object on the path, the binding first. */
  causes: Address[];
  /** The role whose permissions the subject gets. Absent if its binding cannot be read. */
  role?: RoleRef;
  /** The association's own role, where `role` is its target role. */
  through?: RoleRef;
  /** Where `role` is yet to be made: the ARN that the subject names today, which cannot turn out to be its ARN. */
  replaces?: string;
  /** Whether the session carries pod identity's tags. */
  sessionTags?: boolean;
  /** For a principal outside the cluster: the trust statement that admits it, then the trust's Denies. */
  trust?: JsonObject[];
  /** A managed policy's ARN, or an inline policy's name. */
  policy?: string;
  /** An Allow statement of that policy. */
  statement?: JsonObject;
  /** Set by a comparison that left out part of the policy. */
  partial?: boolean;
  boundary?: string;
  limits: AwsLimit[];
  /** Set by a comparison: the other side has the statement too, but under these limits. */
  lifted?: AwsLimit[];
  /** Why it is not known what the grant gives, or whether it holds. */
  unknown?: string;
}
