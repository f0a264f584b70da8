import { configJsonSchema, editorSchema } from "../../config/json-schema.ts";
import { planJsonSchema } from "../../report/saved-plan.ts";
import { rulesSchema } from "../../rules/schema.ts";
import { EXIT } from "../exit-codes.ts";
import { printJson } from "../print.ts";

export function schemaCommand(of: string | undefined): number {
  if (of === "rules") printJson(editorSchema(rulesSchema, "idrecon rules and waivers"));
  else printJson(of === "plan" ? planJsonSchema() : configJsonSchema());
  return EXIT.ok;
}
