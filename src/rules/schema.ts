import * as z from "zod";
import { optional, text, withOptions } from "../config/schema/fields.ts";
import type { TextValidator as TextCheck } from "../config/schema/rules.ts";

export interface WrittenRule {
  name: string;
  deny?: string;
  warn?: string;
  message?: string;
}

export interface WrittenWaiver {
  rule: string;
  address: string;
  reason: string;
  until?: string;
}

export interface WrittenRules {
  rules?: WrittenRule[];
  waivers?: WrittenWaiver[];
}

const ruleName: TextCheck = (value) =>
  /^[A-Za-z0-9][\w.-]{0,99}$/.test(value)
    ? undefined
    : { code: "invalid-name", message: "Use up to 100 letters, digits, dots, dashes and underscores." };

const date: TextCheck = (value) =>
  z.iso.date().safeParse(value).success
    ? undefined
    : { code: "invalid-value", message: "Give a date such as 2027-01-31." };

/** Braces and dollars mean themselves here. */
const verbatim = (): z.ZodString => text(undefined, { native: () => true });

const mapping = (shape: z.ZodRawShape): z.ZodObject =>
  withOptions(z.strictObject(shape), { standsAlone: true });

export const rulesSchema: z.ZodObject = mapping({
  apiVersion: z.enum(["idrecon/v1"]),
  kind: z.enum(["Rules"]),
  metadata: optional(mapping({ name: optional(text(), "For people.") }), "Not used."),
  rules: optional(
    z.array(
      mapping({
        name: text(ruleName).describe("Names it in refusals and waivers."),
        deny: optional(verbatim(), "A CEL expression over `grant`. Where it is true, the change is blocked."),
        warn: optional(verbatim(), "In place of deny: where it is true, there is a warning."),
        message: optional(verbatim(), "What to tell the author of the change."),
      }),
    ),
    "Each is asked of every gain of access.",
  ),
  waivers: optional(
    z.array(
      mapping({
        rule: text().describe("A rule's name, or a finding's code."),
        address: text().describe("A glob on addresses, such as access-entry/*role/oncall."),
        reason: verbatim().describe("Shown wherever the waiver is used."),
        until: optional(text(date), "Its last day in UTC, such as 2027-01-31."),
      }),
    ),
    "Exceptions to a rule or a finding. None passes a guard.",
  ),
});
