import * as z from "zod";
import { awsGrantSchema } from "./aws-grant-schema.ts";

/** The `grants` of a saved plan. */
export function subjectGrantsSchema(): z.ZodType {
  const texts = z.array(z.string());
  const named = z.object({ kind: z.string(), name: z.string() });
  const source = z.discriminatedUnion("type", [
    z.object({ type: z.enum(["sign-in", "masters", "unread-row"]) }),
    z.object({ type: z.literal("node"), nodeType: z.string() }),
    z.object({ type: z.literal("access-policy"), name: z.string() }),
    z.object({ type: z.literal("identity"), as: named, bound: z.boolean() }),
    z.object({ type: z.literal("binding"), name: z.string(), role: named, as: named }),
  ]);
  const rule = z.object({
    verbs: texts,
    apiGroups: texts.optional(),
    resources: texts.optional(),
    resourceNames: texts.optional(),
  });
  const kubernetesGrant = z.object({
    kind: z.literal("kubernetes"),
    source,
    namespace: z.string().optional(),
    rules: z.array(rule).optional(),
    bySessionName: z.literal(true).optional(),
    unknown: z.string().optional(),
  });
  const grants = z.array(z.union([kubernetesGrant, awsGrantSchema()]).meta({ id: "grant" }));
  return z.object({
    subject: z.string(),
    kind: z.enum(["kubernetes", "aws"]),
    before: grants,
    after: grants,
    rbacUnread: z.boolean().optional(),
  });
}
