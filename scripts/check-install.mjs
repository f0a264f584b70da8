// Installs the package outside the checkout, in each way that the docs give, and runs the main job with it.
// An argument picks the ways whose names contain it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { checkLibrary } from "./check-library.mjs";
import { OFFLINE } from "./offline.mjs";

const checkout = process.cwd();
const gitUrl = `git+${pathToFileURL(checkout).href}`;
const { name, version } = JSON.parse(readFileSync("package.json", "utf8"));
const SHIPPED = ["LICENSE", "NOTICE", "dist/THIRD-PARTY-NOTICES.txt", "docs/plan.schema.json"];

function npm(cwd, ...args) {
  execFileSync("npm", [...args, "--no-audit", "--no-fund", "--loglevel=error"], {
    cwd,
    stdio: ["ignore", "pipe", "inherit"],
  });
}

/** Each gives the command, and the folder of the installed package. */
const INSTALLS = {
  "npm pack, then a global install": (folder) => installPacked(folder, checkout),
  "npm pack of a git URL, then a global install": (folder) => installPacked(folder, gitUrl),
  "npm pack, then a project's dependency": (folder) => {
    npm(folder, "pack", checkout);
    return installInProject(folder, `./${name}-${version}.tgz`);
  },
  "a git URL as a project's dependency": (folder) => installInProject(folder, gitUrl),
};

function installInProject(folder, source) {
  writeFileSync(join(folder, "package.json"), '{ "private": true }');
  npm(folder, "install", source);
  return [join(folder, "node_modules/.bin", name), join(folder, "node_modules", name)];
}

function environmentIn(folder) {
  return { ...OFFLINE, PATH: process.env.PATH, HOME: folder };
}

function installPacked(folder, source) {
  npm(folder, "pack", source);
  npm(folder, "install", "--global", "--prefix", folder, `./${name}-${version}.tgz`);
  return [join(folder, "bin", name), join(folder, "lib/node_modules", name)];
}

function runMainJob(command, folder) {
  const env = environmentIn(folder);
  const run = (...args) => execFileSync(command, args, { cwd: folder, env, encoding: "utf8", stdio: "pipe" });
  const pending = (...args) => {
    const report = JSON.parse(run(...args, "-f", "demo.yaml", "--sandbox", "state.json", "-o", "json"));
    return report.clusters[0].changes.filter(({ action }) => action !== "none");
  };
  copyFileSync("fixtures/demo.yaml", join(folder, "demo.yaml"));
  assert.equal(run("--version").trim(), version);
  const planned = pending("plan");
  assert.notEqual(planned.length, 0);
  assert.deepEqual(
    pending("apply", "--approve").map(({ address, result }) => [address, result]),
    planned.map(({ address }) => [address, "applied"]),
  );
  assert.deepEqual(pending("apply", "--approve"), []);
  return planned.length;
}

const root = mkdtempSync(join(tmpdir(), "idrecon-install-"));
try {
  for (const [index, [way, install]] of Object.entries(INSTALLS).entries()) {
    if (!way.includes(process.argv[2] ?? "")) continue;
    const folder = join(root, String(index));
    mkdirSync(folder);
    const [command, installed] = install(folder);
    assert.deepEqual(
      SHIPPED.filter((file) => !existsSync(join(installed, file))),
      [],
      `${way}: files are missing`,
    );
    console.log(`${way}: applied ${runMainJob(command, folder)} changes, then none`);
    if (!existsSync(join(folder, "node_modules"))) continue;
    await checkLibrary(command, folder, environmentIn(folder));
    console.log(`${way}: the library's example compiles and applies`);
  }
} finally {
  rmSync(root, { recursive: true, force: true });
}
