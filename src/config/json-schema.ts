import * as z from "zod";
import { clusterConfig } from "./schema/cluster-config.ts";
import { sharedHeading } from "./schema/shared-identity.ts";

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
  const cluster = editorSchema(
    clusterConfig,
    "eksctl ClusterConfig or SharedIdentity, as idrecon reads them",
  );
  const shared = editorSchema(sharedHeading, "SharedIdentity");
  // The two kinds have the same sections, and differ in their headings.
  const { apiVersion, kind, metadata, ...sections } = cluster.properties ?? {};
  const anyOf = [
    {
      title: "ClusterConfig",
      type: "object",
      properties: { apiVersion, kind, metadata },
      required: cluster.required,
    },
    { title: shared.title, type: "object", properties: shared.properties, required: shared.required },
  ];
  const heading = {
    apiVersion: { type: "string", description: "The version of the format." },
    kind: { type: "string", description: "The kind of document." },
    metadata: { ...(metadata as object), required: ["name"] },
  };
  return { ...cluster, properties: { ...heading, ...sections }, anyOf };
}

/** A JSON Schema for editors. It knows keys and types; `validate` checks the rest. */
export function editorSchema(document: z.ZodType, title: string): z.core.JSONSchema.BaseSchema {
  const schema = z.toJSONSchema(document, { target: "draft-7" });
  eachSchema(schema, allowNullWhereOptional);
  return { ...schema, title };
}
