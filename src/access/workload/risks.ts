import { statementCovers, statementsMayOverlap } from "../../iam/coverage.ts";
import { evaluate, type Policy, truthOf } from "../../iam/evaluate.ts";
import { callContext } from "../../iam/requests.ts";
import { listed } from "../../iam/statement.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import { accountOf, parseArn } from "../../model/arn.ts";
import type { AwsGrant, AwsLimit } from "../../model/aws-grant.ts";
import { hasWildcard } from "../../model/glob.ts";
import type { JsonObject } from "../../model/json.ts";
import type { Risk } from "../../model/plan.ts";
import type { Truth } from "../../model/truth.ts";
import type { World } from "../world.ts";
import { rulesOut } from "./compare.ts";
import { ANYONE } from "./subjects.ts";

/** Each lets its holder give itself more: by writing policies, trust, access entries or associations. */
const ESCALATING_ACTIONS = [
  "iam:AddUserToGroup",
  "iam:AttachGroupPolicy",
  "iam:AttachRolePolicy",
  "iam:AttachUserPolicy",
  "iam:CreatePolicyVersion",
  "iam:DeleteRolePermissionsBoundary",
  "iam:DeleteRolePolicy",
  "iam:DeleteUserPermissionsBoundary",
  "iam:DetachRolePolicy",
  "iam:PutGroupPolicy",
  "iam:PutRolePermissionsBoundary",
  "iam:PutRolePolicy",
  "iam:PutUserPermissionsBoundary",
  "iam:PutUserPolicy",
  "iam:SetDefaultPolicyVersion",
  "iam:UpdateAssumeRolePolicy",
  "eks:AssociateAccessPolicy",
  "eks:CreateAccessEntry",
  "eks:CreateAddon",
  "eks:CreatePodIdentityAssociation",
  "eks:UpdateAccessEntry",
  "eks:UpdateAddon",
  "eks:UpdatePodIdentityAssociation",
];

const POLICY_TYPES = { deny: "identity", boundary: "boundary", "session-policy": "session" } as const;

/** Whether the grant, within its limits, allows an action on a resource, or on anything if none is given. */
export function awsGrantAllows(grant: AwsGrant, action: string, resource?: string): Truth {
  const { statement, limits, unknown } = grant;
  const own: Policy = statement
    ? { type: "identity", statements: [statement] }
    : { type: "identity", statements: [], unreadable: unknown };
  const context = callContext({});
  const allowed = truthOf(evaluate([own, ...limits.map(policyOf)], { action, resource, context }));
  return allowed && unknown !== undefined ? undefined : allowed;
}

/** False only if the grant allows no action that matches one pattern on a resource that matches the other. */
export function awsGrantMayAllowSome(grant: AwsGrant, Action: string, Resource: string): boolean {
  const { statement, limits, unknown } = grant;
  const asked = { Effect: "Allow", Action, Resource };
  const reaches = statement ? statementsMayOverlap(statement, asked) : unknown !== undefined;
  return reaches && !limits.some((limit) => rulesOut(limit, asked));
}

function policyOf({ type, name, statements }: AwsLimit): Policy {
  return {
    type: POLICY_TYPES[type],
    name,
    statements: statements ?? [],
    unreadable: statements ? undefined : "",
  };
}

/** A condition, or a limit that cannot be read, is not taken to remove a risk. */
export function awsRisks(grant: AwsGrant, world: World): Risk[] {
  const { partition, account } = world.snapshot.get(clusterFact);
  const risks: Risk[] = [];
  const { statement } = grant;
  if (statement && isAdmin(statement, grant.limits)) risks.push("aws-admin");
  else if (statement && escalates(grant, statement, `arn:${partition}:iam::${account}:role/*`))
    risks.push("escalation");
  if (leavesAccount(grant, account)) risks.push("other-account");
  if (statement && hasWildcardAction(statement)) risks.push("wildcard-action");
  return risks;
}

function isAdmin(statement: JsonObject, limits: AwsLimit[]): boolean {
  const allowsAll = (allow: JsonObject): boolean =>
    ["*", "*:*"].some((Action) =>
      statementCovers({ ...allow, Condition: {} }, { Effect: "Allow", Action, Resource: "*" }),
    );
  const leavesAll = ({ type, statements }: AwsLimit): boolean =>
    type === "deny"
      ? Boolean(statements?.every((deny) => deny.Condition))
      : (statements?.some(allowsAll) ?? true);
  return allowsAll(statement) && limits.every(leavesAll);
}

function escalates(grant: AwsGrant, statement: JsonObject, anyRole: string): boolean {
  // Most statements are about other services, which is far cheaper to see than asking for each action.
  const isRelated = ["iam:*", "eks:*"].some((actions) => awsGrantMayAllowSome(grant, actions, "*"));
  if (!isRelated && grant.unknown === undefined) return false;
  // `*` on a bucket names these actions too, but can never apply to them.
  const onService = (action: string): boolean => {
    const { patterns, negated } = listed(statement, "Resource");
    const service = action.slice(0, action.indexOf(":"));
    const services = patterns.map((pattern) => parseArn(pattern)?.service ?? "*");
    return negated || services.some((name) => name === service || hasWildcard(name));
  };
  return (
    ESCALATING_ACTIONS.some((action) => onService(action) && awsGrantAllows(grant, action) !== false) ||
    // The second is for patterns and Denies that tell names by their length, as `??*` does.
    [anyRole, `${anyRole}*******`].some((role) => awsGrantAllows(grant, "iam:PassRole", role) !== false)
  );
}

function leavesAccount({ subject, role, through, trust }: AwsGrant, account: string): boolean {
  if (trust && subject === ANYONE) return true;
  const names = [role, through, trust && subject].filter((name) => typeof name === "string");
  return names.some((name) => {
    const owner = accountOf(name);
    return owner !== undefined && owner !== account;
  });
}

function hasWildcardAction(statement: JsonObject): boolean {
  const { patterns, negated } = listed(statement, "Action");
  return negated || patterns.some(hasWildcard);
}
