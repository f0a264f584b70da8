import type { JsonObject } from "../model/json.ts";
import { someOf } from "../model/words.ts";
import { textList } from "./canonical.ts";
import type { Policy, Verdict } from "./evaluate.ts";
import { type ConditionTest, conditionsOf } from "./statement.ts";
import type { AssumeVerdict } from "./trust.ts";

export function conditionText(tests: ConditionTest[]): string {
  return tests.map(({ operator, key, values }) => `${key} ${operator} ${someOf(values)}`).join("; ");
}

export function policyText({ type, name = "" }: Policy): string {
  if (type === "session") return "the association's session policy";
  if (type === "boundary") return `the permissions boundary ${name}`;
  return name.startsWith("arn:") ? `the policy ${name}` : `the inline policy ${name}`;
}

/** A statement in one short line. */
export function statementText(statement: JsonObject): string {
  const part = (element: string): string =>
    element in statement
      ? someOf(textList(statement[element]), 3)
      : `all but ${someOf(textList(statement[`Not${element}`]), 3)}`;
  const [sid] = textList(statement.Sid);
  const tests = conditionsOf(statement);
  const condition = tests.length > 0 ? ` if ${conditionText(tests)}` : "";
  return `${textList(statement.Effect).join("")} ${part("Action")} on ${part("Resource")}${condition}${sid ? ` (Sid ${sid})` : ""}`;
}

/** Why a role's policies refuse a request. */
export function refusalOf(
  { policy, statement, unmet = [] }: Verdict,
  action: string,
  resource: string = "*",
): { message: string; fix: string } {
  if (policy && statement)
    return { message: `A Deny in ${policyText(policy)} matches:`, fix: "Narrow or remove that statement." };
  const nearest =
    unmet.length > 0 ? ` A statement would, but for its condition ${conditionText(unmet)}.` : "";
  const needed = JSON.stringify({ Effect: "Allow", Action: action, Resource: resource });
  if (!policy)
    return {
      message: `No policy of the role allows it.${nearest}`,
      fix: `Add this statement to one: ${needed}`,
    };
  return {
    message: `It is outside ${policyText(policy)}, which has to allow it too.${nearest}`,
    fix: `Add this statement there: ${needed}`,
  };
}

/** What an unknown verdict depends on, to follow "depends on". */
export function doubtText({ policy, statement, unjudged = [], partial }: Verdict): string {
  if (partial) return "the resource, as only some of those that match are allowed";
  if (unjudged.length > 0) {
    const whose = statement?.Effect === "Deny" ? "a Deny's" : "the";
    return `${whose} condition ${conditionText(unjudged)}`;
  }
  if (statement) return `the statement ${JSON.stringify(statement)}`;
  return `${policy?.name ?? "a policy"}, which cannot be judged`;
}

/** `sourceArn` is undefined for a role that is yet to be made. */
export function targetRefusal(
  sourceArn: string | undefined,
  targetArn: string,
  { refused, statement, unmet = [] }: AssumeVerdict,
): { message: string; fix: string } {
  const actions = refused.join(" and ");
  const refusal = `The trust policy of ${targetArn} does not allow ${sourceArn ?? "the association's new role"} ${actions}`;
  if (statement)
    return { message: `${refusal}: a Deny statement matches.`, fix: "Narrow or remove the Deny." };
  if (unmet.length > 0) {
    const carried = unmet.map(({ key, actual }) =>
      actual.length > 0 ? `${key} ${someOf(actual)}` : `no ${key}`,
    );
    return {
      message: `${refusal}: its condition is ${conditionText(unmet)}.`,
      fix: `Let the condition match the request, which has ${[...new Set(carried)].join(" and ")}.`,
    };
  }
  const needed = { Effect: "Allow", Principal: { AWS: sourceArn }, Action: refused };
  const fix = sourceArn
    ? `Add this statement to it: ${JSON.stringify(needed)}`
    : `Once that role exists, let it call ${actions}.`;
  return { message: `${refusal}.`, fix };
}
