import * as z from "zod";
import type { Native } from "../placeholders.ts";
import type { Rule } from "./rules.ts";

/** How the reader treats a field, beyond what its type says. */
export interface Treatment {
  /** Template syntax that belongs to the field. */
  native?: Native;
  /** An empty string is a value. Elsewhere it counts as omitted, as in eksctl. */
  keepsEmpty?: boolean;
  /** JSON text, into which variables go escaped. */
  json?: boolean;
  /** Not an identity field: taken if it is text, and never an error. */
  incidental?: boolean;
  /** For a mapping that takes unknown keys: which of them are worth a word. */
  watches?: RegExp;
}

const treatments = z.registry<Treatment>();

export function treatmentOf(schema: z.ZodType): Treatment {
  return (treatments.get(schema) as Treatment | undefined) ?? {};
}

export function treated<Schema extends z.ZodType>(schema: Schema, treatment: Treatment): Schema {
  treatments.add(schema, treatment as never);
  return schema;
}

export function text(rule?: Rule, treatment: Treatment = {}): z.ZodString {
  const checked = z.string().superRefine((value, context) => {
    const fault = value === "" && treatment.keepsEmpty ? undefined : rule?.(value);
    if (fault) context.addIssue({ code: "custom", message: fault.message, params: { code: fault.code } });
  });
  return treated(checked, treatment);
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
