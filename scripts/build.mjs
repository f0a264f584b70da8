import { chmod, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";
import { saveCompiledCode } from "./code-cache.mjs";
import { writeNotices } from "./notices.mjs";

const outdir = process.env.IDRECON_DIST ?? "dist";
const { version } = JSON.parse(await readFile("package.json", "utf8"));
const shared = {
  outdir,
  bundle: true,
  format: "cjs",
  platform: "node",
  target: "node20",
  logLevel: "warning",
};

// zod's translations would be a seventh of the bundle. It takes English from a file of its own.
const withoutTranslations = {
  name: "without-translations",
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({ contents: "export {};" })),
};

await rm(outdir, { recursive: true, force: true });
await build({ ...shared, entryPoints: { idrecon: "src/cli/launch.ts" } });
const { metafile } = await build({
  ...shared,
  metafile: true,
  entryPoints: { program: "src/cli/main.ts" },
  mainFields: ["module", "main"],
  minify: true,
  plugins: [withoutTranslations],
  define: { IDRECON_VERSION: JSON.stringify(version) },
  // The launcher runs it as a script, which has no import() and is handed its require().
  supported: { "dynamic-import": false },
  banner: { js: '(function(require){"use strict";' },
  footer: { js: "})" },
});
await writeFile(`${outdir}/package.json`, '{ "type": "commonjs" }\n');
await chmod(`${outdir}/idrecon.js`, 0o755);
await writeNotices(metafile, outdir);
await saveCompiledCode(outdir);
