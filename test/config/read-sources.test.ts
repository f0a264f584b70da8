import { mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { Readable } from "node:stream";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { readSources } from "../../src/engine/read-sources.ts";

let folder: string;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), "idrecon-sources-"));
});

afterEach(async () => {
  vi.restoreAllMocks();
  await rm(folder, { recursive: true });
});

async function write(name: string, content: string | Uint8Array = name): Promise<string> {
  const path = join(folder, name);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content);
  return path;
}

it("reads a folder's config files in order, each once", async () => {
  for (const name of ["b.yml", "a/z.JSON", "c.yaml", "notes.md", ".hidden.yaml", ".git/x.yaml"])
    await write(name);
  await symlink(folder, join(folder, "a/loop"));
  const { sources, errors } = await readSources([folder, join(folder, "c.yaml")]);
  expect(errors).toEqual([]);
  expect(sources.map(({ name }) => relative(folder, name))).toEqual(["a/z.JSON", "b.yml", "c.yaml"]);
  expect(sources[1]).toMatchObject({ folder, bytes: Buffer.from("b.yml") });
});

it("reads standard input", async () => {
  vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from([Buffer.from("a: 1")]) as never);
  expect((await readSources(["-", "-"], process.stdin)).sources).toEqual([
    { name: "<stdin>", bytes: Buffer.from("a: 1") },
  ]);
});

it("names each path that it cannot use, and reads the rest", async () => {
  const loop = join(folder, "loop.yaml");
  await symlink(loop, loop);
  const empty = dirname(await write("empty/notes.md"));
  const paths = [
    join(folder, "absent.yaml"),
    loop,
    empty,
    await write("big.yaml", new Uint8Array(16 * 1024 * 1024 + 1)),
  ];
  const { sources, errors } = await readSources([...paths, await write("good.yaml")]);
  expect(sources).toHaveLength(1);
  expect(errors.map(({ code }) => code)).toEqual([
    "file-not-found",
    "file-unreadable",
    "empty-folder",
    "too-large",
  ]);
  for (const [index, path] of paths.entries()) expect(errors[index]?.message).toContain(path);
});
