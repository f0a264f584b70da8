import type { Run } from "./run.ts";

/** The code of each blocked change, by address. */
export function blocks(run: Run): Record<string, string> {
  return Object.fromEntries(
    run.changes.flatMap(({ address, blocked }) => (blocked ? [[address, blocked.code]] : [])),
  );
}

export function findingsAt(run: Run, code: string): (string | undefined)[] {
  return run.findings.filter((finding) => finding.code === code).map(({ address }) => address);
}
