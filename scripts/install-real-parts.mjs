// Installs the programs that test/real runs, from conda-forge. A second run finds them there.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { REAL_PARTS, TERRAFORM_PARTS } from "../test/real/location.mjs";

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

function install(prefix, packages) {
  const stamp = join(prefix, "idrecon-packages.txt");
  const wanted = packages.join("\n");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  console.log(`Installing ${packages.join(", ")} in ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", ...packages];
  const { error, status } = spawnSync("micromamba", args, { stdio: "inherit" });
  if (error) console.error(`These tests need micromamba on PATH, and it did not start: ${error.message}`);
  if (status !== 0) process.exit(1);
  writeFileSync(stamp, wanted);
}

install(REAL_PARTS, PACKAGES);
install(TERRAFORM_PARTS, ["terraform=1", "terraform-provider-aws=6.46"]);
