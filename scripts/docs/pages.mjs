import { planJsonSchema } from "../../src/report/saved-plan.ts";
import { codesPage } from "./codes.mjs";
import { flagsPage } from "./flags.mjs";

/** The pages that are generated from the source, by path. */
export function generatedPages() {
  return {
    "docs/codes.md": codesPage(),
    "docs/reference/flags.md": flagsPage(),
    "docs/plan.schema.json": `${JSON.stringify(planJsonSchema(), null, 2)}\n`,
  };
}
