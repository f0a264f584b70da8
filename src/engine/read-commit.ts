import { execFile } from "node:child_process";
import { realpath, stat } from "node:fs/promises";
import { basename, dirname, join, relative, sep } from "node:path";
import { promisify } from "node:util";
import type { Environment, Source } from "../config/source.ts";
import { Failure, messageOf } from "../model/failure.ts";
import { CONFIG_FILE } from "./read-sources.ts";

const MOST_OUTPUT = 2 ** 30;

type Git = (args: string[], input?: string) => Promise<Buffer>;

/** The files and folders at `paths` as a commit has them, without those that it lacks. `current` is what they hold now. */
export async function readCommit(
  paths: string[],
  ref: string,
  current: Source[],
  env: Environment,
): Promise<Source[]> {
  if (paths.includes("-"))
    throw new Failure(
      "usage",
      "--since compares files in Git, so it cannot take standard input. Name the files.",
    );
  const sources: Source[] = [];
  // In turn, so that a thousand paths do not start a thousand processes.
  for (const path of new Set(paths)) sources.push(...(await readPath(path, ref, current, env)));
  return [...new Map(sources.map((source) => [source.name, source])).values()];
}

async function readPath(path: string, ref: string, current: Source[], env: Environment): Promise<Source[]> {
  const found = await stat(path).catch(() => undefined);
  // It is among the input's errors already.
  if (!found) return [];
  const folder = found.isDirectory() ? path : undefined;
  const cwd = await realpath(folder ?? dirname(path));
  const git = gitIn(cwd, env);
  const { commit, prefix } = await locate(git, path, ref);

  let names = [basename(path)];
  if (folder !== undefined) {
    const listed = (await git(["ls-tree", "-r", "-z", "--name-only", commit])).toString().split("\0");
    // A listing does not follow links to folders, so what is there now is asked for too.
    const present = current.filter((source) => source.folder === folder);
    names = [
      ...listed.filter((name) => CONFIG_FILE.test(name) && !/(?:^|\/)\./.test(name)),
      ...present.map(({ name }) => relative(folder, name).split(sep).join("/")),
    ];
  }
  names = [...new Set(names)].sort();
  if (names.some((name) => `${prefix}${name}`.includes("\n")))
    throw new Failure(
      "since-unavailable",
      `--since cannot compare ${path}, as a file's name has a line break. Rename it.`,
    );
  const objects = names.map((name) => `${commit}:${prefix}${name}\n`).join("");
  const contents = splitBatch(await git(["cat-file", "--batch", "--follow-symlinks"], objects));
  return names.flatMap((inFolder, index) => {
    const name = folder === undefined ? path : join(folder, inFolder);
    const { type, bytes } = contents[index] ?? {};
    if (type === "symlink")
      throw new Failure(
        "since-unavailable",
        `--since cannot compare ${name}, a link that leaves the repository. Name its target with -f.`,
      );
    return type === "blob" && bytes ? [{ name, bytes, folder }] : [];
  });
}

function gitIn(cwd: string, env: Environment): Git {
  // A hook sets these for its own folder, and the files' folder may be another.
  const { GIT_DIR: _dir, GIT_WORK_TREE: _tree, ...rest } = env;
  return async (args, input = "") => {
    const running = promisify(execFile)("git", args, {
      cwd,
      env: rest,
      encoding: "buffer",
      maxBuffer: MOST_OUTPUT,
    });
    // If Git ends before it has read this, its own error says why.
    running.child.stdin?.on("error", () => {}).end(input);
    return (await running).stdout;
  };
}

/** The commit, and the way from the repository's top to the folder. */
async function locate(git: Git, path: string, ref: string): Promise<{ commit: string; prefix: string }> {
  const prefix = await git(["rev-parse", "--show-prefix"]).catch((error: unknown) => {
    const { code, stderr } = error as { code?: unknown; stderr?: Buffer };
    const cause =
      code === "ENOENT" ? "git is not on the PATH" : stderr?.toString().trim() || messageOf(error);
    throw new Failure(
      "since-unavailable",
      `--since needs ${path} to be in a Git repository, and Git to read it: ${cause}`,
    );
  });
  const commit = await git(["rev-parse", "--verify", "--quiet", `${ref}^{commit}`]).catch(() => {
    throw new Failure(
      "since-unavailable",
      `--since ${ref} names no commit in the repository of ${path}. Check the name. A shallow clone may lack it: fetch it, as with \`git fetch --unshallow\`, or \`fetch-depth: 0\` in actions/checkout.`,
    );
  });
  return { commit: commit.toString().trim(), prefix: prefix.toString().replace(/\n$/, "") };
}

/** Each answer of `cat-file --batch` is a line that ends in a type and a size, then that many bytes; or "missing". */
function splitBatch(output: Buffer): { type?: string; bytes?: Buffer }[] {
  const answers: { type?: string; bytes?: Buffer }[] = [];
  for (let at = 0; at < output.length; ) {
    const start = output.indexOf("\n", at) + 1;
    const [, type, size] = /(\w+) (\d+)\n$/.exec(output.toString("utf8", at, start)) ?? [];
    const end = start + Number(size);
    answers.push(type ? { type, bytes: output.subarray(start, end) } : {});
    at = type ? end + 1 : start;
  }
  return answers;
}
