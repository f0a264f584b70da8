// The page of codes, from the tables in src/model/codes.
import { FIRM_BLOCKS, GUARD_BLOCKS } from "../../src/model/codes/blocks.ts";
import { FILE_ERRORS, FILE_WARNINGS } from "../../src/model/codes/config.ts";
import { INSPECTION_FINDINGS } from "../../src/model/codes/inspection.ts";
import { MIGRATION_FINDINGS } from "../../src/model/codes/migration.ts";
import { PLAN_FINDINGS } from "../../src/model/codes/plan.ts";
import { RULE_CODES } from "../../src/model/codes/rules.ts";
import { CALL_FAILURES, CHANGE_FAILURES, RUN_ERRORS } from "../../src/model/codes/run.ts";

const INTRODUCTION = `# Codes

Every error, block and finding has a code. Codes are stable and messages are not, so match on the code.
Text output shows it in brackets; [JSON](reference/plan-format.md) has it in \`errors[].code\`, \`changes[].blocked.code\` and \`findings[].code\`.
The message names the object and the next step. Each code is listed once, where it is most often seen.`;

export const SECTIONS = [
  {
    title: "Errors in a file",
    note: "These come with the file, line and column, before any call. See [config-file.md](reference/config-file.md).",
    codes: FILE_ERRORS,
  },
  { title: "Warnings about a file", codes: FILE_WARNINGS },
  { title: "Errors of a run", codes: RUN_ERRORS },
  {
    title: "Failed calls",
    note: "A failed call ends a cluster's run only if nothing can be done without it. Otherwise the changes that need it are `unreadable` or fail.",
    codes: CALL_FAILURES,
  },
  { title: "Failed changes", codes: CHANGE_FAILURES },
  {
    title: "Guards",
    note: "A guard blocks a change until `--force` names it. See [ownership.md](reference/ownership.md).",
    codes: GUARD_BLOCKS,
  },
  {
    title: "Blocks that cannot be forced",
    note: "Some also appear as findings, where there is no change to block.",
    codes: FIRM_BLOCKS,
  },
  { title: "Rules and limits", codes: RULE_CODES },
  { title: "Findings of a plan", codes: PLAN_FINDINGS },
  { title: "Findings of a migration", codes: MIGRATION_FINDINGS },
  {
    title: "Findings of the read-only commands",
    note: "These commands also use codes from the tables above. See [inspect.md](reference/inspect.md).",
    codes: INSPECTION_FINDINGS,
  },
];

function section({ title, note, codes }) {
  const rows = Object.entries(codes).map(([code, meaning]) => `| \`${code}\` | ${meaning} |`);
  const table = ["| Code | Meaning |", "|---|---|", ...rows].join("\n");
  return [`## ${title}`, note, table].filter(Boolean).join("\n\n");
}

export function codesPage() {
  return `${[INTRODUCTION, ...SECTIONS.map(section)].join("\n\n")}\n`;
}
