import { setTimeout as delay } from "node:timers/promises";

/**
 * Gathers items that arrive within `windowMs`, or while the batch before them runs, into one run. While
 * items keep coming it goes on waiting, for up to `maxWindows` windows.
 */
export function createBatcher<Item, Outcome>(
  windowMs: number,
  run: (items: Item[]) => Promise<Outcome>,
  maxWindows: number = 1,
): (item: Item) => Promise<Outcome> {
  let gathering: { items: Item[]; outcome: Promise<Outcome> } | undefined;
  let previous: Promise<unknown> = Promise.resolve();

  async function untilQuiet(items: Item[]): Promise<void> {
    for (let windows = 0, seen = 0; windows < maxWindows; windows++) {
      await delay(windowMs);
      if (items.length <= Math.max(seen, 1)) return;
      seen = items.length;
    }
  }

  return (item) => {
    if (!gathering) {
      const items: Item[] = [];
      const outcome = Promise.all([untilQuiet(items), previous]).then(() => {
        gathering = undefined;
        return run(items);
      });
      previous = outcome.catch(() => undefined);
      gathering = { items, outcome };
    }
    gathering.items.push(item);
    return gathering.outcome;
  };
}
