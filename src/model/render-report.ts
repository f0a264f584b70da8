import type { Finding, RunError } from "./plan.ts";

export interface RenderReport {
  formatVersion: 1;
  errors: RunError[];
  clusters: { name: string; region: string; config: string; findings: Finding[] }[];
}
