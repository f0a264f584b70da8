import type { ApiError } from "./errors.ts";
import type { Document, Tags } from "./state.ts";
import { isDocument } from "./values.ts";

/** Typed reading of a request's parameters, whether they came as JSON or as form text. */
export class Params {
  readonly raw: Document;
  readonly #invalid: (message: string) => ApiError;

  constructor(raw: Document, invalid: (message: string) => ApiError) {
    this.raw = raw;
    this.#invalid = invalid;
  }

  optionalText(name: string): string | undefined {
    const value = this.raw[name];
    return value === undefined || value === null ? undefined : this.#asText(name, value);
  }

  text(name: string): string {
    const value = this.optionalText(name);
    if (value === undefined) throw this.#invalid(`The parameter ${name} is required.`);
    return value;
  }

  flag(name: string): boolean | undefined {
    const value = this.optionalText(name);
    return value === undefined ? undefined : value === "true";
  }

  integer(name: string, min: number, max: number): number | undefined {
    const text = this.optionalText(name);
    if (text === undefined) return undefined;
    const value = Number(text);
    if (Number.isInteger(value) && value >= min && value <= max) return value;
    throw this.#invalid(`The parameter ${name} must be between ${min} and ${max}.`);
  }

  texts(name: string): string[] | undefined {
    return this.#list(name)?.map((item) => this.#asText(name, item));
  }

  child(name: string): Params | undefined {
    const value = this.raw[name];
    return value === undefined || value === null ? undefined : this.#asParams(name, value);
  }

  children(name: string): Params[] | undefined {
    return this.#list(name)?.map((item) => this.#asParams(name, item));
  }

  /** A JSON map of texts. */
  map(name: string): Tags | undefined {
    const child = this.child(name);
    return child && Object.fromEntries(Object.keys(child.raw).map((key) => [key, child.text(key)]));
  }

  /** A list of key and value pairs, in which no key may repeat. */
  pairs(name: string, keyField = "Key", valueField = "Value"): Tags | undefined {
    const pairs = this.children(name)?.map((pair) => [pair.text(keyField), pair.text(valueField)] as const);
    if (!pairs) return undefined;
    if (new Map(pairs).size < pairs.length) throw this.#invalid(`Duplicate keys found in ${name}.`);
    return Object.fromEntries(pairs);
  }

  #list(name: string): unknown[] | undefined {
    const value = this.raw[name];
    if (value === undefined || value === null) return undefined;
    // The query protocol sends an empty list as an empty value.
    if (value === "") return [];
    if (Array.isArray(value)) return value;
    throw this.#invalid(`The parameter ${name} must be a list.`);
  }

  #asText(name: string, value: unknown): string {
    if (typeof value === "string") return value;
    if (typeof value === "number" || typeof value === "boolean") return String(value);
    throw this.#invalid(`The parameter ${name} must be text.`);
  }

  #asParams(name: string, value: unknown): Params {
    if (!isDocument(value)) throw this.#invalid(`The parameter ${name} must be a structure.`);
    return new Params(value, this.#invalid);
  }
}
