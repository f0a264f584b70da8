import { realpath, stat } from "node:fs/promises";
import { dirname, isAbsolute, join, posix, relative, resolve, sep } from "node:path";
import type { Environment, Source } from "../config/source.ts";
import { Failure } from "../model/failure.ts";
import { type Commit, type GitObject, openCommit, repositoryOf, unavailable } from "./git.ts";
import { CONFIG_FILE } from "./read-sources.ts";

export interface EarlierSources {
  commit: string;
  /** What the same paths held, without those that the commit lacks. */
  sources: Source[];
  /** Files elsewhere that have been deleted or renamed since. A run of that commit may have named them. */
  deleted: Source[];
}

/** A path as the user gave it, and as Git knows it. */
interface InputPath {
  name: string;
  inGit: string;
  folder?: string;
}

type CommittedPath = InputPath & GitObject;

/** Reads the files and folders at `paths` as the commit `ref` has them. `current` is what they hold now. */
export async function readCommit(
  paths: string[],
  ref: string,
  current: Source[],
  env: Environment,
): Promise<EarlierSources> {
  if (paths.includes("-"))
    throw new Failure(
      "usage",
      "--since compares files in Git, so it cannot take standard input. Name the files.",
    );
  const { top, places } = await locate(paths, env);
  const commit = await openCommit(top, ref, env);
  const found = await filesAt(places, commit, new Set());
  const files = found.filter(({ type }) => type === "blob");
  for (const each of found) await refuseIfOpaque(each, current);

  const known = new Set(files.map(({ name }) => name));
  const added = current.filter(({ name }) => !known.has(name));
  const real = await Promise.all(added.map(async ({ name }) => within(top, await realpath(name))));
  const [ignored] = await commit.ignored(real.filter((path) => path !== undefined));
  if (ignored)
    throw unavailable(`--since cannot compare ${ignored}, as Git ignores it. Commit it, or omit --since.`);

  const gone = (await commit.deleted()).filter((path) => CONFIG_FILE.test(path));
  const elsewhere = await read(
    gone.map((path) => ({ name: path, inGit: path, folder: top })),
    commit,
  );
  // A file counts once, by however many paths it is reached.
  const seen = new Set<string | undefined>();
  const sourcesOf = (all: CommittedPath[]): Source[] =>
    all.flatMap(({ id, type, name, bytes, folder }) => {
      if (type !== "blob" || !bytes || seen.has(id)) return [];
      seen.add(id);
      return [{ name, bytes, folder }];
    });
  return { commit: commit.id, sources: sourcesOf(files), deleted: sourcesOf(elsewhere) };
}

/** One repository must hold every path, as the ref would mean another commit in each. */
async function locate(paths: string[], env: Environment): Promise<{ top: string; places: InputPath[] }> {
  const tops = new Map<string, string>();
  const places: InputPath[] = [];
  let first: { name: string; top: string } | undefined;
  for (const name of new Set(paths)) {
    const found = await stat(name).catch(() => undefined);
    // It is among the input's errors already.
    if (!found) continue;
    const folder = found.isDirectory() ? name : undefined;
    const parent = folder ?? dirname(name);
    const top = tops.get(parent) ?? (await realpath(await repositoryOf(parent, name, env)));
    tops.set(parent, top);
    first ??= { name, top };
    if (top !== first.top)
      throw unavailable(
        `--since compares with one commit, and ${first.name} and ${name} are in different repositories. Omit --since.`,
      );
    places.push({ name, folder, inGit: (await pathInGit(resolve(name), top)) ?? "" });
  }
  return { top: first?.top ?? ".", places };
}

/** Links inside the repository stay in the path, since the commit's may lead elsewhere. */
async function pathInGit(path: string, top: string): Promise<string | undefined> {
  const parent = dirname(path);
  const above = parent === path ? undefined : await pathInGit(parent, top);
  if (above !== undefined) return posix.join(above, relative(parent, path));
  return within(top, await realpath(path).catch(() => path));
}

function within(folder: string, path: string): string | undefined {
  const inner = relative(folder, path);
  return inner.split(sep)[0] === ".." || isAbsolute(inner) ? undefined : inner.split(sep).join("/");
}

async function read(places: InputPath[], commit: Commit): Promise<CommittedPath[]> {
  const objects = await commit.read(places.map(({ inGit }) => inGit));
  return places.map((place, index) => ({ ...place, ...objects[index] }));
}

/** Goes into folders, and through links to folders, as `readSources` does. */
async function filesAt(places: InputPath[], commit: Commit, visited: Set<string>): Promise<CommittedPath[]> {
  const files: CommittedPath[][] = [];
  for (const found of await read(places, commit)) {
    const { id = "", type, name, inGit, folder } = found;
    if (type !== "tree") {
      if (type !== "blob" || folder === undefined || CONFIG_FILE.test(name)) files.push([found]);
      continue;
    }
    if (visited.has(id)) continue;
    visited.add(id);
    const entries = (await commit.list(id))
      .filter((entry) => !/(?:^|\/)\./.test(entry.name))
      .filter((entry) => entry.type !== "file" || CONFIG_FILE.test(entry.name))
      .map((entry) => ({
        name: join(name, entry.name),
        inGit: posix.join(inGit, entry.name),
        folder: folder ?? name,
        type: entry.type,
      }));
    const inner = entries.filter((entry) => entry.type !== "submodule");
    files.push(
      entries.filter((entry) => entry.type === "submodule"),
      await filesAt(inner, commit, visited),
    );
  }
  return files.flat();
}

/** The commit does not hold what is behind these. That matters if it is input now, or is gone and may have been. */
async function refuseIfOpaque({ type, name }: CommittedPath, current: Source[]): Promise<void> {
  if (type !== "symlink" && type !== "submodule") return;
  const isInput = current.some((source) => within(name, source.name) !== undefined);
  if (!isInput && (await stat(name).catch(() => undefined))) return;
  const what = type === "symlink" ? "a link that leaves the repository" : "a submodule";
  throw unavailable(`--since cannot compare ${name}, which that commit has as ${what}. Omit --since.`);
}
