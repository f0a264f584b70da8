import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { CLI_PATH } from "../support/run.ts";
import { runPart } from "./parts.ts";

/** What is typed before Tab, and the arguments that the command then gets. */
const CASES = {
  who: "who-can",
  "migrate po": "migrate|pod-identity",
  "help doc": "help|doctor",
  "plan --det": "plan|--detailed-exitcode",
  "apply --det": "apply|--det",
  "plan -o sa": "plan|-o|sarif",
  "apply -o sa": "apply|-o|sa",
  "plan --output=ma": "plan|--output=markdown",
  "plan -f two": "plan|-f|two words.yaml",
  "plan --config-file=two": "plan|--config-file=two words.yaml",
  "plan --owner two": "plan|--owner|two",
  "plan two": "plan|two",
  "plan --owner apply --det": "plan|--owner|apply|--detailed-exitcode",
  "plan -f a.yaml --config-f": "plan|-f|a.yaml|--config-file",
  "plan --sandbox two": "plan|--sandbox|two words.yaml",
  "plan --sandbox --det": "plan|--sandbox|--detailed-exitcode",
  "who-can get secrets --ind": "who-can|get|secrets|--indirect",
  "utils migrate-to-access-entry --target-authentication-mode API_":
    "utils|migrate-to-access-entry|--target-authentication-mode|API_AND_CONFIG_MAP",
  "completion z": "completion|zsh",
  "sandbox two": "sandbox|two words.yaml",
};

const home = mkdtempSync(join(tmpdir(), "idrecon-completion-"));
afterAll(() => rmSync(home, { recursive: true }));
writeFileSync(join(home, "two words.yaml"), "");
mkdirSync(join(home, "functions"));

const ECHO = `idrecon() { local IFS='|'; printf '%s<%s>%s\\n' RAN "$*" DONE; }`;
const FISH_ECHO = `function idrecon; printf '%s<%s>%s\\n' RAN (string join '|' -- $argv) DONE; end`;
const COMPINIT = "autoload compinit; compinit -u -D";

test.each([
  { shell: "bash", start: "bash --norc", file: "script.bash", setup: `${ECHO}; source script.bash` },
  { shell: "zsh", start: "zsh -f", file: "script.zsh", setup: `${ECHO}; ${COMPINIT}; source script.zsh` },
  {
    shell: "zsh",
    start: "zsh -f",
    file: "functions/_idrecon",
    setup: `${ECHO}; fpath+=~/functions; ${COMPINIT}`,
  },
  { shell: "fish", start: "fish -N", file: "script.fish", setup: `${FISH_ECHO}; source script.fish` },
])("Tab completes in $shell, from $file", async ({ shell, start, file, setup }) => {
  writeFileSync(join(home, file), execFileSync(process.execPath, [CLI_PATH, "completion", shell]));
  const lines = Object.keys(CASES).map((line) => `idrecon ${line}`);
  const driver = ["-f", join(import.meta.dirname, "press-tab.zsh"), start, `cd; ${setup}`, ...lines];
  const { stdout, stderr } = await runPart("zsh", driver, { HOME: home, TERM: "dumb" });
  expect(stdout.trimEnd().split("\n"), stderr).toEqual(Object.values(CASES));
});
