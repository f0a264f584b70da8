import type { JsonObject } from "../../model/json.ts";
import { missingStatements } from "../../iam/canonical.ts";
import type { LiveStack, StackWrite } from "../stack/live.ts";
import { updatingWrite } from "../stack/status.ts";
import { type TemplateRole, withTrust } from "./template.ts";

/**
 * An update replaces the whole trust policy, and so does its rollback. So statements that were added outside
 * the stack go into the template first, in an update that does nothing else.
 */
export function carryTrustIn(
  stack: LiveStack,
  current: TemplateRole,
  liveTrust: JsonObject[],
  keepsOwnStatement: boolean,
): StackWrite | undefined {
  if (missingStatements(liveTrust, current.trust).length === 0) return undefined;
  // The first statement is known as the entry's own by its place, so it keeps that place.
  const first = current.trust.slice(0, 1);
  const own = keepsOwnStatement || missingStatements(first, liveTrust).length === 0 ? first : [];
  const template = withTrust(current.template, [...own, ...missingStatements(liveTrust, own)]);
  return updatingWrite(stack, template);
}
