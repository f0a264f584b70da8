import { type Finding, SEVERITIES } from "./plan.ts";

export function failsOnUnmanaged(words: string[] | undefined): boolean {
  return failsOn(words, { code: "unmanaged", severity: "info" });
}

/** Whether `--fail-on` names a finding: by its code, its rule, or a severity that it reaches. */
export function failsOn(words: string[] = [], { code, rule, severity }: Omit<Finding, "message">): boolean {
  // What has been accepted fails a run only by name.
  const reached: string[] = code === "waived" ? [] : SEVERITIES.slice(SEVERITIES.indexOf(severity));
  return words.some((word) => word === code || word === rule || reached.includes(word));
}
