/* IAM Identity Center names a permission set's role AWSReservedSSO_<set>_<suffix>, with a new suffix each time that it makes it. */
import { nameInArn, parsePrincipal, principalKey, withoutRolePath } from "./arn.ts";

export const SSO_PATH = "/aws-reserved/sso.amazonaws.com/";

/** In any letter case, as the keys of rows are lower-cased. */
export function permissionSetOf(arn: string): string | undefined {
  return /^AWSReservedSSO_(.+)_[^_]+$/i.exec(nameInArn(arn))?.[1];
}

/** Whether a file's principal names a permission set, with `*` for the suffix. */
export function isSetPattern(arn: string): boolean {
  return arn.endsWith("_*");
}

/** The pattern that names a role's permission set. */
export function setPatternOf(arn: string): string | undefined {
  if (!permissionSetOf(arn) || parsePrincipal(arn)?.type !== "role") return undefined;
  return withoutRolePath(arn).replace(/[^_]+$/, "*");
}

/** The keys under which a file may name a principal: its own, and its permission set's. */
export function keysNaming(arn: string): string[] {
  const pattern = setPatternOf(arn);
  return (pattern ? [arn, pattern] : [arn]).map(principalKey);
}

/** Whether a file's principal, which may be a pattern, stands for this one. */
export function namesPrincipal(written: string, arn: string): boolean {
  return keysNaming(arn).includes(principalKey(written));
}
