// Builds the package when npm installs it from git or packs it.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

const run = (command) => execSync(command, { stdio: ["ignore", 2, 2] });

// For a global install from git, npm does not install the build's tools (npm/cli#8440).
if (!existsSync("node_modules/esbuild")) {
  // Without --install-links it would end with 0 and leave a link to its deleted clone (npm/cli#3692).
  if (process.env.npm_config_global === "true" && process.env.npm_config_install_links !== "true") {
    console.error("A global install of idrecon from git needs --install-links. Add it, and run npm again.");
    process.exit(1);
  }
  run("npm ci --global=false --prefix . --ignore-scripts --include=dev --no-audit --no-fund");
}
await import("./build.mjs");
