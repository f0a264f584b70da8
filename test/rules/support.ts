import { stringify } from "yaml";
import * as idrecon from "../../src/index.ts";
import {
  type Bed,
  type ConfigSpec,
  clusterConfig,
  type Fields,
  sandboxEnvironment,
} from "../support/index.ts";

export const NO_ADMIN = { name: "no-admin", deny: "'cluster-admin' in grant.risks", message: "Ask first." };

export function rulesText(rules: Fields[], waivers: Fields[] = []): string {
  return stringify({ apiVersion: "idrecon/v1", kind: "Rules", rules, waivers }, { lineWidth: 0 });
}

export function load(files: Record<string, ConfigSpec>): Promise<idrecon.Config> {
  return idrecon.load(Object.entries(files).map(([name, spec]) => ({ name, text: clusterConfig(spec) })));
}

export function optionsFor(bed: Bed, text: string): idrecon.AuditOptions {
  return { env: sandboxEnvironment(bed.sandbox, bed.dir), rules: [{ name: "rules.yaml", text }] };
}

export async function plan(bed: Bed, spec: ConfigSpec, text: string, more: idrecon.PlanOptions = {}) {
  return idrecon.plan(await load({ "team.yaml": spec }), { ...optionsFor(bed, text), ...more });
}

export async function apply(bed: Bed, spec: ConfigSpec, text: string, more: idrecon.PlanOptions = {}) {
  const options = { ...optionsFor(bed, text), ...more };
  const config = await load({ "team.yaml": spec });
  // Without the grants, only the rules stand between a changed world and a write.
  const reviewed = await idrecon.plan(config, options);
  for (const cluster of reviewed.clusters) cluster.grants = undefined;
  return idrecon.apply(config, reviewed, options);
}

/** The rules that block each change, or else the block's code. */
export function refusals({ clusters }: idrecon.Report): Record<string, string> {
  const changes = clusters.flatMap((cluster) => cluster.changes);
  return Object.fromEntries(
    changes.flatMap(({ address, blocked }) =>
      blocked ? [[address, blocked.rules?.map(({ name }) => name).join() ?? blocked.code]] : [],
    ),
  );
}

export function findings({ clusters }: idrecon.Report | idrecon.AuditReport, ...codes: string[]): string[] {
  return clusters.flatMap((cluster) =>
    cluster.findings
      .filter(({ code }) => codes.includes(code))
      .map(({ severity, code, rule, address = "" }) => `${severity} ${rule ?? code} ${address}`.trim()),
  );
}
