import type { JsonObject } from "../model/json.ts";
import type { Unreadable } from "../model/snapshot.ts";
import { allTrue, anyTrue, not, type Truth } from "../model/truth.ts";
import { passes } from "./conditions.ts";
import { matchesValue, type RequestContext } from "./patterns.ts";
import { type ConditionTest, conditionsOf, isAllow, isDeny, listed, principalsOf } from "./statement.ts";

export interface Request {
  action: string;
  /** Without one, the question is whether the action is allowed on anything. */
  resource?: string;
  /** For a trust policy: who asks, under each name that a statement could use for it. */
  principal?: { type: "AWS" | "Federated" | "Service"; names: string[] };
  context: RequestContext;
}

export interface Policy {
  type: "identity" | "boundary" | "session" | "trust";
  /** The ARN of a managed policy, or the name of an inline one. */
  name?: string;
  statements: JsonObject[];
  /** Why its statements are not known. It may then allow or deny anything. */
  unreadable?: string;
  /** The failed read, if that is why. */
  readError?: Unreadable;
}

export interface Verdict {
  decision: "allow" | "deny" | "unknown";
  /** The policy that decides, or that leaves the answer open. */
  policy?: Policy;
  /** The statement that does. A denial without one means that nothing allows the request. */
  statement?: JsonObject;
  /** The tests of that statement whose outcome cannot be known. */
  unjudged?: ConditionTest[];
  /** Where nothing allows the request: the failed tests of the Allow statements that fit it otherwise. */
  unmet?: UnmetTest[];
  /** The request is about a pattern of resources, and the answer differs among them. */
  partial?: boolean;
}

export interface UnmetTest extends ConditionTest {
  /** What the request has for the key. */
  actual: string[];
}

export function truthOf({ decision }: Verdict): Truth {
  return decision === "unknown" ? undefined : decision === "allow";
}

/** The verdict on something that needs all of these: a Deny, else any denial, else a doubt, else the first. */
export function strictest(verdicts: Verdict[]): Verdict {
  const denials = verdicts.filter(({ decision }) => decision === "deny");
  const doubt = verdicts.find(({ decision }) => decision === "unknown");
  return denials.find(({ statement }) => statement) ?? denials[0] ?? doubt ?? verdicts[0] ?? NOT_ALLOWED;
}

const NOT_ALLOWED: Verdict = { decision: "deny" };

export function isLimit({ type }: Policy): boolean {
  return type === "boundary" || type === "session";
}

/**
 * IAM's decision. An identity or trust policy has to allow the request, so has each boundary and session policy,
 * and none may deny it.
 */
export function evaluate(policies: Policy[], request: Request): Verdict {
  const granting = policies.filter((policy) => !isLimit(policy));
  const decide = (resource: string | undefined): Verdict =>
    strictest([
      evaluateTogether(granting, { ...request, resource }),
      ...policies
        .filter(isLimit)
        .map((policy) => ({ policy, ...evaluateTogether([policy], { ...request, resource }) })),
    ]);
  const verdict = decide(request.resource);
  if (request.resource !== undefined || request.principal || verdict.decision !== "allow") return verdict;

  // Each policy allows it somewhere. It is certain only with a resource on which they all agree.
  const resources = policies
    .flatMap(({ statements }) => statements.filter(isAllow))
    .flatMap((statement) => listed(statement, "Resource").patterns)
    .map((pattern) => pattern.replace(/\$\{([^}]*)\}/g, (_whole, key) => valueOf(key, request.context)));
  const shown = [...new Set(["*", ...resources])].map(decide).find(({ decision }) => decision === "allow");
  return shown ?? { ...verdict, decision: "unknown" };
}

function valueOf(key: string, context: RequestContext): string {
  return context(key.toLowerCase())?.[0] ?? "";
}

/** Policies of which any one may give the permission. */
function evaluateTogether(policies: Policy[], request: Request): Verdict {
  const judged = policies.flatMap((policy) =>
    policy.statements.map((statement) => ({ policy, statement, ...applies(statement, request) })),
  );
  const find = (isEffect: (statement: JsonObject) => boolean, truth: Truth): Partial<Verdict> | undefined => {
    const found = judged.find((item) => item.truth === truth && isEffect(item.statement));
    return found && { policy: found.policy, statement: found.statement, unjudged: found.unjudged };
  };
  const denial = find(isDeny, true);
  if (denial) return { ...denial, decision: "deny" };

  const unread = policies.find(({ unreadable }) => unreadable !== undefined);
  const allowance = find(isAllow, true);
  const doubt = allowance
    ? find((statement) => !isAllow(statement), undefined)
    : find((statement) => !isDeny(statement), undefined);
  if (doubt) return { ...doubt, decision: "unknown" };
  if (unread) return { decision: "unknown", policy: unread };
  if (allowance) return { ...allowance, decision: "allow" };
  const unmet = judged.flatMap((item) => (isAllow(item.statement) ? (item.unmet ?? []) : []));
  return { decision: "deny", unmet };
}

/** `meaningOf` marks the statements of the policy language that had no variables. */
export function variablesOf(statement: JsonObject, context: RequestContext): RequestContext | undefined {
  return statement.Version === undefined ? context : undefined;
}

function applies(
  statement: JsonObject,
  request: Request,
): { truth: Truth } & Pick<Verdict, "unjudged" | "unmet"> {
  // A statement that is itself a CloudFormation function has no Effect yet.
  if (!isAllow(statement) && !isDeny(statement)) return { truth: undefined };
  const action = fitsAction(statement, request.action);
  if (action === false) return { truth: false };

  const variables = variablesOf(statement, request.context);
  const tests = conditionsOf(statement);
  const outcomes = tests.map((test) => passes(test, request.context, variables));
  const scope = [fitsResource(statement, request.resource, variables), fitsPrincipal(statement, request)];
  const failed = scope.includes(false) ? [] : tests.filter((_test, index) => outcomes[index] === false);
  return {
    unmet: failed.map((test) => ({ ...test, actual: request.context(test.key.toLowerCase()) ?? [] })),
    truth: allTrue([action, ...scope, ...outcomes]),
    unjudged: tests.filter((_test, index) => outcomes[index] === undefined),
  };
}

function fitsAction(statement: JsonObject, action: string): Truth {
  const { patterns, negated } = listed(statement, "Action");
  const lowerCase = action.toLowerCase();
  // Lower case has hidden any function from `matchesValue`.
  const matches = (pattern: string): Truth =>
    pattern.startsWith("{") ? undefined : matchesValue(pattern, lowerCase, "glob");
  const found = anyTrue(patterns.map(matches));
  return negated ? not(found) : found;
}

function fitsResource(
  statement: JsonObject,
  resource: string | undefined,
  variables?: RequestContext,
): Truth {
  const { patterns, negated } = listed(statement, "Resource");
  if (resource === undefined) {
    const everything = patterns.includes("*");
    return isDeny(statement) ? everything && !negated : !(everything && negated);
  }
  const found = anyTrue(patterns.map((pattern) => matchesValue(pattern, resource, "arn", variables)));
  return negated ? not(found) : found;
}

function fitsPrincipal(statement: JsonObject, { principal }: Request): Truth {
  if (!principal) return true;
  const element = "NotPrincipal" in statement ? "NotPrincipal" : "Principal";
  const anyone = principalsOf(statement, "AWS", element).includes("*");
  const named = principalsOf(statement, principal.type, element);
  const found = anyone || principal.names.some((name) => named.includes(name));
  if (element === "Principal") return found;
  // A Deny spares a role only if it also names the role's account and session, whose name is not known.
  return found && !anyone && principal.type === "AWS" && isDeny(statement) ? undefined : !found;
}
