import { type Address, keyOf, kindOf, workloadInAddress } from "../model/address.ts";
import { matchesGlob } from "../model/glob.ts";
import type { Goal } from "../model/goal.ts";
import { setPatternOf } from "../model/permission-set.ts";

/** The globs of `--include` and `--exclude`. */
export interface Selection {
  include: string[];
  exclude: string[];
  /** From `--since`. */
  only?: (address: Address) => boolean;
}

/** A permission set's role is also matched as a file names it. */
function matchesAny(globs: string[], address: Address): boolean {
  if (globs.length === 0) return false;
  const pattern = setPatternOf(keyOf(address));
  const names = [address, workloadInAddress(address), pattern && `${kindOf(address)}/${pattern}`];
  return globs.some((glob) => names.some((name) => name && matchesGlob(glob, name)));
}

export function selectsNothing(include: string[], since?: string): string {
  const among = since === undefined ? "" : ` that differs from ${since}`;
  return `--include ${include.join(",")} selects nothing${among}. It takes globs on an address or on <namespace>/<name>.`;
}

export function isExcluded({ exclude }: Selection, address: Address): boolean {
  return matchesAny(exclude, address);
}

/** Whether any of the names of one thing is included, and its first name not excluded. */
export function isSelected(selection: Selection, address: Address, aliases: Address[] = []): boolean {
  const { include, only } = selection;
  const names = [address, ...aliases];
  const included = include.length === 0 || names.some((name) => matchesAny(include, name));
  return included && (!only || names.some(only)) && !isExcluded(selection, address);
}

/** A namespace is made only for the sake of what goes in it, unless it is asked for by name. */
export function chosenGoals(selection: Selection, goals: Goal[]): Goal[] {
  const comesAlong = ({ address }: Goal): boolean =>
    selection.include.length === 0 && address.startsWith("namespace/");
  return goals.filter((goal) => !comesAlong(goal) && isSelected(selection, goal.address, goal.aliases));
}
