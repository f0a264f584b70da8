import type { Fault } from "../problems.ts";

export interface Encoding {
  name: "utf-8" | "utf-16le" | "utf-16be";
  byteOrderMark: boolean;
}

export interface Decoded {
  text: string;
  encoding: Encoding;
  fault?: Fault & { offset: number };
}

const BYTE_ORDER_MARK = "\uFEFF";
// The noncharacters are kept free for masking variables.
// oxlint-disable-next-line no-control-regex
const NOT_TEXT = /[\x00-\x08\x0b\x0c\x0e-\x1f\uFDD0-\uFDEF]/;

function detect([first, second]: Uint8Array): Encoding["name"] {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  return "utf-8";
}

function toText(bytes: Uint8Array, name: Encoding["name"]): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  if (name !== "utf-16be") return buffer.toString(name);
  const wholeUnits = Buffer.from(buffer.subarray(0, buffer.length - (buffer.length % 2)));
  return wholeUnits.swap16().toString("utf-16le");
}

export function decode(bytes: Uint8Array): Decoded {
  const name = detect(bytes);
  const whole = toText(bytes, name);
  const encoding = { name, byteOrderMark: whole.startsWith(BYTE_ORDER_MARK) };
  const text = encoding.byteOrderMark ? whole.slice(1) : whole;

  let offset = text.search(NOT_TEXT);
  let cause = "has a control character or is not text";
  if (offset === -1 && name !== "utf-8" && bytes.length % 2 === 1) {
    offset = text.length;
    cause = "ends in the middle of a UTF-16 character";
  }
  if (offset === -1 && text.includes("\uFFFD") && Buffer.compare(encode(text, encoding), bytes) !== 0) {
    offset = text.indexOf("\uFFFD");
    cause = "has a byte that is not UTF-8";
  }
  if (offset === -1) return { text, encoding };
  const message = `The file ${cause}. Save it as UTF-8 YAML or JSON.`;
  return { text, encoding, fault: { code: "not-text", offset, message } };
}

export function encode(text: string, { name, byteOrderMark }: Encoding): Uint8Array {
  const whole = byteOrderMark ? BYTE_ORDER_MARK + text : text;
  return name === "utf-16be" ? Buffer.from(whole, "utf-16le").swap16() : Buffer.from(whole, name);
}
