import { execSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { inputOf } from "../../src/engine/input.ts";
import { readSources } from "../../src/engine/read-sources.ts";
import { compareWithCommit } from "../../src/engine/since.ts";
import { sinceNote } from "../../src/engine/since-report.ts";
import { itemsIn, nameOfItem } from "../../src/model/config-items.ts";
import { association, clusterConfig } from "../support/config.ts";
import { sharedIdentity } from "./support.ts";

const COMMIT =
  "git add -A && git -c user.name=ci -c user.email=ci@example.com -c commit.gpgsign=false commit -qm Start";
const FILES = {
  "repo/fleet/prod.yaml": clusterConfig({ associations: [] }),
  "repo/fleet/lab.yaml": clusterConfig({ name: "lab" }),
  "repo/v1/base.yaml": sharedIdentity(
    "base",
    { associations: [association("apps/old")] },
    { names: ["prod"] },
  ),
  "repo/v2/base.yaml": sharedIdentity("base", { associations: [] }, { names: ["prod"] }),
  "repo/chart/values.yaml": "{{ not yaml",
  "outside/team.yaml": clusterConfig({ associations: [association("apps/outside")] }),
};

/** Runs `before`, commits, runs `after`, and compares `paths` with the commit. */
async function compare(before: string, after: string, paths: string) {
  const root = mkdtempSync(join(tmpdir(), "idrecon-test-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [name, text] of Object.entries(FILES)) {
    mkdirSync(join(root, name, ".."), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  const cwd = join(root, "repo");
  execSync(["git init -q", before, COMMIT, after].filter(Boolean).join(" && "), { cwd, stdio: "pipe" });
  const named = paths.split(" ").map((path) => join(cwd, path));
  const input = inputOf(await readSources(named), {}, {});
  return { ...input, since: await compareWithCommit(input, named, "HEAD", process.env) };
}

it.each([
  ["an unrelated file is deleted", "", "rm chart/values.yaml", "fleet v1", "none"],
  ["a file is renamed in its folder", "", "mv v1/base.yaml v1/new.yml", "fleet v1", "none"],
  ["the top folder is named", "rm -r v2", "rm v1/base.yaml", ".", ["apps/old"]],
  [
    "links lead in a circle and to one file twice",
    "ln -s . fleet/self && ln -s ../v1 fleet/v",
    "",
    "fleet v1",
    "none",
  ],
  [
    "a link out of the repository is no input",
    "ln -s ../../outside/team.yaml fleet/NOTES",
    "",
    "fleet",
    "none",
  ],
  ["the repository is reached by a link", "ln -s repo/fleet ../way", "", "../way", "none"],
  ["a named file is deleted, and no longer named", "", "git rm -q v1/base.yaml", "fleet", "whole"],
  ["a named folder is renamed and edited", "", "rm -r v1 && cp -r v2 v3", "fleet v3", "whole"],
  ["a named link leads to another folder", "ln -s v1 now", "ln -sfn v2 now", "fleet now", ["apps/old"]],
  [
    "a link on the way leads elsewhere",
    "ln -s v1 now",
    "ln -sfn v2 now",
    "fleet now/base.yaml",
    ["apps/old"],
  ],
  ["a link to a folder is removed", "ln -s ../v1 fleet/shared", "rm fleet/shared", "fleet", ["apps/old"]],
  ["a file behind a link is deleted", "ln -s ../v1 fleet/shared", "rm v1/base.yaml", "fleet", ["apps/old"]],
  [
    "the commit's shared file is broken",
    "cp v1/base.yaml ../ok && echo '[' >> v1/base.yaml",
    "cp ../ok v1/base.yaml",
    "fleet v1",
    "whole",
  ],
])("when %s", async (_what, before, after, paths, expected) => {
  const { since } = await compare(before, after, paths);
  const [, prod] = [...since.differences].find(([{ name }]) => name === "prod") ?? [];
  expect(typeof prod === "object" ? itemsIn(prod.before).map(nameOfItem) : prod).toEqual(expected);
});

it.each([
  ["a link that leaves the repository", "ln -s ../../outside fleet/team", "fleet"],
  ["a submodule", `cp -r ../outside fleet/team && (cd fleet/team && git init -q && ${COMMIT})`, "fleet"],
  ["different repositories", `(cd ../outside && git init -q && ${COMMIT})`, "fleet ../outside"],
  ["in a Git repository", "", "fleet ../outside/team.yaml"],
  ["Git ignores it", "echo v1 > .gitignore", "fleet v1"],
])("refuses input whose past the commit does not hold: %s", async (message, before, paths) => {
  await expect(compare(before, "", paths)).rejects.toThrow(message);
});

it("names a cluster that has left the files", async () => {
  expect(sinceNote(await compare("", "rm fleet/lab.yaml", "fleet"))?.message).toContain(
    "No file declares lab any more",
  );
});
