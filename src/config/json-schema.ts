import * as z from "zod";
import { clusterConfig } from "./schema/cluster-config.ts";

/** A key with nothing under it is null in YAML, and counts as omitted. */
function allowNullWhereOptional({ properties, required }: z.core.JSONSchema.BaseSchema): void {
  for (const [name, property] of Object.entries(properties ?? {})) {
    if (typeof property === "boolean" || typeof property.type !== "string" || required?.includes(name))
      continue;
    Object.assign(
      property,
      { type: [property.type, "null"] },
      property.enum && { enum: [...property.enum, null] },
    );
  }
}

function eachSchema(schema: unknown, visit: (schema: z.core.JSONSchema.BaseSchema) => void): void {
  if (typeof schema !== "object" || schema === null) return;
  const { properties, items } = schema as z.core.JSONSchema.BaseSchema;
  visit(schema as z.core.JSONSchema.BaseSchema);
  for (const child of [...Object.values(properties ?? {}), items]) eachSchema(child, visit);
}

export function configJsonSchema(): object {
  return editorSchema(clusterConfig, "eksctl ClusterConfig, as idrecon reads it");
}

/** A JSON Schema for editors. It knows keys and types; `validate` checks the rest. */
export function editorSchema(document: z.ZodType, title: string): object {
  const schema = z.toJSONSchema(document, { target: "draft-7" });
  eachSchema(schema, allowNullWhereOptional);
  return { ...schema, title };
}
