import { lastSegment } from "../core/values.ts";
import documents from "./aws-policies.json" with { type: "json" };

const DOCUMENTS = new Map<string, unknown>(Object.entries(documents));

/** AWS's own document, for the managed policies that `scripts/write-aws-data.mjs` lists. */
export function awsPolicyDocument(arn: string): string | undefined {
  const document = DOCUMENTS.get(lastSegment(arn));
  const [, partition] = arn.split(":");
  return document ? JSON.stringify(document).replaceAll("arn:aws:", `arn:${partition}:`) : undefined;
}
