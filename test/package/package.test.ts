import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { CLI_PATH } from "../support/run.ts";

test("the notices hold the licences of bundled packages, and of no development tool", () => {
  const notices = readFileSync(join(dirname(CLI_PATH), "THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of ["commander", "yaml", "zod", "@aws-sdk/client-eks"]) {
    expect(notices).toContain(`\n${name} `);
    expect(notices).toContain(readFileSync(`node_modules/${name}/LICENSE`, "utf8").trim());
  }
  expect(notices).not.toMatch(/^(vitest|esbuild|typescript) /m);
});

test("the library's declarations import no package, as a user has none of ours", () => {
  const types = join(dirname(CLI_PATH), "types");
  const files = readdirSync(types, { recursive: true, encoding: "utf8" }).filter((path) =>
    path.endsWith(".d.ts"),
  );
  const importsPackage = (path: string) =>
    /(from |import\()"[^.]/.test(readFileSync(join(types, path), "utf8"));
  expect(files).toContain("index.d.ts");
  expect(files.filter(importsPackage)).toEqual([]);
});

test("the demo plans, applies, and then finds nothing to do", () => {
  const { status, stdout, stderr } = spawnSync(process.execPath, ["scripts/demo.mjs"], { encoding: "utf8" });
  expect(status, stdout + stderr).toBe(0);
  const [, plan, apply, rerun] = stdout.split("$ idrecon ");
  expect(plan).toContain("pod-identity/store/orders");
  expect(apply).toMatch(/[1-9]\d* created/);
  expect(rerun).toMatch(/no changes/i);
});
