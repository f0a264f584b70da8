import type { Finding } from "../model/plan.ts";
import { attempt, mapTogether, Unreadable } from "../model/snapshot.ts";
import { NOT_CHECKED } from "./link.ts";

export const READ_AGAIN = "Run again once that read works.";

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
