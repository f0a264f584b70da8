// Writes the pages that are generated from the source.
import { writeFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

// Node 20 cannot import TypeScript, so the generator is bundled first.
const outfile = "node_modules/.cache/pages.mjs";
await build({
  entryPoints: ["scripts/docs/pages.mjs"],
  outfile,
  bundle: true,
  format: "esm",
  platform: "node",
  packages: "external",
  // The commands' handlers load on demand, and no page needs them.
  external: ["./src/cli/commands/*"],
});
const { generatedPages } = await import(pathToFileURL(outfile));
for (const [path, text] of Object.entries(generatedPages())) await writeFile(path, text);
