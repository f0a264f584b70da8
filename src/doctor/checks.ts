import { findingOf } from "../inspect/explain.ts";
import { broken, type Check, type Link, NOT_CHECKED, ok, warning } from "../inspect/link.ts";
import type { LiveCluster } from "../kinds/cluster/live.ts";
import type { Failure } from "../model/failure.ts";
import type { Finding, RunError } from "../model/plan.ts";

export interface Diagnosis {
  name: string;
  region: string;
  /** Absent if the credentials do not work. */
  account?: string;
  links: Link[];
  findings: Finding[];
}

/** What `doctor -o json` prints. */
export interface DoctorReport {
  formatVersion: 1;
  errors: RunError[];
  clusters: Diagnosis[];
}

export function findingsOf(links: Link[]): Finding[] {
  return links.flatMap((link) => findingOf(link));
}

export function notChecked(message: string, fix?: string): Check {
  return { status: NOT_CHECKED, code: NOT_CHECKED, message, fix };
}

/** A failure's message ends with its own advice, so `fix` says where to look. */
export function failed({ code, message }: Failure, fix: string): Check {
  return code === "stopped" ? notChecked(message) : broken(code, message, fix);
}

/** AWS refuses a signature whose time is further off. */
const MAX_SKEW_SECONDS = 300;
const NOTABLE_SKEW_SECONDS = 60;

/** `aheadMs` is how far this machine's clock is ahead of AWS's. */
export function clockCheck(aheadMs: number | undefined): Check {
  if (aheadMs === undefined) return notChecked("No answer from AWS has told its time.");
  const seconds = Math.round(Math.abs(aheadMs) / 1000);
  if (seconds < NOTABLE_SKEW_SECONDS) return ok("This machine's clock is within a minute of AWS's.");
  const message = `This machine's clock is ${seconds} seconds ${aheadMs > 0 ? "ahead of" : "behind"} AWS's. Beyond ${MAX_SKEW_SECONDS}, signatures and Kubernetes tokens are refused.`;
  const judge = seconds > MAX_SKEW_SECONDS ? broken : warning;
  return judge("clock-skew", message, "Set the clock, or turn on time synchronisation.");
}

export function accountCheck(account: string, expected: (string | undefined)[]): Check {
  const stated = expected.filter((id) => id !== undefined);
  const other = stated.find((id) => id !== account);
  if (other) {
    const message = `The credentials are for account ${account}, and ${other} is expected.`;
    return broken("wrong-account", message, "Check the profile or the role to assume.");
  }
  if (stated.length > 0) return ok(`${account}, as expected.`);
  return ok(`${account}. With --expect-account or the annotation idrecon/account, a run stops in any other.`);
}

export function clusterCheck({ status, mode }: LiveCluster): Check {
  const message = `It is ${status}, in authentication mode ${mode}.`;
  if (status === "ACTIVE") return ok(message);
  const judge = status === "UPDATING" ? warning : broken;
  return judge("cluster-not-active", message, "Run again when it is ACTIVE.");
}

export function hasFault(links: Link[]): boolean {
  return links.some(({ status }) => status === "broken");
}

/** Whether every check came to a verdict. */
export function allChecked(links: Link[]): boolean {
  return links.every(({ status }) => status !== NOT_CHECKED && status !== "unknown");
}
