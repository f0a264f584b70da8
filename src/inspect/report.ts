import type { Finding, RunError } from "../model/plan.ts";

export interface ClusterPlace {
  name: string;
  region: string;
  account: string;
}

/** The document that `-o json` prints: a plan's envelope, with the command's own keys on each cluster. */
export interface Inspection<View extends { findings: Finding[] }> {
  formatVersion: 1;
  errors: RunError[];
  clusters: (ClusterPlace & View)[];
}

export function placeText({ region, account }: ClusterPlace): string {
  return `${region}, account ${account}`;
}
