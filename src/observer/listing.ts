import { createBatcher } from "../net/batcher.ts";
import { isCallError } from "../net/call-error.ts";
import type { ReadRequest } from "./observer.ts";

/** How long reads that verify writes wait for others with which to share a listing. */
const REREAD_WINDOW_MS = 30;
const MAX_REREAD_WINDOWS = 15;

/** A listing whose length is unknown is taken to be this long before it is read only to verify writes. */
const PRESUMED_PAGES = 5;

export type ReadPage<Item> = (token: string | undefined) => Promise<[Map<string, Item>, string | undefined]>;

/** The listing's answer, in which no item means that there is none. Undefined: read it singly. */
export type ListingResult<Item> = { item: Item | undefined } | undefined;

/**
 * An account-wide listing, read only while that is cheaper than single calls. Each lookup adds the cost of its
 * single calls to `credit`, and each page spends `pageCost` of it. So neither a small file in a big account nor
 * a big file costs much more than the cheaper of the two ways.
 */
class Listing<Item> {
  readonly items = new Map<string, Item>();
  complete = false;
  pages = 0;
  private credit = 0;
  private token: string | undefined;
  private reading: Promise<void> | undefined;
  private denial: unknown;
  private readonly readPage: ReadPage<Item>;
  private readonly pageCost: number;

  constructor(readPage: ReadPage<Item>, pageCost: number) {
    this.readPage = readPage;
    this.pageCost = pageCost;
  }

  async find(key: string, cost: number): Promise<ListingResult<Item>> {
    this.credit += cost;
    // Lets lookups that started at the same moment add their share.
    await Promise.resolve();
    while (!this.complete && !this.items.has(key)) {
      if (this.denial || (!this.reading && this.credit < this.pageCost)) return undefined;
      await this.nextPage();
    }
    return { item: this.items.get(key) };
  }

  async all(): Promise<Item[]> {
    this.credit = Infinity;
    while (!this.complete) {
      if (this.denial) throw this.denial;
      await this.nextPage();
    }
    return [...this.items.values()];
  }

  private nextPage(): Promise<void> {
    this.reading ??= this.fetchPage().finally(() => {
      this.reading = undefined;
    });
    return this.reading;
  }

  private async fetchPage(): Promise<void> {
    this.credit -= this.pageCost;
    try {
      const [items, next] = await this.readPage(this.token);
      for (const [key, item] of items) this.items.set(key, item);
      this.token = next;
      this.complete = !next;
      this.pages++;
    } catch (error) {
      if (!isCallError(error, "denied")) throw error;
      this.denial = error;
    }
  }
}

export interface Directory<Item> {
  /** `cost` is the number of calls that reading this item singly would take. */
  find(request: Pick<ReadRequest, "key" | "again">, cost: number): Promise<ListingResult<Item>>;
  all(): Promise<Item[]>;
}

/** `pageCost` is how many single calls one page of the listing is worth. */
export function createDirectory<Item>(readPage: ReadPage<Item>, pageCost: number): Directory<Item> {
  const first = new Listing(readPage, pageCost);
  const freshListing = createBatcher(
    REREAD_WINDOW_MS,
    async (costs: number[]) => {
      const total = costs.reduce((sum, cost) => sum + cost, 0);
      if (total < pageCost * (first.complete ? first.pages : PRESUMED_PAGES)) return undefined;
      return new Listing(readPage, pageCost);
    },
    MAX_REREAD_WINDOWS,
  );
  return {
    async find({ key, again }, cost) {
      const listing = again ? await freshListing(cost) : first;
      return listing?.find(key, cost);
    },
    all: () => first.all(),
  };
}
