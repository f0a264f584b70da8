/* The list of actions is large, so this module is imported only once there is an action to check. */
import actions from "../iam/actions.json" with { type: "json" };
import { closest } from "../model/closest.ts";
import { hasWildcard, matchesGlob } from "../model/glob.ts";
import { memoize } from "../model/memoize.ts";
import { quote } from "./problems.ts";

const ACTIONS_BY_SERVICE = new Map<string, string>(Object.entries(actions));

function advice(suggestion: string | undefined): string {
  return suggestion ? `Did you mean "${suggestion}"?` : "Check its spelling, unless AWS has just added it.";
}

function findFault(action: string): string | undefined {
  const [service = "", name = ""] = action.split(":");
  if (!name || hasWildcard(service)) return undefined;
  const names = ACTIONS_BY_SERVICE.get(service.toLowerCase())?.split(" ");
  if (!names) {
    const near = closest(service, [...ACTIONS_BY_SERVICE.keys()]);
    return `The action ${quote(action)} is of no known service. ${advice(near && `${near}:${name}`)}`;
  }
  const pattern = name.toLowerCase();
  if (names.some((known) => matchesGlob(pattern, known.toLowerCase()))) return undefined;
  const stem = /^([^*?]+)\*$/.exec(name)?.[1];
  const candidates = stem ? names.map((known) => `${known.slice(0, stem.length)}*`) : names;
  const near = closest(name, candidates);
  return `${quote(action)} matches no known IAM action. ${advice(near && `${service}:${near}`)}`;
}

/** Why an action, or a pattern of actions, matches none that AWS had published when this release was made. */
export const unknownActionText: (action: string) => string | undefined = memoize(findFault, 5000);
