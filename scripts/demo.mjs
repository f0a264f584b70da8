// Plans, applies and applies again in the sandbox. A path given as an argument replaces the demo's file.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { styleText } from "node:util";
import { OFFLINE } from "./offline.mjs";

const file = process.argv[2] ?? "fixtures/demo.yaml";
const cli = join(process.env.IDRECON_DIST ?? "dist", "idrecon.js");
const STEPS = [
  { title: "See what would change", args: ["plan", "-f", file] },
  { title: "Make it so", args: ["apply", "-f", file, "--approve"] },
  { title: "Run it again: nothing is left to write", args: ["apply", "-f", file, "--approve"] },
];

const folder = mkdtempSync(join(tmpdir(), "idrecon-demo-"));
try {
  for (const [index, { title, args }] of STEPS.entries()) {
    console.log(
      `\n${styleText("bold", `${index + 1}. ${title}`)}\n$ idrecon ${args.join(" ")} --sandbox state.json\n`,
    );
    const { status } = spawnSync(process.execPath, [cli, ...args, "--sandbox", join(folder, "state.json")], {
      env: { ...process.env, ...OFFLINE },
      stdio: "inherit",
    });
    process.exitCode = status ?? 1;
    if (status !== 0) break;
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
