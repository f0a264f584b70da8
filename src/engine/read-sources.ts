import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { MAX_BYTES, tooLargeMessage } from "../config/limits.ts";
import type { Source } from "../config/source.ts";
import { FileTooLarge, readBytes } from "../files/read.ts";
import { Failure, messageOf } from "../model/failure.ts";
import { compareText } from "../model/json.ts";
import type { RunError } from "../model/plan.ts";

export type { Source } from "../config/source.ts";

/** The name of the source that `-` gives. */
export const STANDARD_INPUT = "<stdin>";

export const CONFIG_FILE: RegExp = /\.(?:ya?ml|json)$/i;

function toRunError(file: string, error: unknown): RunError {
  if (error instanceof Failure) return { code: error.code, message: error.message, file };
  if (error instanceof FileTooLarge) return { code: "too-large", message: tooLargeMessage(file), file };
  const { code } = error as NodeJS.ErrnoException;
  if (code === "ENOENT" || code === "ENOTDIR") {
    return { code: "file-not-found", message: `${file} does not exist. Check the path.`, file };
  }
  const message = `${file} cannot be read (${messageOf(error)}). Check the path and its permissions.`;
  return { code: "file-unreadable", message, file };
}

/** The same for every path to one file. A pipe has no real path. */
function identityOf(path: string): Promise<string> {
  return realpath(path).catch(() => path);
}

async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}

/** Follows links, each folder once. */
async function filesUnder(folder: string, visited: Set<string>): Promise<string[]> {
  const identity = await identityOf(folder);
  if (visited.has(identity)) return [];
  visited.add(identity);

  const entries = await readdir(folder, { withFileTypes: true });
  const files: string[][] = [];
  for (const entry of entries.sort((left, right) => compareText(left.name, right.name))) {
    if (entry.name.startsWith(".")) continue;
    const path = join(folder, entry.name);
    const isLink = entry.isSymbolicLink();
    if (entry.isDirectory() || (isLink && (await isFolder(path))))
      files.push(await filesUnder(path, visited));
    else if ((entry.isFile() || isLink) && CONFIG_FILE.test(entry.name)) files.push([path]);
  }
  return files.flat();
}

async function filesNamedBy(path: string): Promise<Omit<Source, "bytes">[]> {
  if (!(await isFolder(path))) return [{ name: path }];
  const files = await filesUnder(path, new Set());
  if (files.length === 0) {
    throw new Failure("empty-folder", `${path} holds no .yaml, .yml or .json file. Check the path.`);
  }
  return files.map((name) => ({ name, folder: path }));
}

/** Reads files and folders, and `stdin` for `-`. A file that is named twice is read once. */
export async function readSources(
  paths: string[],
  stdin?: Readable,
): Promise<{ sources: Source[]; errors: RunError[] }> {
  const sources: Source[] = [];
  const errors: RunError[] = [];
  const seen = new Set<string>();

  async function add(file: Omit<Source, "bytes">, from: string | Readable): Promise<void> {
    try {
      sources.push({ ...file, bytes: await readBytes(from, MAX_BYTES) });
    } catch (error) {
      errors.push(toRunError(file.name, error));
    }
  }

  for (const path of new Set(paths)) {
    if (path === "-" && stdin) {
      await add({ name: STANDARD_INPUT }, stdin);
      continue;
    }
    const files = await filesNamedBy(path).catch((error: unknown) => {
      errors.push(toRunError(path, error));
      return [];
    });
    for (const file of files) {
      const identity = await identityOf(file.name);
      if (seen.has(identity)) continue;
      seen.add(identity);
      await add(file, file.name);
    }
  }
  return { sources, errors };
}
