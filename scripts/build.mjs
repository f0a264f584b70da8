import { chmod, readFile, rm } from "node:fs/promises";
import { build } from "esbuild";
import { writeNotices } from "./notices.mjs";

const outdir = process.env.IDRECON_DIST ?? "dist";
const { version } = JSON.parse(await readFile("package.json", "utf8"));

// zod's translations would be a seventh of the bundle. It takes English from a file of its own.
const withoutTranslations = {
  name: "without-translations",
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({ contents: "export {};" })),
};

await rm(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { idrecon: "src/cli/main.ts" },
  outdir,
  bundle: true,
  // Each `import()` starts a chunk, so a command loads only the code that it uses.
  splitting: true,
  chunkNames: "chunks/[name]-[hash]",
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  minify: true,
  metafile: true,
  logLevel: "warning",
  plugins: [withoutTranslations],
  // write-file-atomic hashes `__filename`, which an ES module lacks, into the name of its temporary file.
  define: { IDRECON_VERSION: JSON.stringify(version), __filename: "import.meta.url" },
  // Bundled CommonJS packages call `require` for Node's own modules.
  banner: { js: 'import{createRequire}from"node:module";const require=createRequire(import.meta.url);' },
});
await chmod(`${outdir}/idrecon.js`, 0o755);
await writeNotices(metafile, outdir);
