import { matchesGlob } from "../model/glob.ts";
import { isJsonObject, type JsonObject, type StringMap } from "../model/json.ts";
import { textList } from "./canonical.ts";

/** Someone asking to assume a role. */
export interface AssumeRequest {
  principalType: "Federated" | "Service";
  principal: string;
  action: string;
  /** The condition keys whose values are known, in lower case. */
  context: StringMap;
}

export interface ConditionTest {
  operator: string;
  key: string;
  values: string[];
}

/**
 * Whether a trust policy lets the request through. A condition that cannot be judged from here gets the
 * benefit of the doubt, so that only a certain refusal is reported.
 */
export function admits(trust: JsonObject[], request: AssumeRequest): boolean {
  const relevant = trust.filter((statement) => concerns(statement, request));
  const outcomes = (statement: JsonObject): (boolean | undefined)[] =>
    conditionsOf(statement).map((test) => passes(test, request.context));
  const denied = relevant.some(
    (item) => item.Effect === "Deny" && outcomes(item).every((result) => result === true),
  );
  return !denied && relevant.some((item) => item.Effect === "Allow" && !outcomes(item).includes(false));
}

export function principalsOf(statement: JsonObject, type: string): string[] {
  return isJsonObject(statement.Principal) ? textList(statement.Principal[type]) : [];
}

export function conditionsOf(statement: JsonObject): ConditionTest[] {
  if (!isJsonObject(statement.Condition)) return [];
  return Object.entries(statement.Condition).flatMap(([operator, tests]) =>
    Object.entries(isJsonObject(tests) ? tests : {}).map(([key, values]) => ({
      operator,
      key,
      values: textList(values),
    })),
  );
}

function concerns(statement: JsonObject, request: AssumeRequest): boolean {
  const anyone = statement.Principal === "*" || principalsOf(statement, "AWS").includes("*");
  if (!anyone && !principalsOf(statement, request.principalType).includes(request.principal)) return false;
  const action = request.action.toLowerCase();
  const patterns = textList(statement.Action ?? statement.NotAction);
  return patterns.some((pattern) => matchesGlob(pattern.toLowerCase(), action)) === "Action" in statement;
}

const OPERATOR =
  /^(?:ForAnyValue:|ForAllValues:)?(?:String|Arn)(Not)?(Equals|Like|EqualsIgnoreCase)(?:IfExists)?$/;

function passes({ operator, key, values }: ConditionTest, context: StringMap): boolean | undefined {
  const [, negated, comparison] = OPERATOR.exec(operator) ?? [];
  if (!comparison || values.some((value) => value.includes("${"))) return undefined;
  const actual = context[key.toLowerCase()];
  if (actual === undefined) {
    // A token carries the claims of its own issuer only.
    const required = !negated && !/^ForAllValues:|IfExists$/.test(operator);
    return required && /:(sub|aud)$/.test(key) ? false : undefined;
  }
  const matches = values.some((value) => {
    if (comparison === "Like" || operator.includes("Arn")) return matchesGlob(value, actual);
    return comparison === "Equals" ? value === actual : value.toLowerCase() === actual.toLowerCase();
  });
  return matches !== Boolean(negated);
}
