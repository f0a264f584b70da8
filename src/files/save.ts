import { appendFileSync, chmodSync, existsSync, lstatSync, statSync, writeFileSync } from "node:fs";
import writeFileAtomic from "write-file-atomic";

/** Passes if nothing is there. Saving would put a file in place of a device, and reading a pipe could hang. */
export function requireRegularFile(path: string): void {
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false)
    throw new Error("it is not a regular file");
}

/** Replaces the content whole or not at all. A symbolic link, the owner and the mode are kept. */
export function saveFile(path: string, content: string | Uint8Array): void {
  requireRegularFile(path);
  // The library follows a link only if its target exists.
  if (!existsSync(path) && lstatSync(path, { throwIfNoEntry: false })) appendFileSync(path, "");
  writeFileAtomic.sync(path, "", {
    // The library's own write takes no notice of a short count, so a full disk would cut the file off.
    tmpfileCreated(draft) {
      chmodSync(draft, statSync(draft).mode | 0o200);
      writeFileSync(draft, content);
    },
  });
}
