import { execFileSync } from "node:child_process";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";

function tsc(...args) {
  const command = ["node_modules/typescript/bin/tsc", "--ignoreConfig", "--module", "nodenext", ...args];
  return execFileSync(process.execPath, command, { encoding: "utf8" });
}

/** Writes the library's declarations: `index.d.ts`, and only the files that it refers to. */
export async function writeDeclarations(outdir) {
  const all = await mkdtemp(join(tmpdir(), "idrecon-types-"));
  try {
    const emit = ["--declaration", "--emitDeclarationOnly", "--isolatedDeclarations", "--noCheck"];
    tsc(...emit, "--rootDir", "src", "--outDir", all, "src/index.ts");
    const needed = tsc("--listFilesOnly", "--noLib", join(all, "index.d.ts")).trim().split(/\r?\n/);
    for (const file of needed) await cp(file, join(outdir, "types", relative(all, file)));
  } finally {
    await rm(all, { recursive: true, force: true });
  }
}
