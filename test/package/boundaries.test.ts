import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const SCRIPT = resolve("scripts/check-boundaries.mjs");

/** Checks a source tree that holds only these imports. */
function check(imports: [from: string, to: string][]): { status: number | null; stderr: string } {
  const root = mkdtempSync(join(tmpdir(), "idrecon-boundaries-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const append = (file: string, text: string): void => {
    mkdirSync(dirname(join(root, "src", file)), { recursive: true });
    writeFileSync(join(root, "src", file), text, { flag: "a" });
  };
  for (const [from, to] of imports) {
    const isSource = to.endsWith(".ts");
    if (isSource) append(to, "");
    append(from, `import "${isSource ? `./${relative(dirname(from), to)}` : to}";\n`);
  }
  return spawnSync(process.execPath, [SCRIPT], { cwd: root, encoding: "utf8" });
}

test("each import rule reports its breach", () => {
  const breaches: [string, string, string][] = [
    ["planner/a.ts", "node:fs/promises", "pure code does no I/O"],
    ["inspect/a.ts", "@aws-sdk/client-eks", "pure code does no I/O"],
    ["kinds/role/diff.ts", "kinds/role/writes.ts", "pure code does no I/O"],
    ["model/a.ts", "iam/b.ts", "the model stands alone"],
    ["iam/a.ts", "planner/b.ts", "IAM code knows only the model"],
    ["config/a.ts", "kinds/role/live.ts", "the loader knows no live state"],
    ["report/a.ts", "planner/b.ts", "reports come from the plan alone"],
    ["executor/a.ts", "kinds/role/live.ts", "the executor and the observer know no single kind"],
    ["aws/a.ts", "planner/b.ts", "clients are thin"],
    ["kinds/role/a.ts", "planner/b.ts", "a kind does not know its planners"],
    ["engine/a.ts", "library/b.ts", "nothing imports the library"],
    ["engine/a.ts", "cli/b.ts", "nothing imports the command line"],
    ["sandbox/a.ts", "model/b.ts", "the sandbox shares no logic"],
    ["cli/a.ts", "sandbox/b.ts", "only the sandbox's own commands import it"],
    ["cli/a.ts", "cli/sandbox-session.ts", "the sandbox is loaded on demand"],
  ];
  const { status, stderr } = check(breaches.map(([from, to]) => [from, to]));
  expect(status).toBe(1);
  for (const [from, to, rule] of breaches) {
    expect(stderr).toContain(`src/${from} imports ${to.endsWith(".ts") ? "src/" : ""}${to}, but ${rule}`);
  }
});

test("imports that keep to the rules pass", () => {
  const { status, stderr } = check([
    ["kinds/role/writes.ts", "kinds/role/diff.ts"],
    ["kinds/role/writes.ts", "@aws-sdk/client-iam"],
    ["planner/a.ts", "kinds/role/diff.ts"],
    ["cli/sandbox-session.ts", "sandbox/index.ts"],
  ]);
  expect([status, stderr]).toEqual([0, ""]);
});
