import { someOf } from "../model/words.ts";
import type { Verdict } from "./evaluate.ts";
import type { ConditionTest } from "./statement.ts";
import type { AssumeVerdict } from "./trust.ts";

export function conditionText(tests: ConditionTest[]): string {
  return tests.map(({ operator, key, values }) => `${key} ${operator} ${someOf(values)}`).join("; ");
}

/** What an unknown verdict depends on, to follow "depends on". */
export function doubtText({ policy, statement, unjudged = [] }: Verdict): string {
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
