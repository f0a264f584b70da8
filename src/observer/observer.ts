import { type Fact, type Snapshot, UNOBSERVED, Unreadable } from "../model/snapshot.ts";
import { CallError } from "../net/call-error.ts";

export interface Question {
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

type Cell =
  | { state: "queued" | "reading"; settled: Promise<void> }
  | { state: "known"; value: unknown }
  | { state: "failed"; error: unknown };

interface FactCache {
  reader: Reader;
  cells: Map<string, Cell>;
  forgotten: Set<string>;
  queue?: { size: number; turn: Promise<void> };
}

/** Holds what has been read of one cluster, and reads what pure code turns out to need. */
export class Observer {
  private readonly caches = new Map<Fact, FactCache>();
  private listingsAreOld = false;

  register(readers: Reader[]): void {
    for (const item of readers) {
      this.caches.set(item.fact, { reader: item, cells: new Map(), forgotten: new Set() });
    }
  }

  /** Runs `compute` until it has every fact that it asks for. `asked` is left holding its questions. */
  async settle<T>(compute: (snapshot: Snapshot) => T, asked?: Question[]): Promise<T> {
    for (;;) {
      const missing: Question[] = [];
      const expected: Question[] = [];
      asked?.splice(0);
      try {
        return compute({
          get: <Value>(fact: Fact<Value>, key = "") => {
            asked?.push({ fact, key });
            return this.answer({ fact, key }, missing) as Value;
          },
          expect: (fact, key = "") => void expected.push({ fact, key }),
        });
      } catch (error) {
        if (error !== UNOBSERVED) throw error;
      }
      for (const question of expected) void this.load(question);
      await Promise.all(missing.map((question) => this.load(question)));
    }
  }

  read<T>(fact: Fact<T>, key = ""): Promise<T> {
    return this.settle((snapshot) => snapshot.get(fact, key));
  }

  /** Whether a fact has been read, or is being read. */
  has(fact: Fact, key = ""): boolean {
    return this.cache(fact).cells.has(key);
  }

  record<T>(fact: Fact<T>, key: string, value: T): void {
    this.cache(fact).cells.set(key, { state: "known", value });
  }

  forget(fact: Fact, key = ""): void {
    const cache = this.cache(fact);
    cache.forgotten.add(key);
    // A read that has not been sent yet is as fresh as a new one.
    if (cache.cells.get(key)?.state !== "queued") cache.cells.delete(key);
  }

  /** Once writing starts, a listing made earlier no longer says what exists. */
  distrustListings(): void {
    this.listingsAreOld = true;
  }

  forgetEvery(fact: Fact): void {
    for (const key of this.cache(fact).cells.keys()) this.forget(fact, key);
  }

  private answer(question: Question, missing: Question[]): unknown {
    const cell = this.cache(question.fact).cells.get(question.key);
    if (cell?.state === "known") return cell.value;
    if (cell?.state === "failed") throw cell.error;
    missing.push(question);
    throw UNOBSERVED;
  }

  private load({ fact, key }: Question): Promise<void> {
    const cache = this.cache(fact);
    const existing = cache.cells.get(key);
    if (existing) return "settled" in existing ? existing.settled : Promise.resolve();

    const queue = (cache.queue ??= openQueue(cache));
    queue.size++;
    const cell: Cell = {
      state: "queued",
      settled: queue.turn.then(async () => {
        cell.state = "reading";
        const request = {
          key,
          again: this.listingsAreOld || cache.forgotten.has(key),
          alongside: queue.size,
        };
        const outcome = await perform(cache.reader, request);
        if (cache.cells.get(key) === cell) cache.cells.set(key, outcome);
      }),
    };
    cache.cells.set(key, cell);
    return cell.settled;
  }

  private cache(fact: Fact): FactCache {
    const cache = this.caches.get(fact);
    if (!cache) throw new Error(`no reader for the fact "${fact.name}"`);
    return cache;
  }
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

async function perform(item: Reader, request: ReadRequest): Promise<Cell> {
  try {
    return { state: "known", value: await item.read(request) };
  } catch (error) {
    if (!(error instanceof CallError)) return { state: "failed", error };
    const cause = { denied: error.kind === "denied", unreachable: error.kind === "unreachable" };
    return { state: "failed", error: new Unreadable(error.message, cause) };
  }
}
