import { withFailures } from "../model/failed-reads.ts";
import type { Finding } from "../model/plan.ts";
import { attempt, mapTogether, type Snapshot, Unreadable } from "../model/snapshot.ts";
import { NOT_CHECKED } from "./link.ts";

export const READ_AGAIN = "Run again once that read works.";

export const HIDDEN_CREATOR: Finding = {
  code: "cluster-creator",
  severity: "info",
  address: "auth-mode",
  message:
    "Whoever created the cluster may be an admin too: in the mode CONFIG_MAP, EKS does not show that access.",
  fix: "`idrecon migrate access-entries --cluster NAME` turns it into an entry that can be seen and removed.",
};

/** Holds for every answer about AWS. */
export const POLICIES_NOT_READ: Finding = {
  code: "policies-not-read",
  severity: "info",
  message:
    "Resource policies and the organisation's policies are not read: they can allow or deny more. Nor is a node's role, which pods may reach.",
};

/** Findings about a question are the same in every cluster, and are told once. */
export const OF_THE_QUESTION: string[] = ["policies-not-read", "doubtful-question", "unknown-action"];

/** Records what could not be read, so that a partial view is never shown as complete. */
export class Gaps {
  private readonly causes = new Map<string, Set<string>>();

  add(what: string, cause: string): void {
    this.causes.set(what, (this.causes.get(what) ?? new Set<string>()).add(cause));
  }

  has(what: string): boolean {
    return this.causes.has(what);
  }

  read<T>(what: string, read: () => T): T | undefined {
    const value = attempt(read);
    if (!(value instanceof Unreadable)) return value;
    this.add(what, value.message);
    return undefined;
  }

  /** Runs code that tolerates failed reads, and records each of them as a gap. */
  watch<T>(snapshot: Snapshot, compute: (watched: Snapshot) => T): T {
    const [value, failures] = withFailures(snapshot, compute);
    for (const { fact, error } of failures) this.add(fact.name, error.message);
    return value;
  }

  /** One unreadable item does not hide the others. */
  each<Item, T>(what: string, items: () => Iterable<Item>, read: (item: Item) => T | T[] | undefined): T[] {
    const results = mapTogether(this.read(what, items) ?? [], (item) => this.read(what, () => read(item)));
    return results.flatMap((result) => result ?? []);
  }

  /** One finding for each cause, as a single refusal may leave many things unknown. */
  findings(): Finding[] {
    const subjects = new Map<string, string[]>();
    for (const [what, causes] of this.causes) {
      const [first = ""] = [...causes].sort();
      const cause = causes.size > 1 ? `${first} (and ${causes.size - 1} more)` : first;
      subjects.set(cause, [...(subjects.get(cause) ?? []), what]);
    }
    return [...subjects].map(([cause, whats]) => ({
      code: NOT_CHECKED,
      severity: "error",
      message: `These were not checked: ${whats.sort().join(", ")}. ${cause}`,
      fix: READ_AGAIN,
    }));
  }
}

export function isComplete(findings: Finding[]): boolean {
  return findings.every(({ code }) => code !== NOT_CHECKED);
}
