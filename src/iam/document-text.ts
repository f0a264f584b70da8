import type { JsonObject } from "../model/json.ts";

/**
 * A policy or a template as it is sent. IAM takes characters beyond Latin-1 only as escapes, and
 * CloudFormation gives back `?` for any that is not ASCII. Text must already be JSON.
 */
export function documentText(document: JsonObject | string): string {
  const json = typeof document === "string" ? document : JSON.stringify(document);
  return json.replace(/[\u007f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
