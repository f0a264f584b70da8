import { createHash, randomInt } from "node:crypto";
import type { Document, Tags } from "./state.ts";

export const LOWER_ALPHANUMERIC = "abcdefghijklmnopqrstuvwxyz0123456789";
const UPPER_ALPHANUMERIC = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

export function randomText(length: number, alphabet: string = UPPER_ALPHANUMERIC): string {
  return Array.from({ length }, () => alphabet.charAt(randomInt(alphabet.length))).join("");
}

export function isDocument(value: unknown): value is Document {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function parseDocument(text: string): Document | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isDocument(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function asList(value: unknown): unknown[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}

/** Follows a dotted path of keys. */
export function fieldAt(value: unknown, path: string): unknown {
  return path.split(".").reduce((item, key) => (isDocument(item) ? item[key] : undefined), value);
}

/** JSON text with sorted keys, so that equal values give equal text. */
export function canonical(value: unknown): string {
  return JSON.stringify(value ?? null, (_key, item: unknown) => {
    if (!isDocument(item)) return item;
    return Object.fromEntries(Object.entries(item).sort(([left], [right]) => (left < right ? -1 : 1)));
  });
}

export function digest(value: unknown): string {
  return createHash("sha256").update(canonical(value)).digest("hex");
}

/** `*` stands for any text. */
export function matchesGlob(glob: string, text: string): boolean {
  if (!glob.includes("*")) return glob === text;
  const parts = glob.split("*").map((part) => part.replace(/[^\w]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`).test(text);
}

export function isDnsLabel(text: string): boolean {
  return text.length <= 63 && /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(text);
}

export function isDnsSubdomain(text: string): boolean {
  return text.length <= 253 && text.split(".").every((part) => /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(part));
}

export function tagList(tags: Tags): { Key: string; Value: string }[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}

/** Says what is wrong with a set of AWS tags, if anything. */
export function tagFault(tags: Tags): string | undefined {
  const pairs = Object.entries(tags);
  if (pairs.length > 50) return "A resource can have at most 50 tags.";
  for (const [key, value] of pairs) {
    if (key.length < 1 || key.length > 128) return `Tag key '${key}' must have 1 to 128 characters.`;
    if (value.length > 256) return `The value of tag '${key}' must have at most 256 characters.`;
    if (key.toLowerCase().startsWith("aws:"))
      return "Tag keys beginning with aws: are reserved for system use.";
  }
  return undefined;
}

export interface PrincipalName {
  account: string;
  type: "role" | "user";
  path: string;
  name: string;
}

export function parsePrincipal(arn: string): PrincipalName | undefined {
  const match = /^arn:[a-z-]+:iam::(\d{12}):(role|user)(\/(?:.*\/)?)([\w+=,.@-]+)$/.exec(arn);
  if (!match) return undefined;
  const [, account = "", type, path = "/", name = ""] = match;
  return { account, type: type === "user" ? "user" : "role", path, name };
}

/** Equal for every spelling of one principal. */
export function principalKey(arn: string): string {
  const principal = parsePrincipal(arn);
  return principal ? `${principal.type}/${principal.account}/${principal.name.toLowerCase()}` : arn;
}

export function withoutRolePath(arn: string): string {
  return arn.replace(/:role\/.*\//, ":role/");
}

export function lastSegment(arn: string): string {
  return arn.slice(arn.lastIndexOf("/") + 1);
}
