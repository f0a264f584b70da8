/** Shows readers what an object was before a recent write, as an eventually consistent service does. */
export class Lag {
  #stale = new WeakMap<object, { until: number; before: object | undefined }>();
  readonly #durationMs: () => number;

  constructor(durationMs: () => number) {
    this.#durationMs = durationMs;
  }

  created(item: object): void {
    if (this.#durationMs() > 0) this.#hold(item, undefined);
  }

  /** Call before changing the object. */
  changing(item: object): void {
    if (this.#durationMs() > 0) this.#hold(item, structuredClone(this.view(item)));
  }

  view<T extends object>(item: T | undefined): T | undefined {
    const stale = item && this.#stale.get(item);
    if (!stale || stale.until <= Date.now() || this.#durationMs() <= 0) return item;
    return stale.before as T | undefined;
  }

  catchUp(): void {
    this.#stale = new WeakMap();
  }

  #hold(item: object, before: object | undefined): void {
    this.#stale.set(item, { until: Date.now() + this.#durationMs(), before });
  }
}
