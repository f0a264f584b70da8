import type { Address } from "./address.ts";
import type { ClusterConfig } from "./config.ts";
import { Failure } from "./failure.ts";
import type { ReconcileOptions } from "./goal.ts";
import type { StringMap } from "./json.ts";
import { declaredAt } from "./places.ts";
import type { Finding, Position } from "./plan.ts";

/** A tag in AWS, a label in Kubernetes. */
export const OWNER_MARK = "idrecon/owner";

/** It has to be a label's value. */
export const OWNER_NAME: RegExp = /^[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;
export const OWNER_NAME_ADVICE =
  "Use up to 63 letters, digits, dots, dashes and underscores, with a letter or digit at each end.";

/** The owner that `--owner` or the cluster's file names, if either does. They may not differ. */
export function statedOwner(flag: string | undefined, config: ClusterConfig): string | undefined {
  const { owner, name, at } = config;
  if (flag === undefined || owner === undefined || flag === owner) return flag ?? owner;
  throw new Failure(
    "usage",
    `--owner is "${flag}", but ${at.file} gives the cluster ${name} the annotation ${OWNER_MARK}: ${owner}. Leave the flag out, or make them agree.`,
  );
}

/** Names the SharedIdentity that last declared an object of ours. */
export const SHARED_MARK = "idrecon/shared";

/** The options for the object that is declared `at` a place. */
export function optionsAt(
  { config, options }: { config: ClusterConfig; options: ReconcileOptions },
  at: Position | Address,
): ReconcileOptions {
  if (!config.sharing) return options;
  const place = typeof at === "string" ? declaredAt(config, at) : at;
  return { ...options, sharedFrom: place && config.sharing.origins.get(place) };
}

export function ownerMark({ owner, sharedFrom }: Pick<ReconcileOptions, "owner" | "sharedFrom">): StringMap {
  return { [OWNER_MARK]: owner, ...(sharedFrom && { [SHARED_MARK]: sharedFrom }) };
}

/** Names what a migration's object replaced. The object counts as declared while the file declares that form. */
export const MIGRATED_MARK = "idrecon/migrated-from";
export type EarlierForm = "irsa" | "aws-auth";

/** The marks for what a migration makes in place of an object with `marks`. */
export function inheritedMarks(from: EarlierForm, marks: StringMap | undefined): StringMap {
  const kept = Object.entries(marks ?? {}).filter(([key]) => key === OWNER_MARK || key === SHARED_MARK);
  return { [MIGRATED_MARK]: from, ...Object.fromEntries(kept) };
}

export function isMigratedBy(marks: StringMap, { owner }: Pick<ReconcileOptions, "owner">): boolean {
  return marks[OWNER_MARK] === owner && MIGRATED_MARK in marks;
}

/** What an existing object's `marks` must include: after `--claim`, or once a SharedIdentity declares one of ours. */
export function claimMark(marks: StringMap, options: ReconcileOptions): StringMap {
  const isDue = options.claim || (options.sharedFrom !== undefined && isOurs(marks, options));
  return isDue ? ownerMark(options) : {};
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
  const shared = marks[SHARED_MARK];
  if (shared && options.sharedInRun?.includes(shared) === false)
    return `the owners of the SharedIdentity "${shared}" (which no -f of this run holds)`;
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
