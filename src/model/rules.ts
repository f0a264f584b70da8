import type { Position, Risk } from "./plan.ts";

/** What a rule knows of one grant, as `grant`. */
export interface GrantView {
  subject: string;
  kind: "kubernetes" | "aws";
  /** Empty for the whole cluster. */
  namespace: string;
  risks: Risk[];
  policies: string[];
  boundary: string;
  role: string;
  /** The accounts of the subject and of the roles on its path; `*` where it could be anybody's. */
  accounts: string[];
  unknown: boolean;
  address: string;
  file: string;
  cluster: string;
  account: string;
  tags: ReadonlyMap<string, string>;
  /** True when unknown. */
  allows(action: string, resource?: string): boolean;
}

export interface Rule {
  name: string;
  effect: "deny" | "warn";
  message?: string;
  /** Where its expression is. */
  at: Position;
  /** Throws if the expression has no answer for this grant. */
  matches(grant: GrantView): boolean;
}

export interface Waiver {
  /** A rule's name, or a finding's code. */
  rule: string;
  /** A glob. */
  address: string;
  reason: string;
  /** Its last day, in UTC. */
  until?: string;
  at: Position;
  /** Why it cannot lift anything. */
  inert?: { code: "expired-waiver" | "unused-waiver"; why: string };
}

/** All that the files of `--rules` say. */
export interface RuleSet {
  rules: Rule[];
  waivers: Waiver[];
}
