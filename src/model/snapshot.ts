/*
 * Pure code asks a snapshot for facts about the live world. A fact that nobody has read yet ends the
 * attempt; the observer reads it and runs the code again. So a run reads only what its decisions use.
 */

/** One sort of question about the live world, whose answers have type T. */
export interface Fact<T = unknown> extends FactTraits {
  readonly name: string;
  /** Never set: it only carries the type. */
  readonly answer?: T;
}

interface FactTraits {
  /** The answer is the same for every cluster of an account, so they share it. */
  readonly ofAccount?: boolean;
  /** Keys that differ only in case name the same object. */
  readonly ignoresCase?: boolean;
}

export function defineFact<T>(name: string, traits: FactTraits = {}): Fact<T> {
  return { name, ...traits };
}

export interface Snapshot {
  /** Throws `Unreadable` if the read failed, so that a failed read is never mistaken for absence. */
  get<T>(fact: Fact<T>, key?: string): T;
  /** Says that a fact will be wanted, so that it is read along with the next missing one. */
  expect(fact: Fact, key?: string): void;
}

/** Runs pure code against one cluster, reading the facts that it asks for. A later call's reads do not replay it. */
export type Settle = <T>(compute: (snapshot: Snapshot) => T) => Promise<T>;

export class Unreadable extends Error {
  /** The read was refused, which trying again will not change. */
  readonly denied: boolean;
  /** It was refused, or its endpoint cannot be reached from here. */
  readonly outOfReach: boolean;

  constructor(message: string, options: { denied?: boolean; unreachable?: boolean } = {}) {
    super(message);
    this.denied = options.denied ?? false;
    this.outOfReach = this.denied || Boolean(options.unreachable);
  }
}

/** One shared instance, as a large plan throws it thousands of times. */
export const UNOBSERVED: Error = new Error("a fact has not been read yet");

/** For reads that the caller can do without. */
export function attempt<T>(read: () => T): T | Unreadable {
  try {
    return read();
  } catch (error) {
    if (error instanceof Unreadable) return error;
    throw error;
  }
}

/**
 * For a read that an earlier release did not need. Users run with the rights and from the network that
 * sufficed then, so being out of reach is an answer. Any other failure is thrown.
 */
export function attemptOptional<T>(read: () => T): T | Unreadable {
  const value = attempt(read);
  if (value instanceof Unreadable && !value.outOfReach) throw value;
  return value;
}

export function attemptOr<T, Fallback>(read: () => T, fallback: Fallback): T | Fallback {
  const value = attempt(read);
  return value instanceof Unreadable ? fallback : value;
}

/** Like `map`, but lets every item ask for its facts, so that they are read together and not in turn. */
export function mapTogether<Item, T>(items: Iterable<Item>, read: (item: Item) => T): T[] {
  const results: T[] = [];
  let incomplete = false;
  for (const item of items) {
    try {
      results.push(read(item));
    } catch (error) {
      if (error !== UNOBSERVED) throw error;
      incomplete = true;
    }
  }
  if (incomplete) throw UNOBSERVED;
  return results;
}

/** `mapTogether` for two reads of different types. */
export function bothTogether<First, Second>(first: () => First, second: () => Second): [First, Second] {
  return mapTogether([first, second], (read) => read()) as [First, Second];
}
