import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

// Node 20 does not run TypeScript, so the benchmarks are bundled first.
const folder = await mkdtemp(join(tmpdir(), "idrecon-bench-"));
try {
  const outfile = join(folder, "bench.mjs");
  await build({
    entryPoints: ["test/bench/main.ts"],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    banner: { js: 'import{createRequire}from"node:module";const require=createRequire(import.meta.url);' },
  });
  const { runBenchmarks } = await import(pathToFileURL(outfile).href);
  process.exitCode = await runBenchmarks(process.argv.slice(2), folder);
} finally {
  await rm(folder, { recursive: true, force: true });
}
