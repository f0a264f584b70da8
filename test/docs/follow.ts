import { expect } from "vitest";
import type { Bed } from "../support/index.ts";
import { blocksIn } from "./examples.ts";
import { runShell } from "./scripts.ts";

export interface Reader {
  /** Commands that another test or check runs. */
  skip?: RegExp;
  /** Shell functions that stand in for other tools. */
  functions?: string;
  /** Does to the sandbox what the page leaves to the reader or to another tool. */
  before?: (command: string) => void;
}

/**
 * Does what a page tells its reader, in the bed's folder:
 * - A `yaml` block whose first line is `# PATH` is saved there.
 * - Each command of an `sh` block must exit with 0, or as its comment `# exits with N` says.
 * - A `text` block must be in the output of the `sh` block before it, line by line. `…` stands for any text.
 */
export async function follow(bed: Bed, page: string, reader: Reader = {}): Promise<void> {
  let output = "";
  for (const { language, body } of blocksIn(page)) {
    const path = /^# (\S+)\n/.exec(body)?.[1];
    if (language === "yaml" && path) bed.write(body, path);
    if (language === "sh") output = await runCommands(bed, body, reader);
    if (language === "text") expect(output).toMatch(excerptPattern(body));
  }
}

async function runCommands(bed: Bed, block: string, { skip, functions = "", before }: Reader) {
  const commands = block.replaceAll("\\\n", "").trim().split("\n");
  let printed = "";
  for (const command of commands.filter((line) => !skip?.test(line))) {
    before?.(command);
    const { code, output } = await runShell(bed, `${functions}\n${command}`);
    expect(code, `${command}\n${output}`).toBe(Number(/# exits with (\d+)/.exec(command)?.[1] ?? 0));
    printed += output;
  }
  return printed;
}

function excerptPattern(excerpt: string): RegExp {
  const lines = excerpt.replaceAll(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll("…", ".*");
  return new RegExp(`^${lines.trimEnd().split("\n").join("[^]*?^")}`, "m");
}
