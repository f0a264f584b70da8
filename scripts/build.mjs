import { chmod, readFile, rm } from "node:fs/promises";
import { build } from "esbuild";
import { writeDeclarations } from "./declarations.mjs";
import { writeNotices } from "./notices.mjs";

const outdir = process.env.IDRECON_DIST ?? "dist";
const { version } = JSON.parse(await readFile("package.json", "utf8"));

const common = {
  outdir,
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  minify: true,
  metafile: true,
  logLevel: "warning",
  define: {
    IDRECON_VERSION: JSON.stringify(version),
    // write-file-atomic hashes `__filename`, which an ES module lacks, into the name of its temporary file.
    __filename: "import.meta.url",
    // Quietens only our own copy of the SDK, so a program that imports the library keeps its environment.
    "process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED": '"true"',
  },
  // Bundled CommonJS packages call `require` for Node's own modules.
  banner: { js: 'import{createRequire}from"node:module";const require=createRequire(import.meta.url);' },
};

await rm(outdir, { recursive: true, force: true });
const [{ metafile }] = await Promise.all([
  build({
    ...common,
    entryPoints: { idrecon: "src/cli/main.ts" },
    // Each `import()` starts a chunk, so a command loads only the code that it uses.
    splitting: true,
    chunkNames: "chunks/[name]-[hash]",
  }),
  // Built apart, as sharing chunks with it would split the commands' code into more files to load.
  build({ ...common, entryPoints: ["src/index.ts"] }),
  writeDeclarations(outdir),
]);
await chmod(`${outdir}/idrecon.js`, 0o755);
await writeNotices(metafile, outdir);
