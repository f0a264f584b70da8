import { type Fact, type Snapshot, UNOBSERVED, Unreadable } from "../model/snapshot.ts";
import { CallError } from "../net/call-error.ts";

export interface FactKey {
  fact: Fact;
  key: string;
}

export interface ReadRequest {
  key: string;
  /** It may have changed during this run, so an earlier listing will not do. */
  again: boolean;
  /** How many keys of this fact were asked for at the same moment. */
  alongside: number;
}

export interface Reader {
  fact: Fact;
  read(request: ReadRequest): Promise<unknown>;
}

export function reader<T>(fact: Fact<T>, read: (request: ReadRequest) => Promise<T>): Reader {
  return { fact, read };
}

type Known = { state: "known"; value: unknown };
type Failed = { state: "failed"; error: unknown };
type Cell = { state: "queued" | "reading"; settled: Promise<void> } | Known;

/** The answers to one fact, by `cacheKey` their keys. */
interface FactValues {
  cells: Map<string, Cell>;
  forgotten: Set<string>;
}

/** What the observers of one account's clusters share. */
export type AccountFacts = Map<Fact, FactValues>;

interface FactCache {
  reader: Reader;
  answers: FactValues;
  /** Never shared: another cluster may be reached with other rights. */
  failures: Map<string, Failed>;
  queue?: { size: number; turn: Promise<void> };
}

/** One try at running pure code. */
interface Attempt {
  snapshot: Snapshot;
  /** Reads the facts that the code found missing. */
  readMissing(): Promise<unknown>;
}

/** Holds what has been read of one cluster, and reads what pure code turns out to need. */
export class Observer {
  private readonly caches = new Map<Fact, FactCache>();
  private listingsAreOld = false;

  register(readers: Reader[]): void {
    for (const item of readers) {
      const answers = { cells: new Map(), forgotten: new Set<string>() };
      this.caches.set(item.fact, { reader: item, answers, failures: new Map() });
    }
  }

  /** From now on, the facts of the account are kept in `account`. Reads that began earlier carry over. */
  join(account: AccountFacts): void {
    for (const [fact, cache] of this.caches) {
      if (!fact.ofAccount) continue;
      const shared = account.get(fact) ?? cache.answers;
      for (const [slot, cell] of cache.answers.cells) {
        if (!shared.cells.has(slot)) shared.cells.set(slot, cell);
      }
      account.set(fact, shared);
      cache.answers = shared;
    }
  }

  /** Runs `compute` until it has every fact that it asks for. `asked` is left holding its questions. */
  async settle<T>(compute: (snapshot: Snapshot) => T, asked?: FactKey[]): Promise<T> {
    for (;;) {
      const pass = this.pass(asked);
      try {
        return compute(pass.snapshot);
      } catch (error) {
        if (error !== UNOBSERVED) throw error;
      }
      await pass.readMissing();
    }
  }

  /** Runs `compute` on what has been read already. Undefined if it needs more. */
  peek<T>(compute: (snapshot: Snapshot) => T, asked?: FactKey[]): T | undefined {
    try {
      return compute(this.pass(asked).snapshot);
    } catch (error) {
      if (error !== UNOBSERVED) throw error;
      return undefined;
    }
  }

  pass(asked?: FactKey[]): Attempt {
    const missing: FactKey[] = [];
    const expected: FactKey[] = [];
    asked?.splice(0);
    return {
      snapshot: {
        get: <Value>(fact: Fact<Value>, key = "") => {
          asked?.push({ fact, key });
          return this.answer({ fact, key }, missing) as Value;
        },
        expect: (fact, key = "") => void expected.push({ fact, key }),
      },
      readMissing: () => {
        for (const question of expected) void this.load(question);
        return Promise.all(missing.map((question) => this.load(question)));
      },
    };
  }

  read<T>(fact: Fact<T>, key = ""): Promise<T> {
    return this.settle((snapshot) => snapshot.get(fact, key));
  }

  /** Whether a fact has been read, or is being read. */
  has(fact: Fact, key = ""): boolean {
    const { answers, failures } = this.cache(fact);
    return answers.cells.has(cacheKey(fact, key)) || failures.has(cacheKey(fact, key));
  }

  record<T>(fact: Fact<T>, key: string, value: T): void {
    const { answers, failures } = this.cache(fact);
    failures.delete(cacheKey(fact, key));
    answers.cells.set(cacheKey(fact, key), { state: "known", value });
  }

  forget(fact: Fact, key = ""): void {
    const { answers, failures } = this.cache(fact);
    const slot = cacheKey(fact, key);
    failures.delete(slot);
    answers.forgotten.add(slot);
    // A read that has not been sent yet is as fresh as a new one.
    if (answers.cells.get(slot)?.state !== "queued") answers.cells.delete(slot);
  }

  /** Once writing starts, a listing made earlier no longer says what exists. */
  distrustListings(): void {
    this.listingsAreOld = true;
  }

  forgetEvery(fact: Fact): void {
    const { answers, failures } = this.cache(fact);
    for (const slot of [...answers.cells.keys(), ...failures.keys()]) this.forget(fact, slot);
  }

  forgetAll(): void {
    for (const fact of this.caches.keys()) this.forgetEvery(fact);
  }

  private answer(question: FactKey, missing: FactKey[]): unknown {
    const { answers, failures } = this.cache(question.fact);
    const slot = cacheKey(question.fact, question.key);
    const cell = failures.get(slot) ?? answers.cells.get(slot);
    if (cell?.state === "known") return cell.value;
    if (cell?.state === "failed") throw cell.error;
    missing.push(question);
    throw UNOBSERVED;
  }

  private load({ fact, key }: FactKey): Promise<void> {
    const cache = this.cache(fact);
    const slot = cacheKey(fact, key);
    const existing = cache.failures.get(slot) ?? cache.answers.cells.get(slot);
    if (existing) return "settled" in existing ? existing.settled : Promise.resolve();

    const queue = (cache.queue ??= openQueue(cache));
    queue.size++;
    const cell: Cell = {
      state: "queued",
      settled: queue.turn.then(async () => {
        cell.state = "reading";
        const again = this.listingsAreOld || cache.answers.forgotten.has(slot);
        const outcome = await perform(cache.reader, { key, again, alongside: queue.size });
        const { cells } = cache.answers;
        if (cells.get(slot) !== cell) return;
        if (outcome.state === "known") {
          cells.set(slot, outcome);
        } else {
          cells.delete(slot);
          cache.failures.set(slot, outcome);
        }
      }),
    };
    cache.answers.cells.set(slot, cell);
    return cell.settled;
  }

  private cache(fact: Fact): FactCache {
    const cache = this.caches.get(fact);
    if (!cache) throw new Error(`no reader for the fact "${fact.name}"`);
    return cache;
  }
}

/** `Observer.settle` for code that looks at several clusters. Each item is given its cluster's snapshot. */
export async function settleTogether<Item extends { observer: Observer }, T>(
  items: Item[],
  compute: (items: (Item & { snapshot: Snapshot })[]) => T,
): Promise<T> {
  for (;;) {
    const passes = items.map((item) => ({ item, pass: item.observer.pass() }));
    try {
      return compute(passes.map(({ item, pass }) => ({ ...item, snapshot: pass.snapshot })));
    } catch (error) {
      if (error !== UNOBSERVED) throw error;
    }
    await Promise.all(passes.map(({ pass }) => pass.readMissing()));
  }
}

function cacheKey(fact: Fact, key: string): string {
  return fact.ignoresCase ? key.toLowerCase() : key;
}

/** Reads start on the next turn of the event loop, so that a reader can see how many are wanted. */
function openQueue(cache: FactCache): NonNullable<FactCache["queue"]> {
  const turn = new Promise<void>((resolve) => {
    setImmediate(() => {
      cache.queue = undefined;
      resolve();
    });
  });
  return { size: 0, turn };
}

async function perform(item: Reader, request: ReadRequest): Promise<Known | Failed> {
  try {
    return { state: "known", value: await item.read(request) };
  } catch (error) {
    if (!(error instanceof CallError)) return { state: "failed", error };
    const cause = { denied: error.kind === "denied", unreachable: error.kind === "unreachable" };
    return { state: "failed", error: new Unreadable(error.message, cause) };
  }
}
