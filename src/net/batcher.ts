import { setTimeout as delay } from "node:timers/promises";

/** Gathers items that arrive within `windowMs`, or while the batch before them runs, into one run. */
export function createBatcher<Item, Outcome>(
  windowMs: number,
  run: (items: Item[]) => Promise<Outcome>,
): (item: Item) => Promise<Outcome> {
  let gathering: { items: Item[]; outcome: Promise<Outcome> } | undefined;
  let previous: Promise<unknown> = Promise.resolve();

  return (item) => {
    if (!gathering) {
      const items: Item[] = [];
      const outcome = Promise.all([delay(windowMs), previous]).then(() => {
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
