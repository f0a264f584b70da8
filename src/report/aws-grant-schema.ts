import * as z from "zod";
import type { Address } from "../model/address.ts";
import type { AwsGrant } from "../model/aws-grant.ts";
import type { JsonObject } from "../model/json.ts";

export function awsGrantSchema(): z.ZodType<AwsGrant> {
  const address = z.string() as z.ZodType<Address>;
  const role = z.union([z.string(), z.object({ ref: address })]);
  const statement = z.record(z.string(), z.unknown()) as z.ZodType<JsonObject>;
  const limit = z.object({
    type: z.enum(["deny", "boundary", "session-policy"]),
    name: z.string().optional(),
    statements: z.array(statement).optional(),
  });
  return z.object({
    kind: z.literal("aws"),
    subject: z.string(),
    namespace: z.string().optional(),
    causes: z.array(address),
    role: role.optional(),
    through: role.optional(),
    replaces: z.string().optional(),
    sessionTags: z.boolean().optional(),
    trust: z.array(statement).optional(),
    policy: z.string().optional(),
    statement: statement.optional(),
    partial: z.boolean().optional(),
    boundary: z.string().optional(),
    limits: z.array(limit),
    lifted: z.array(limit).optional(),
    unknown: z.string().optional(),
  });
}
