import type { FIRM_BLOCKS, GUARD_BLOCKS } from "./blocks.ts";
import type { FILE_ERRORS, FILE_WARNINGS } from "./config.ts";
import type { INSPECTION_FINDINGS } from "./inspection.ts";
import type { MIGRATION_FINDINGS } from "./migration.ts";
import type { PLAN_FINDINGS } from "./plan.ts";
import type { RULE_CODES } from "./rules.ts";
import type { CALL_FAILURES, CHANGE_FAILURES, RUN_ERRORS } from "./run.ts";

/* Each table gives a code's meaning, and the next step where that is not plain. `npm run docs` writes docs/codes.md from them. */

export type ConfigCode = keyof typeof FILE_ERRORS | keyof typeof FILE_WARNINGS | "bad-rule";

export type Code =
  | ConfigCode
  | keyof typeof RUN_ERRORS
  | keyof typeof CALL_FAILURES
  | keyof typeof CHANGE_FAILURES
  | keyof typeof GUARD_BLOCKS
  | keyof typeof FIRM_BLOCKS
  | keyof typeof RULE_CODES
  | keyof typeof PLAN_FINDINGS
  | keyof typeof MIGRATION_FINDINGS
  | keyof typeof INSPECTION_FINDINGS;
