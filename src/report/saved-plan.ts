import * as z from "zod";
// Not `z.core`, which as a value would bundle all of it, translations included.
import { toDotPath } from "zod/v4/core";
import { isNestedDeeperThan } from "../files/json.ts";
import { Failure, messageOf } from "../model/failure.ts";
import { isJsonObject, type Json } from "../model/json.ts";
import { type Report, RISKS } from "../model/plan.ts";
import { subjectGrantsSchema } from "./grant-schema.ts";

const FORMAT_VERSION = 1;
const MAX_NESTING = 64;

// Built on demand, as most runs read no saved plan.
function reportSchema(): z.ZodType {
  const count = z.int().nonnegative().meta({ id: "count" });
  const value: z.ZodType<Json> = z
    .union([
      z.string(),
      z.number(),
      z.boolean(),
      z.null(),
      z.array(z.lazy(() => value)),
      z.record(
        z.string(),
        z.lazy(() => value),
      ),
    ])
    .meta({ id: "value" });
  const address = z
    .string()
    .meta({ id: "address", description: "Names one object of the cluster, such as pod-identity/apps/web." });
  const field = z.object({
    path: z.string(),
    from: value,
    to: value,
    source: z.string().optional().describe("The address that `to` comes from, once its ARN is known."),
    via: z.array(value).optional().describe("Values that the field takes between `from` and `to`."),
  });
  const change = z.object({
    address,
    action: z.enum(["none", "create", "update", "replace", "delete"]),
    reason: z.string(),
    fields: z
      .array(field)
      .describe('Lists are sets, null is unset, and { "ref": address } is an unknown ARN.'),
    blocked: z
      .object({
        code: z.string(),
        rules: z.array(z.object({ name: z.string(), message: z.string() })).optional(),
        message: z.string(),
      })
      .optional(),
    result: z.enum(["applied", "adopted", "failed", "skipped"]).optional(),
    error: z.string().optional(),
  });
  const accessNote = z.object({
    address,
    subject: z.string(),
    direction: z.enum(["gains", "loses"]),
    what: z.string(),
    risks: z.array(z.string()).describe(`Later releases add to these: ${RISKS.join(", ")}.`),
  });
  const position = { file: z.string().optional(), line: count.optional(), column: count.optional() };
  const finding = z.object({
    code: z.string(),
    rule: z.string().optional(),
    severity: z.enum(["info", "warning", "error"]),
    address: address.optional(),
    message: z.string(),
    fix: z.string().optional(),
    ...position,
  });
  const summary = z.object({
    none: count,
    create: count,
    update: count,
    replace: count,
    delete: count,
    blocked: count,
    applied: count.optional(),
    adopted: count.optional(),
    failed: count.optional(),
    skipped: count.optional(),
  });
  const cluster = z.object({
    name: z.string(),
    region: z.string(),
    account: z.string().optional(),
    issuer: z.string().optional().describe("The cluster's OIDC issuer, without https://."),
    skipped: z.literal(true).optional().describe("--since found it untouched, and nothing of it was read."),
    declared: z.object({
      serviceAccounts: count,
      podIdentityAssociations: count,
      accessEntries: count,
      iamIdentityMappings: count,
    }),
    access: z.array(accessNote).describe("Who gains and who loses access."),
    grants: z.array(subjectGrantsSchema()).optional().describe("What each subject holds before and after."),
    changes: z.array(change),
    findings: z.array(finding),
    summary,
  });
  const error = z.object({
    code: z.string(),
    message: z.string(),
    ...position,
    cluster: z.object({ name: z.string(), region: z.string() }).optional().describe("Whose run it ends."),
  });
  return z
    .object({
      formatVersion: z.literal(FORMAT_VERSION),
      errors: z.array(error).describe("Faults in the input, and faults that end a whole cluster's run."),
      clusters: z.array(cluster),
      since: z
        .object({ ref: z.string(), commit: z.string(), message: z.string() })
        .optional()
        .describe("Set by --since."),
    })
    .meta({ title: "idrecon plan", description: "What plan, apply, delete and migrate print with -o json." });
}

function notAPlan(file: string, cause: string): Failure {
  const advice = "Make one with `idrecon plan -f FILE --out PLAN`.";
  return new Failure("bad-plan-file", `${file} is not a saved plan: ${cause}. ${advice}`);
}

function parseJson(text: string, file: string): unknown {
  if (text.trim() === "") throw notAPlan(file, "it is empty");
  if (isNestedDeeperThan(MAX_NESTING, text))
    throw notAPlan(file, `it is nested more than ${MAX_NESTING} levels deep`);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw notAPlan(file, `it is not JSON (${messageOf(error)})`);
  }
}

/** Reads the output of `plan -o json`. Keys that this version does not know are dropped. */
export function parseSavedPlan(text: string, file: string): Report {
  const document = parseJson(text, file);
  const version = isJsonObject(document) ? document.formatVersion : undefined;
  if (typeof version === "number" && version > FORMAT_VERSION) {
    throw new Failure(
      "bad-plan-file",
      `${file} has formatVersion ${version}, and this idrecon reads ${FORMAT_VERSION}. Upgrade idrecon, or plan again with this one.`,
    );
  }
  const parsed = reportSchema().safeParse(document);
  // Addresses and codes are open sets in a saved plan, as a later release may have written it.
  if (parsed.success) return parsed.data as Report;
  const [issue] = parsed.error.issues;
  throw notAPlan(file, `${toDotPath(issue?.path ?? []) || "the document"}: ${issue?.message}`);
}

/** The JSON Schema of the plan document. It allows further keys, as later versions may add some. */
export function planJsonSchema(): Record<string, unknown> {
  return z.toJSONSchema(reportSchema(), { io: "input" });
}
