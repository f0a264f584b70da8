import { listed } from "../iam/statement.ts";
import type { AwsGrant, AwsLimit } from "../model/aws-grant.ts";
import type { RoleRef } from "../model/effect.ts";
import { hasWildcard } from "../model/glob.ts";
import { groupBy } from "../model/group.ts";
import { type JsonObject, sortedSet } from "../model/json.ts";
import { countOf, someOf } from "../model/words.ts";
import { textsIn, valueText } from "../model/field-values.ts";
import { clausesOf } from "./statements.ts";

export interface AwsGrantLine {
  what: string;
  grants: AwsGrant[];
}

const AWS_POLICY = /^arn:[^:]+:iam::aws:policy\/(?:.*\/)?([^/]+)$/;
const MAX_STATEMENTS = 3;

/** One subject's gains, or its losses, in words that read after "gains" and after "loses". */
export function describeAwsGrants(grants: AwsGrant[]): AwsGrantLine[] {
  return [...groupBy(grants, (grant) => `${headingOf(grant)}\n${caveatsOf(grant)}`).values()].flatMap(
    (group) => {
      const [first] = group;
      const heading = headingOf(first);
      const lines = heading === undefined ? statementLines(group) : [{ what: heading, grants: group }];
      return lines.map((line) => ({ ...line, what: line.what + caveatsOf(first) }));
    },
  );
}

/** What stands for the grant and its like. Undefined if its statement has to be spelled out. */
function headingOf(grant: AwsGrant): string | undefined {
  const { statement, policy, lifted, partial } = grant;
  if (lifted) return lifted.map(withheldText).join(", and ");
  if (!statement) return policy === undefined ? useText(grant) : `policy ${policyName(policy)}`;
  return policy?.startsWith("arn:") && !partial ? `policy ${policyName(policy)}` : undefined;
}

/** A policy of the account's own keeps its ARN, so that it cannot pass for one of AWS's. */
function policyName(arn: string): string {
  return AWS_POLICY.exec(arn)?.[1] ?? valueText(arn);
}

function roleText(role: RoleRef): string {
  return typeof role === "string" ? `role ${valueText(role)}` : `the new role ${role.ref}`;
}

function useText({ role, through }: AwsGrant): string {
  if (role === undefined) return "whatever role it may have";
  return `use of ${roleText(role)}${through ? ` as the target of ${roleText(through)}` : ""}`;
}

function limitText({ type, name = "" }: AwsLimit): string {
  return type === "boundary" ? `the boundary ${policyName(name)}` : "the session policy";
}

function withheldText(limit: AwsLimit): string {
  if (limit.type !== "deny") return `what ${limitText(limit)} withholds`;
  return `what a Deny withholds: ${limit.statements?.map(statementText).join("; ")}`;
}

function caveatsOf({ limits, lifted, trust, unknown }: AwsGrant): string {
  const bounds = lifted ? [] : limits.filter(({ type }) => type !== "deny").map(limitText);
  const conditions = trust?.[0] ? clausesOf(trust[0]).filter(({ lead }) => lead.startsWith("when ")) : [];
  return [
    bounds.length > 0 ? `, within ${bounds.join(" and ")}` : "",
    ...conditions.map(({ lead, items }) => `, ${lead} ${someOf(items)}`),
    unknown === undefined ? "" : ` (unknown: ${unknown.replace(/\.$/, "")})`,
  ].join("");
}

/** Many statements are summed up, but never one with a wildcard. */
function statementLines(grants: AwsGrant[]): AwsGrantLine[] {
  const lineOf = (grant: AwsGrant): AwsGrantLine => ({
    what: statementText(grant.statement ?? {}),
    grants: [grant],
  });
  const isBroad = ({ statement = {} }: AwsGrant): boolean => {
    const { patterns, negated } = listed(statement, "Action");
    return negated || patterns.length === 0 || patterns.some(hasWildcard);
  };
  const broad = grants.filter(isBroad).map(lineOf);
  const narrow = grants.filter((grant) => !isBroad(grant));
  if (narrow.length <= MAX_STATEMENTS) return [...broad, ...narrow.map(lineOf)];
  const actions = sortedSet(narrow.flatMap(({ statement }) => textsIn(statement?.Action)));
  const services = sortedSet(actions.map((action) => action.replace(/:.*/, "")));
  const what = `${countOf(actions.length, "action")} of ${services.join(", ")}, in ${narrow.length} statements`;
  return [...broad, { what, grants: narrow }];
}

function statementText(statement: JsonObject): string {
  if (statement.Effect === undefined) return valueText(statement);
  const [, ...scope] = clausesOf(statement);
  return [actionsText(statement), ...scope.map(({ lead, items }) => `${lead} ${someOf(items)}`)].join(" ");
}

function actionsText({ Action, NotAction }: JsonObject): string {
  if (NotAction !== undefined) return `every action except ${someOf(textsIn(NotAction))}`;
  // Wildcards go first, so that a shortened list still shows them.
  const actions = textsIn(Action);
  return someOf([...actions.filter(hasWildcard), ...actions.filter((action) => !hasWildcard(action))]);
}
