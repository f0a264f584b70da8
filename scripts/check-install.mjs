// Installs the last commit outside the checkout, and runs the main job with it: by each command that the docs give,
// and as the Action and the release workflow do. An argument picks the ways whose names contain it.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { parse } from "yaml";
import { documentedInstalls } from "./check-install/documented.mjs";
import { checkLibrary } from "./check-install/library.mjs";
import { serveTarball } from "./check-install/registry.mjs";
import { OFFLINE } from "./offline.mjs";

const checkout = process.cwd();
const commit = execFileSync("git", ["rev-parse", "HEAD"], { encoding: "utf8" }).trim();
const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const { name, version } = manifest;
const SHIPPED = ["LICENSE", "NOTICE", "dist/THIRD-PARTY-NOTICES.txt", "docs/plan.schema.json"];

function bash(cwd, script, variables = {}) {
  const env = { ...process.env, npm_config_audit: "false", npm_config_fund: "false", ...variables };
  return promisify(execFile)("bash", ["-eo", "pipefail", "-c", script], { cwd, env });
}

function cloneInto(folder) {
  const clone = join(folder, "clone");
  execFileSync("git", ["-c", "advice.detachedHead=false", "clone", "--quiet", checkout, clone]);
  return clone;
}

function stepOf(steps, id) {
  return steps.find((step) => step.id === id).run;
}

async function installAsDocumented(folder, command) {
  assert.doesNotMatch(
    command,
    /:\/\/|git@/,
    "Write git+URL#COMMIT in the docs, which stands for this checkout.",
  );
  const isFromGit = command.includes("git+");
  if (isFromGit) writeFileSync(join(folder, "package.json"), '{ "private": true }');
  const script = command.replace("URL#COMMIT", `${pathToFileURL(checkout).href}#${commit}`);
  const cwd = isFromGit ? folder : cloneInto(folder);
  const run = (line) => bash(cwd, line, { npm_config_prefix: folder });
  if (script.includes("--install-links")) {
    await assert.rejects(run(script.replace("--install-links", "")), { stderr: /needs --install-links/ });
  }
  await run(script);
  return join(folder, command.includes("--global") ? "bin" : "node_modules/.bin", name);
}

async function installAsAction(folder, clone, variables) {
  const GITHUB_OUTPUT = join(folder, "output.txt");
  const runner = { GITHUB_ACTION_PATH: clone, RUNNER_TEMP: folder, GITHUB_OUTPUT };
  const { runs } = parse(readFileSync("action.yml", "utf8"));
  await bash(folder, stepOf(runs.steps, "install"), { ...runner, ...variables });
  return /^cli<<.*\n(.*)/.exec(readFileSync(GITHUB_OUTPUT, "utf8"))[1];
}

async function installRelease(folder) {
  const clone = cloneInto(folder);
  const { jobs } = parse(readFileSync(".github/workflows/release.yaml", "utf8"));
  const repository = { GITHUB_SERVER_URL: "https://git.example.com", GITHUB_REPOSITORY: "example/idrecon" };
  const pack = (tag) => bash(clone, stepOf(jobs.pack.steps, "pack"), { ...repository, GITHUB_REF_NAME: tag });
  await assert.rejects(pack("v0.0.0"), { stdout: /The tag is v0\.0\.0/ });
  await pack(`v${version}`);
  await bash(join(clone, "release"), "sha256sum --check SHA256SUMS");

  const registry = await serveTarball(manifest, readFileSync(join(clone, `release/${name}-${version}.tgz`)));
  const settings = { npm_config_registry: registry.url, npm_config_cache: join(folder, "cache") };
  const install = (VERSION) => installAsAction(folder, clone, { ...settings, VERSION });
  try {
    await assert.rejects(install("latest"), { stdout: /must be exact/ });
    const command = await install(version);
    const packed = JSON.parse(readFileSync(join(command, "../../package.json"), "utf8"));
    assert.equal(packed.repository.url, "git+https://git.example.com/example/idrecon.git");
    return command;
  } finally {
    registry.close();
  }
}

/** Each installs in a folder, and gives the command's path. */
const INSTALLS = [
  ...documentedInstalls().map((way) => ({ way, install: (folder) => installAsDocumented(folder, way) })),
  {
    way: "the Action, from its own commit",
    install: (folder) => installAsAction(folder, cloneInto(folder), { VERSION: "" }),
  },
  { way: "the Action, from the release's tarball", install: installRelease },
];

function environmentIn(folder) {
  return { ...OFFLINE, PATH: process.env.PATH, HOME: folder };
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

const [, , wanted = ""] = process.argv;
const ways = INSTALLS.filter(({ way }) => way.includes(wanted));
assert.notEqual(ways.length, 0, `No way to install has "${wanted}" in its name.`);
const root = mkdtempSync(join(tmpdir(), "idrecon-install-"));
let checkedLibrary = false;
try {
  for (const [index, { way, install }] of ways.entries()) {
    const folder = join(root, String(index));
    mkdirSync(folder);
    const command = await install(folder);
    const missing = SHIPPED.filter((file) => !existsSync(join(realpathSync(command), "../..", file)));
    assert.deepEqual(missing, [], `${way}: files are missing`);
    console.log(`${way}: applied ${runMainJob(command, folder)} changes, then none`);
    if (!existsSync(join(folder, "node_modules"))) continue;
    await checkLibrary(command, folder, environmentIn(folder));
    checkedLibrary = true;
    console.log(`${way}: the library's example compiles and applies`);
  }
} finally {
  rmSync(root, { recursive: true, force: true });
}
assert.ok(wanted || checkedLibrary, "The docs give no install in a project, so the library was not checked.");
