import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

export interface Encoding {
  name: "utf-8" | "utf-16le" | "utf-16be";
  byteOrderMark: boolean;
}

/** A byte order mark wins over `unmarked`. Bytes that are not valid become U+FFFD. */
export function decodeText(
  bytes: Uint8Array,
  unmarked: Encoding["name"] = "utf-8",
): { text: string; encoding: Encoding } {
  const marked = getBOMEncoding(bytes);
  const encoding = { name: marked ?? unmarked, byteOrderMark: marked !== null };
  return { text: legacyHookDecode(bytes, unmarked), encoding };
}

export function encodeText(text: string, { name, byteOrderMark }: Encoding): Uint8Array {
  const whole = byteOrderMark ? `\uFEFF${text}` : text;
  return name === "utf-16be" ? Buffer.from(whole, "utf-16le").swap16() : Buffer.from(whole, name);
}
