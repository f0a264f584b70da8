// Checks which parts of src/ may import which. Imports of types alone do not count.
import { readdir } from "node:fs/promises";
import { build } from "esbuild";

const KIND_IO = /^src\/kinds\/(registry|cloud|.+\/(observe|writes|io|watch|root-cause|await-[a-z-]+))\.ts$/;
const CEL = /^src\/rules\/(read|expression)\.ts$/;
const FILE_IO = /^src\/files\/(read|save)\.ts$/;
const PURE_PACKAGES =
  /^(node:crypto|node:util|leven|re2js|@marcbachmann\/cel-js|shlex|yaml|zod(\/v4\/core)?|@exodus\/bytes\/.+)$/;

const inFolder =
  (...folders) =>
  (path) =>
    folders.some((folder) => path.startsWith(`src/${folder}/`));
const isPackage = (path) => !path.startsWith("src/");
const isLibrary = (path) => path === "src/index.ts" || inFolder("library")(path);
const doesIo = (path) =>
  isPackage(path)
    ? !PURE_PACKAGES.test(path)
    : KIND_IO.test(path) ||
      isLibrary(path) ||
      FILE_IO.test(path) ||
      inFolder("aws", "kube", "net", "observer", "executor", "engine", "cli", "sandbox")(path);
const isPure = (path) => !isPackage(path) && !doesIo(path);
const sourceOutside =
  (...folders) =>
  (path) =>
    !isPackage(path) && !inFolder(...folders)(path);

/** A new folder counts as pure until `doesIo` names it. */
const RULES = [
  { says: "pure code does no I/O, and a kind's diff never imports its writes", from: isPure, to: doesIo },
  { says: "the model stands alone", from: inFolder("model"), to: sourceOutside("model") },
  { says: "reading and saving files stands alone", from: inFolder("files"), to: sourceOutside("files") },
  {
    says: "IAM code knows only the model",
    from: inFolder("iam"),
    to: sourceOutside("iam", "model"),
  },
  {
    says: "the loader knows no live state",
    from: inFolder("config"),
    to: sourceOutside("config", "model", "iam", "files"),
  },
  {
    says: "reports come from the plan alone",
    from: inFolder("report"),
    to: sourceOutside("report", "model", "iam", "files"),
  },
  {
    says: "the executor and the observer know no single kind",
    from: inFolder("executor", "observer"),
    to: sourceOutside("executor", "observer", "model", "net"),
  },
  {
    says: "clients are thin",
    from: inFolder("aws", "kube", "net"),
    to: sourceOutside("aws", "kube", "net", "model", "files", "config/text"),
  },
  {
    says: "a kind does not know its planners",
    from: inFolder("kinds"),
    to: inFolder("planner", "migrate", "inspect", "engine", "executor"),
  },
  { says: "nothing imports the library", from: (path) => !isLibrary(path), to: isLibrary },
  { says: "nothing imports the command line", from: sourceOutside("cli"), to: inFolder("cli") },
  {
    says: "the sandbox shares no logic with the rest",
    from: inFolder("sandbox"),
    to: sourceOutside("sandbox", "files"),
  },
  {
    says: "only the sandbox's own commands import it",
    from: (path) => sourceOutside("sandbox")(path) && !isSandboxCommand(path),
    to: inFolder("sandbox"),
  },
  {
    says: "the sandbox is loaded on demand, with import()",
    from: (path) => !isSandboxCommand(path),
    to: (path, kind) => isSandboxCommand(path) && kind !== "dynamic-import",
  },
  {
    says: "CEL is loaded on demand, with import()",
    from: (path) => !CEL.test(path),
    to: (path, kind) => CEL.test(path) && kind !== "dynamic-import",
  },
];

function isSandboxCommand(path) {
  return /^src\/cli\/.*sandbox[^/]*\.ts$/.test(path);
}

const files = (await readdir("src", { recursive: true })).filter((file) => file.endsWith(".ts"));
const { metafile } = await build({
  entryPoints: files.map((file) => `src/${file}`),
  outdir: "unwritten",
  write: false,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  packages: "external",
  metafile: true,
  logLevel: "error",
});

const breaches = Object.entries(metafile.inputs).flatMap(([file, { imports }]) =>
  imports.flatMap(({ path, kind }) =>
    RULES.filter(({ from, to }) => from(file) && to(path, kind)).map(
      ({ says }) => `${file} imports ${path}, but ${says}.`,
    ),
  ),
);
for (const breach of breaches) console.error(breach);
console.log(`${files.length} files, ${RULES.length} import rules, ${breaches.length} breaches`);
process.exitCode = breaches.length > 0 ? 1 : 0;
