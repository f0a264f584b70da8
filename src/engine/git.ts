/* The Git commands behind `--since`. */
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Environment } from "../config/source.ts";
import { Failure, messageOf } from "../model/failure.ts";

const MAX_OUTPUT_BYTES = 2 ** 30;
const ENTRY_TYPES: Record<string, TreeEntry["type"]> = { "120000": "link", "160000": "submodule" };

/** `symlink` is a link that leaves the repository. A path that the commit lacks has no type, or another. */
export interface GitObject {
  id?: string;
  type?: string;
  bytes?: Buffer;
}

export interface TreeEntry {
  name: string;
  type: "file" | "link" | "submodule";
}

export function unavailable(message: string): Failure {
  return new Failure("since-unavailable", message);
}

async function git(cwd: string, env: Environment, args: string[], input = ""): Promise<Buffer> {
  // A hook sets these for its own folder, and the files' folder may be another.
  const { GIT_DIR: _dir, GIT_WORK_TREE: _tree, GIT_INDEX_FILE: _index, ...rest } = env;
  const options = { cwd, env: rest, encoding: "buffer", maxBuffer: MAX_OUTPUT_BYTES } as const;
  const running = promisify(execFile)("git", args, options);
  // If Git ends before it has read this, its own error says why.
  running.child.stdin?.on("error", () => {}).end(input);
  return (await running).stdout;
}

/** The top of the repository that holds `folder`. An error speaks of `path`. */
export async function repositoryOf(folder: string, path: string, env: Environment): Promise<string> {
  const top = await git(folder, env, ["rev-parse", "--show-toplevel"]).catch((error: unknown) => {
    const { code, stderr } = error as { code?: unknown; stderr?: Buffer };
    const cause =
      code === "ENOENT" ? "git is not on the PATH" : stderr?.toString().split("\n")[0] || messageOf(error);
    throw unavailable(`--since needs ${path} to be in a Git repository, and Git to read it: ${cause}`);
  });
  return top.toString().replace(/\n$/, "");
}

/** Its paths start at the repository's top. */
export interface Commit {
  id: string;
  /** Follows links as the commit has them. */
  read(paths: string[]): Promise<GitObject[]>;
  list(tree: string): Promise<TreeEntry[]>;
  /** Its files that the working tree no longer has. */
  deleted(): Promise<string[]>;
  /** Those of the working tree's `paths` that Git is told never to commit. */
  ignored(paths: string[]): Promise<string[]>;
}

export async function openCommit(top: string, ref: string, env: Environment): Promise<Commit> {
  const run = (args: string[], input?: string): Promise<Buffer> => git(top, env, args, input);
  const lines = async (args: string[]): Promise<string[]> =>
    (await run(args)).toString().split("\0").slice(0, -1);
  const found = await run(["rev-parse", "--verify", "--quiet", `${ref}^{commit}`]).catch(() => {
    throw unavailable(
      `--since ${ref} names no commit in the repository ${top}. Check the name. A shallow clone may lack it: fetch it, as with \`git fetch --unshallow\`, or \`fetch-depth: 0\` in actions/checkout.`,
    );
  });
  const id = found.toString().trim();
  return {
    id,
    async read(paths) {
      if (paths.length === 0) return [];
      const broken = paths.find((path) => path.includes("\n"));
      if (broken)
        throw unavailable(`--since cannot compare ${JSON.stringify(broken)}, as its name has a line break.`);
      const input = paths.map((path) => `${id}:${path}\n`).join("");
      return splitBatch(await run(["cat-file", "--batch", "--follow-symlinks"], input));
    },
    list: async (tree) =>
      (await lines(["ls-tree", "-r", "-z", tree])).map((line) => ({
        name: line.slice(line.indexOf("\t") + 1),
        type: ENTRY_TYPES[line.slice(0, line.indexOf(" "))] ?? "file",
      })),
    deleted: () => lines(["diff-index", "-z", "--name-only", "--diff-filter=D", id, "--"]),
    async ignored(paths) {
      const literals = paths.map((path) => `:(literal)${path}`);
      return paths.length > 0
        ? lines(["ls-files", "-z", "-oi", "--exclude-standard", "--", ...literals])
        : [];
    },
  };
}

/** Each answer of `cat-file --batch` is a line that ends in a type and a size, then that many bytes; or "missing". */
function splitBatch(output: Buffer): GitObject[] {
  const answers: GitObject[] = [];
  for (let at = 0; at < output.length; ) {
    const start = output.indexOf("\n", at) + 1;
    const [, id, type, size] = /^(?:(\w+) )?(\w+) (\d+)\n$/.exec(output.toString("utf8", at, start)) ?? [];
    const end = start + Number(size);
    answers.push(type ? { id, type, bytes: output.subarray(start, end) } : {});
    at = type ? end + 1 : start;
  }
  return answers;
}
