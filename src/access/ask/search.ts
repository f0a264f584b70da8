/* Finds a name, or a glob, in every spelling that entries, rows and bindings have for it. */
import { entryFact, entryPrincipals } from "../../kinds/access-entry/live.ts";
import { awsAuthFact } from "../../kinds/aws-auth/live.ts";
import { distinctPrincipals, parseArn, withoutRolePath } from "../../model/arn.ts";
import { hasWildcard, matchesGlob } from "../../model/glob.ts";
import { compareText } from "../../model/json.ts";
import type { RbacBinding, RbacSubject } from "../../model/rbac.ts";
import { attemptOr, mapTogether } from "../../model/snapshot.ts";
import { liveWorkloads } from "../workload/live-bindings.ts";
import type { World } from "../world.ts";
import { liveBindings } from "./holders.ts";

export interface NameMatches {
  principals: string[];
  workloads: string[];
  bindings: { binding: RbacBinding; subject: RbacSubject }[];
  /** Accounts of which every role and user signs in, whatever its name. */
  accounts: string[];
  /** Why parts of aws-auth could not be searched. */
  unparsable: string[];
}

/** Letter case never counts. A name matches as whole words: `ana` is in `ana@example.com`, and not in `banana`. */
export function matchesName(pattern: string, text: string): boolean {
  if (parseArn(text)?.account === pattern) return true;
  const [wanted, whole] = [pattern.toLowerCase(), text.toLowerCase()];
  const name = whole.replace(/^arn:(?:[^:]*:){4}[^/]*\//, "").replace(/\{\{\w+\}\}/g, "");
  if (hasWildcard(wanted)) {
    const spellings = [
      whole,
      withoutRolePath(whole),
      whole.replace(/^arn:(?:[^:]*:){4}/, ""),
      name,
      ...name.split(/[/:#]/),
    ];
    return spellings.some((spelling) => matchesGlob(wanted, spelling));
  }
  const words = (value: string): string => ` ${value.replace(/[^\p{L}\p{N}]+/gu, " ").trim()} `;
  return words(name).includes(words(wanted));
}

/** Rows that never worked or no longer count are found too. A failed read never throws here: watch the snapshot. */
export function searchName(pattern: string, world: World): NameMatches {
  const { snapshot } = world;
  const matches = (...texts: (string | undefined)[]): boolean =>
    texts.some((text) => text !== undefined && matchesName(pattern, text));

  const inEntries = mapTogether(
    attemptOr(() => entryPrincipals(snapshot), []),
    (arn) => {
      const entry = matches(arn) ? undefined : attemptOr(() => snapshot.get(entryFact, arn), undefined);
      return matches(arn, entry?.username, ...(entry?.groups ?? [])) ? [arn] : [];
    },
  ).flat();
  const awsAuth = attemptOr(() => snapshot.get(awsAuthFact), undefined);
  const inForce = world.mode === "API" ? undefined : awsAuth;
  const inRows = [...(awsAuth?.rows.values() ?? []), ...(awsAuth?.misnamed.values() ?? [])]
    .flat()
    .filter(({ arn, username, groups }) => matches(arn, username, ...groups))
    .map(({ arn }) => arn);

  return {
    principals: distinctPrincipals([...inRows, ...inEntries]).sort(compareText),
    workloads: liveWorkloads(world)
      .map(({ key }) => key)
      .filter((key) => matches(key)),
    bindings: liveBindings(world).flatMap((binding) =>
      binding.subjects.filter(({ name }) => matches(name)).map((subject) => ({ binding, subject })),
    ),
    accounts: inForce?.accounts ?? [],
    unparsable: inForce?.faults ?? [],
  };
}
