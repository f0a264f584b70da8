import type { Address } from "./address.ts";
import type { ReconcileOptions } from "./goal.ts";
import type { StringMap } from "./json.ts";
import type { Finding } from "./plan.ts";

/** A tag in AWS, a label in Kubernetes. */
export const OWNER_MARK = "idrecon/owner";

export function ownerMark(options: ReconcileOptions): StringMap {
  return { [OWNER_MARK]: options.owner };
}

/** The mark that `--claim` adds to an existing object. */
export function claimMark(options: ReconcileOptions): StringMap {
  return options.claim ? ownerMark(options) : {};
}

/** Whether an omitted field means its default. A claimed object is ours from this run on. */
export function isOurs(marks: StringMap, options: ReconcileOptions): boolean {
  return options.claim || marks[OWNER_MARK] === options.owner;
}

/** The controller whose tags an object carries. */
export function controllerOf(marks: StringMap): string | undefined {
  const keys = Object.keys(marks);
  if (keys.some((key) => key.startsWith("services.k8s.aws/"))) return "ACK";
  if (keys.some((key) => key.startsWith("crossplane-"))) return "Crossplane";
  return undefined;
}

export function otherManager(marks: StringMap, options: ReconcileOptions): string | undefined {
  const owner = marks[OWNER_MARK];
  if (owner !== undefined && owner !== options.owner) return `the idrecon owner "${owner}"`;
  return controllerOf(marks);
}

/** Reports live values that the file omits on an object that others made. */
export function keptFieldFindings(address: Address, paths: string[]): Finding[] {
  if (paths.length === 0) return [];
  return [
    {
      code: "unstated-field-kept",
      severity: "info",
      address,
      message: `The file omits ${paths.join(", ")}, and others made this object, so the live value stays.`,
      fix: "State the field to manage it; an empty value clears it.",
    },
  ];
}
