import * as z from "zod";
import type { TemplateSyntax } from "../placeholders.ts";
import type { TextValidator } from "./rules.ts";

/** How the reader treats a field, beyond what its type says. */
export interface FieldOptions {
  /** Template syntax that belongs to the field. */
  native?: TemplateSyntax;
  /** An empty string is a value. Elsewhere it counts as omitted, as in eksctl. */
  keepsEmpty?: boolean;
  /** JSON text, into which variables go escaped. */
  json?: boolean;
  /** Not an identity field: taken if it is text, and never an error. */
  incidental?: boolean;
  /** For a mapping that takes unknown keys: which of them get a warning. */
  watches?: RegExp;
  /** A mapping of another kind of document, so an unknown key is never reported as a misplaced ClusterConfig key. */
  standsAlone?: boolean;
}

const fieldOptions = z.registry<FieldOptions>();

export function optionsOf(schema: z.ZodType): FieldOptions {
  return (fieldOptions.get(schema) as FieldOptions | undefined) ?? {};
}

export function withOptions<Schema extends z.ZodType>(schema: Schema, options: FieldOptions): Schema {
  fieldOptions.add(schema, options as never);
  return schema;
}

export function text(rule?: TextValidator, options: FieldOptions = {}): z.ZodString {
  const checked = z.string().superRefine((value, context) => {
    const fault = value === "" && options.keepsEmpty ? undefined : rule?.(value);
    if (fault) context.addIssue({ code: "custom", message: fault.message, params: { code: fault.code } });
  });
  return withOptions(checked, options);
}

export function optional<Schema extends z.ZodType>(
  schema: Schema,
  description: string,
): z.ZodOptional<Schema> {
  return schema.optional().describe(description);
}

export function flag(description: string): z.ZodOptional<z.ZodBoolean> {
  return optional(z.boolean(), description);
}

/** Keys that eksctl knows and idrecon does not read. */
export function ignored(...names: string[]): Record<never, never> {
  const anything = optional(z.unknown(), "Read by eksctl; ignored by idrecon.");
  return Object.fromEntries(names.map((name) => [name, anything]));
}
