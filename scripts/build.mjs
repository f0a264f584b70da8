import { chmod, readFile, rm } from "node:fs/promises";
import { build } from "esbuild";

const outdir = process.env.IDRECON_DIST ?? "dist";
const { version } = JSON.parse(await readFile("package.json", "utf8"));

await rm(outdir, { recursive: true, force: true });
await build({
  entryPoints: { idrecon: "src/cli/main.ts" },
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  minify: true,
  keepNames: true,
  define: { IDRECON_VERSION: JSON.stringify(version) },
  // Some bundled packages are CommonJS and call require() for Node's own modules.
  banner: { js: 'import{createRequire as __r}from"node:module";const require=__r(import.meta.url);' },
  logLevel: "warning",
});
await chmod(`${outdir}/idrecon.js`, 0o755);
