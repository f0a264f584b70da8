import { execFileSync } from "node:child_process";
import {
  lstatSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { decodeYaml } from "../../src/config/text/encoding.ts";
import { isNestedDeeperThan } from "../../src/files/json.ts";
import { FileTooLarge, readBytes, readText } from "../../src/files/read.ts";
import { saveFile } from "../../src/files/save.ts";
import { encodeText } from "../../src/files/text.ts";
import { shellWord } from "../../src/model/shell.ts";

function newFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "idrecon-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

const ENCODINGS = (["utf-8", "utf-16le", "utf-16be"] as const).flatMap((name) =>
  [true, false].map((byteOrderMark) => ({ name, byteOrderMark })),
);

test.for(ENCODINGS)(
  "YAML in $name, byte order mark $byteOrderMark, is read with its encoding",
  (encoding) => {
    const text = "name: Zoë 🦊\n";
    expect(decodeYaml(encodeText(text, encoding))).toEqual({ text, encoding });
  },
);

test.for(["utf-8", "utf-16le"] as const)("a byte order mark in %s is no part of the text", async (name) => {
  const path = join(newFolder(), "plan.json");
  writeFileSync(path, Buffer.from("\uFEFF{}", name));
  expect(await readText(path, 100)).toBe("{}");
});

test("reading stops at the limit, also in a stream with no end", async () => {
  const endless = new Readable({ read: () => endless.push("0123456789") });
  await expect(readBytes(endless, 100)).rejects.toThrow(FileTooLarge);
  expect(await readBytes(Readable.from([Buffer.alloc(100)]), 100)).toHaveLength(100);
});

test("brackets in a string are no nesting", () => {
  expect(isNestedDeeperThan(2, String.raw`[["\"[[[", {}]]`)).toBe(true);
  expect(isNestedDeeperThan(2, String.raw`[["\"[[["], {}]`)).toBe(false);
});

test("saving through a link keeps the link and the mode, and leaves nothing behind", () => {
  const folder = newFolder();
  const [target, link] = [join(folder, "target"), join(folder, "link")];
  writeFileSync(target, "old", { mode: 0o400 });
  symlinkSync(target, link);

  saveFile(link, "new");

  expect(readFileSync(target, "utf8")).toBe("new");
  expect(statSync(target).mode & 0o777).toBe(0o400);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(readdirSync(folder).sort()).toEqual(["link", "target"]);
});

test("saving refuses what is not a regular file", () => {
  expect(() => saveFile(newFolder(), "new")).toThrow("not a regular file");
});

test.for(["", "a b", "it's", "$HOME", "*", "~", "a\nb", '"\\'])(
  "a shell reads %j back as one word",
  (word) => {
    expect(execFileSync("sh", ["-c", `printf '[%s]' ${shellWord(word)}`], { encoding: "utf8" })).toBe(
      `[${word}]`,
    );
  },
);
