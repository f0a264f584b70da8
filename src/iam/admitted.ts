/* Whom a trust policy admits. */
import { parseArn } from "../model/arn.ts";
import { hasWildcard } from "../model/glob.ts";
import { type JsonObject, sortedSet } from "../model/json.ts";
import { parseOperator } from "./conditions.ts";
import { issuerOf, PODS_SERVICE } from "./requests.ts";
import { conditionsOf, isAllow, principalsOf } from "./statement.ts";
import { AUDIENCE, judgeSubject, subjectOf, trustsProvider } from "./trust.ts";

export interface AdmittedAccounts {
  /** Any ServiceAccount that the trust does not single out gets in. */
  every: boolean;
  /** Subjects with wildcards. */
  patterns: string[];
  subjects: string[];
}

/** No ServiceAccount can have this name, so no policy names it. */
const UNNAMED_SUBJECT = subjectOf("(any)/(any)");

/** The cluster's ServiceAccounts that may get in by IRSA, found by asking the evaluator about each one named. */
export function admittedAccounts(
  trust: JsonObject[],
  providerArn: string,
  audiences: string[] = [AUDIENCE],
): AdmittedAccounts {
  if (!trust.some((statement) => trustsProvider(statement, providerArn))) {
    return { every: false, patterns: [], subjects: [] };
  }
  const admits = (subject: string): boolean =>
    audiences.some((audience) => judgeSubject(trust, providerArn, subject, audience).decision !== "deny");
  const subjectKey = `${issuerOf(providerArn)}:sub`.toLowerCase();
  const tests = trust.flatMap(conditionsOf).filter(({ key }) => key.toLowerCase() === subjectKey);
  const named = (operator: RegExp): string[] =>
    sortedSet(tests.flatMap((test) => (operator.test(parseOperator(test.operator).name) ? test.values : [])));
  return {
    every: admits(UNNAMED_SUBJECT),
    patterns: named(/Like$/).filter(hasWildcard).filter(admits),
    subjects: named(/^String/).filter((subject) => !hasWildcard(subject) && admits(subject)),
  };
}

export interface Outsider {
  type: "anyone" | "AWS" | "Federated" | "Service";
  /** `*` for anyone. */
  name: string;
  statement: JsonObject;
}

/** Whom the Allow statements name, other than the cluster's own pods. */
export function outsidersOf(trust: JsonObject[], providerArn: string | undefined): Outsider[] {
  return trust.filter(isAllow).flatMap((statement): Outsider[] => {
    if ("NotPrincipal" in statement || principalsOf(statement, "AWS").includes("*")) {
      return [{ type: "anyone", name: "*", statement }];
    }
    return (["AWS", "Federated", "Service"] as const).flatMap((type) =>
      principalsOf(statement, type)
        .filter((name) => name !== providerArn && name !== PODS_SERVICE)
        .map((name) => ({ type, name, statement })),
    );
  });
}

const ACCOUNT_KEYS = ["aws:principalaccount", "aws:principalarn", "aws:sourceaccount", "aws:sourcearn"];

function accountOf(name: string): string {
  return parseArn(name)?.account ?? name;
}

/** Whether a condition lets in only callers of this account. */
function keepsTo(account: string, statement: JsonObject): boolean {
  return conditionsOf(statement).some(({ operator, key, values }) => {
    const { name, negated, ifExists, set } = parseOperator(operator);
    const isStrict = /^(String|Arn)/.test(name) && !negated && !ifExists && set !== "ForAllValues";
    return (
      isStrict &&
      ACCOUNT_KEYS.includes(key.toLowerCase()) &&
      values.every((value) => accountOf(value) === account)
    );
  });
}

/** The outsiders that are, or may be, of another account. */
export function outsidersBeyond(
  account: string,
  trust: JsonObject[],
  providerArn: string | undefined,
): Outsider[] {
  return outsidersOf(trust, providerArn).filter(({ type, name, statement }) =>
    type === "anyone"
      ? !keepsTo(account, statement)
      : /^\d{12}$/.test(accountOf(name)) && accountOf(name) !== account,
  );
}
