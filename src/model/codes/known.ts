import { FIRM_BLOCKS } from "./blocks.ts";
import { FILE_ERRORS, FILE_WARNINGS } from "./config.ts";
import type { Code } from "./index.ts";
import { INSPECTION_FINDINGS } from "./inspection.ts";
import { MIGRATION_FINDINGS } from "./migration.ts";
import { PLAN_FINDINGS } from "./plan.ts";
import { RULE_CODES } from "./rules.ts";

const TABLES = [
  FILE_ERRORS,
  FILE_WARNINGS,
  FIRM_BLOCKS,
  PLAN_FINDINGS,
  MIGRATION_FINDINGS,
  INSPECTION_FINDINGS,
  RULE_CODES,
];

/** Every code that a finding may have. */
export const FINDING_CODES: Code[] = [
  ...(TABLES.flatMap((table) => Object.keys(table)) as Code[]),
  "nothing-selected",
];
