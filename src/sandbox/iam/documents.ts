import { ApiError, validationError } from "../core/errors.ts";
import type { Document } from "../core/state.ts";
import { asList, fieldAt, isDocument, matchesGlob, parseDocument } from "../core/values.ts";

function malformed(message: string): ApiError {
  return new ApiError(400, "MalformedPolicyDocument", message);
}

function checkedStatements(text: string): Document[] {
  if (/[\u0100-\uffff]/.test(text))
    throw validationError(
      "The specified value for policyDocument is invalid. It must contain only Latin-1 characters.",
    );
  const statements = asList(parseDocument(text)?.Statement);
  if (statements.length === 0 || !statements.every(isDocument)) throw malformed("Syntax errors in policy.");
  for (const statement of statements) {
    if (statement.Effect !== "Allow" && statement.Effect !== "Deny")
      throw malformed("Syntax errors in policy.");
    if (!statement.Action && !statement.NotAction) throw malformed("Policy statement must contain actions.");
  }
  return statements;
}

export function sizeOf(text: string): number {
  return text.replace(/\s/g, "").length;
}

export function checkPermissionsPolicy(text: string): void {
  for (const statement of checkedStatements(text)) {
    if (statement.Principal) throw malformed("Policy document should not specify a principal.");
    if (!statement.Resource && !statement.NotResource)
      throw malformed("Policy statement must contain resources.");
  }
}

export function checkTrustPolicy(text: string, maxSize: number): void {
  for (const statement of checkedStatements(text)) {
    if (!statement.Principal) throw malformed("Missing required field Principal");
    if (statement.Resource) throw malformed("Has prohibited field Resource");
  }
  if (sizeOf(text) > maxSize)
    throw new ApiError(409, "LimitExceeded", `Cannot exceed quota for ACLSizePerRole: ${maxSize}`);
}

/** Whether a trust policy lets any of the principals take the action. Conditions are not evaluated. */
export function trustAllows(
  text: string,
  type: "AWS" | "Service",
  principals: string[],
  action: string,
): boolean {
  const effects = asList(parseDocument(text)?.Statement)
    .filter(isDocument)
    .filter((statement) => {
      const named = statement.Principal === "*" ? ["*"] : asList(fieldAt(statement.Principal, type));
      return named.some((name) => name === "*" || principals.includes(String(name)));
    })
    .filter((statement) => statement.Effect === "Allow" || !statement.Condition)
    .filter((statement) =>
      asList(statement.Action).some((glob) => matchesGlob(String(glob).toLowerCase(), action.toLowerCase())),
    )
    .map((statement) => statement.Effect);
  return effects.includes("Allow") && !effects.includes("Deny");
}

/** IAM hands documents back percent-encoded as in RFC 3986. */
export function encodeDocument(text: string): string {
  return encodeURIComponent(text).replace(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}
