import { configJsonSchema } from "../../config/json-schema.ts";
import { planJsonSchema } from "../../report/saved-plan.ts";
import { EXIT } from "../exit-codes.ts";
import { printJson } from "../print.ts";

export function schemaCommand(of: string | undefined): number {
  printJson(of === "plan" ? planJsonSchema() : configJsonSchema());
  return EXIT.ok;
}
