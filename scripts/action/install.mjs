// Installs one exact version of idrecon in the job's temporary folder.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync } from "node:fs";
import { basename, join } from "node:path";
import { environmentWithout, setOutput, step } from "./runner.mjs";

const { GITHUB_ACTION_PATH, RUNNER_TEMP, VERSION } = process.env;

/** The job may hold credentials by now, so no package's install script runs, and npm is not given them. */
function npm(cwd, ...args) {
  const env = environmentWithout(/^(AWS_|ACTIONS_|GITHUB_TOKEN$|GH_TOKEN$)/);
  execFileSync("npm", [...args, "--ignore-scripts", "--no-audit", "--no-fund"], {
    cwd,
    env,
    stdio: "inherit",
  });
}

function installRelease() {
  if (!/^\d+\.\d+\.\d+(-[\w.-]+)?$/.test(VERSION)) {
    throw new Error(`The input version must be exact, such as 1.2.3, not "${VERSION}".`);
  }
  const folder = join(RUNNER_TEMP, `idrecon-${VERSION}`);
  mkdirSync(folder, { recursive: true });
  npm(folder, "install", `--prefix=${folder}`, `idrecon@${VERSION}`);
  return join(folder, "node_modules/idrecon");
}

/** In a copy, as with `uses: ./` the Action's folder is the job's checkout. */
function buildOwnCommit() {
  const folder = mkdtempSync(join(RUNNER_TEMP, "idrecon-source-"));
  const filter = (path) => !["node_modules", ".git"].includes(basename(path));
  cpSync(GITHUB_ACTION_PATH, folder, { recursive: true, filter });
  npm(folder, "ci", "--include=dev");
  npm(folder, "run", "build");
  return folder;
}

await step(() => setOutput("cli", join(VERSION ? installRelease() : buildOwnCommit(), "dist/idrecon.js")));
