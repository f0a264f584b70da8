// Installs the programs that test/real runs, from conda-forge. A second run finds them there.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { REAL_PARTS } from "../test/real/location.mjs";

const PACKAGES = [
  "kubernetes-server=1.34",
  "etcd",
  "cfn-lint=1",
  "actionlint=1",
  "shellcheck",
  "nodejs=24",
  "zsh",
  "fish",
];

const stamp = join(REAL_PARTS, "idrecon-packages.txt");
const wanted = PACKAGES.join("\n");

if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== wanted) {
  console.log(`Installing ${PACKAGES.join(", ")} in ${REAL_PARTS}`);
  rmSync(REAL_PARTS, { recursive: true, force: true });
  const args = [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    REAL_PARTS,
    "--channel",
    "conda-forge",
    ...PACKAGES,
  ];
  const { error, status } = spawnSync("micromamba", args, { stdio: "inherit" });
  if (error) console.error(`These tests need micromamba on PATH, and it did not start: ${error.message}`);
  if (status !== 0) process.exit(1);
  writeFileSync(stamp, wanted);
}
