import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { decodeText } from "./text.ts";

export const MEBIBYTE: number = 1024 * 1024;

export class FileTooLarge extends Error {}

/** Reads a file that a user hands in. It stops at the limit, as a pipe has no size to check beforehand. */
export async function readBytes(file: string | Readable, maxBytes: number): Promise<Uint8Array> {
  const stream: AsyncIterable<Buffer> = typeof file === "string" ? createReadStream(file) : file;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > maxBytes) throw new FileTooLarge(`it is over the limit of ${maxBytes / MEBIBYTE} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** UTF-8, or UTF-16 with a byte order mark, as PowerShell's `>` writes it. */
export async function readText(file: string, maxBytes: number): Promise<string> {
  return decodeText(await readBytes(file, maxBytes)).text;
}
