import { randomUUID } from "node:crypto";
import type { ApiError } from "./errors.ts";

const MAX_OPEN_LISTINGS = 2000;

export interface Page<T> {
  items: T[];
  next?: string;
}

export interface PageRequest {
  /** Tells listings apart, so that one's token is refused by another. */
  scope: string;
  token: string | undefined;
  limit: number;
  invalid: (message: string) => ApiError;
}

/** Holds each listing as it was on its first page, so that a later page costs only its own items. */
export class Pager {
  readonly #listings = new Map<string, unknown[]>();

  page<T>(request: PageRequest, list: () => Iterable<T>): Page<T> {
    const [id = randomUUID(), start = "0"] = request.token ? request.token.split("_") : [];
    const key = `${request.scope} ${id}`;
    const all = request.token ? (this.#listings.get(key) as T[] | undefined) : [...list()];
    if (!all || !/^\d+$/.test(start)) throw request.invalid("The pagination token is not valid.");

    const end = Number(start) + request.limit;
    const items = all.slice(Number(start), end);
    if (end >= all.length) return { items };
    this.#listings.set(key, all);
    const [oldest] = this.#listings.keys();
    if (oldest && this.#listings.size > MAX_OPEN_LISTINGS) this.#listings.delete(oldest);
    return { items, next: `${id}_${end}` };
  }
}
