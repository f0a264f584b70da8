import { countOf, difference, elements, isRef, textsIn, valueText } from "../model/field-values.ts";
import { isJsonObject, type Json, type JsonObject, sortedSet } from "../model/json.ts";
import type { AccessNote } from "../model/plan.ts";
import { clausesOf, clauseText, conditionsOf, isDeny, statementsBeyond } from "./statements.ts";

/** An access note that has no address yet. Without a subject, it is about the change's own. */
export type Effect = Pick<AccessNote, "direction" | "what"> & Partial<Pick<AccessNote, "subject" | "risks">>;
export type Direction = AccessNote["direction"];

const AWS_POLICY = /^arn:[^:]+:iam::aws:policy\/(?:.*\/)?([^/]+)$/;
const BROAD_POLICY = /AdministratorAccess|PowerUser|FullAccess|^(?:System|Database|Network)Administrator$/;
const DENYING_POLICY = /^(?:AWSDenyAll|AWSCompromisedKeyQuarantine(?:V\d+)?)$/;
const MOST_STATEMENTS = 3;
const MOST_ITEMS = 6;

export const POD_IDENTITY_SERVICE = "pods.eks.amazonaws.com";

function opposite(direction: Direction): Direction {
  return direction === "gains" ? "loses" : "gains";
}

/** Describes what was added as a gain, and what was removed as a loss. */
export function bothWays<Value>(
  from: Value,
  to: Value,
  describe: (direction: Direction, side: Value, otherSide: Value) => Effect[],
): Effect[] {
  return [...describe("gains", to, from), ...describe("loses", from, to)];
}

export function shortList(items: string[]): string {
  if (items.length <= MOST_ITEMS) return items.join(", ");
  return `${items.slice(0, MOST_ITEMS - 1).join(", ")} and ${items.length - MOST_ITEMS + 1} more`;
}

/** `limits` says whether a limit that comes or goes counts: on a role made or deleted whole, it does not. */
export function managedPolicyEffects(from: Json, to: Json, limits: boolean): Effect[] {
  return bothWays(from, to, (direction, side, otherSide) =>
    difference(side, otherSide).flatMap((policy): Effect[] => {
      const arn = valueText(policy);
      // A policy of the account's own keeps its ARN, so that it cannot pass for one of AWS's.
      const name = AWS_POLICY.exec(arn)?.[1] ?? arn;
      if (DENYING_POLICY.test(name)) {
        return limits ? [{ direction: opposite(direction), what: `what policy ${name} denies` }] : [];
      }
      const broad = direction === "gains" && BROAD_POLICY.test(name);
      return [{ direction, what: `policy ${name}`, risks: broad ? ["wildcard-action"] : [] }];
    }),
  );
}

function isWildcard(action: string): boolean {
  return action.includes("*") || action.includes("?");
}

function hasWildcard(statement: JsonObject): boolean {
  return statement.NotAction !== undefined || textsIn(statement.Action).some(isWildcard);
}

function actionsText(statement: JsonObject): string {
  if (statement.NotAction !== undefined)
    return `every action except ${shortList(textsIn(statement.NotAction))}`;
  // Wildcards go first, so that a shortened list still shows them.
  const actions = textsIn(statement.Action);
  return shortList([...actions.filter(isWildcard), ...actions.filter((action) => !isWildcard(action))]);
}

function statementText(statement: JsonObject): string {
  const [, ...scope] = clausesOf(statement);
  return [actionsText(statement), ...scope.map(({ lead, items }) => `${lead} ${shortList(items)}`)].join(" ");
}

function allowEffects(direction: Direction, statements: JsonObject[]): Effect[] {
  const broad = statements.filter(hasWildcard);
  const narrow = statements.filter((statement) => !hasWildcard(statement));
  const effects = broad.map(
    (statement): Effect => ({
      direction,
      what: statementText(statement),
      risks: direction === "gains" ? ["wildcard-action"] : [],
    }),
  );
  if (narrow.length <= MOST_STATEMENTS) {
    return [...effects, ...narrow.map((statement) => ({ direction, what: statementText(statement) }))];
  }
  const actions = sortedSet(narrow.flatMap((statement) => textsIn(statement.Action)));
  const services = sortedSet(actions.map((action) => action.replace(/:.*/, "")));
  const what = `${countOf(actions.length, "action")} of ${services.join(", ")}, in ${narrow.length} statements`;
  return [...effects, { direction, what }];
}

function denyEffects(direction: Direction, statements: JsonObject[]): Effect[] {
  const verb = direction === "gains" ? "a new Deny covers" : "a removed Deny covered";
  return statements.map((statement) => ({
    direction: opposite(direction),
    what: `what ${verb}: ${statementText(statement)}`,
  }));
}

type AllowReader = (direction: Direction, statements: JsonObject[]) => Effect[];

export function statementEffects(
  from: JsonObject[],
  to: JsonObject[],
  limits: boolean,
  readAllows: AllowReader = allowEffects,
): Effect[] {
  return bothWays(from, to, (direction, side, otherSide) => {
    const changed = statementsBeyond(side, otherSide);
    const allows = changed.filter((statement) => !isDeny(statement));
    return [
      ...readAllows(direction, allows),
      ...denyEffects(direction, limits ? changed.filter(isDeny) : []),
    ];
  });
}

function serviceAccountsTrusted(statement: JsonObject): string[] {
  return conditionsOf(statement)
    .filter(({ operator, key }) => key.endsWith(":sub") && /^String(?:Equals|Like)$/.test(operator))
    .flatMap(({ values }) => textsIn(values))
    .map((subject) => subject.replace(/^system:serviceaccount:([^:]+):/, "$1/"));
}

function trustedBy(statement: JsonObject): string[] {
  const { Principal: principal } = statement;
  if (!isJsonObject(principal)) return ["anyone"];
  return Object.entries(principal).flatMap(([type, names]) => {
    if (type !== "Federated") return textsIn(names).map((name) => (name === "*" ? "anyone" : name));
    const subjects = serviceAccountsTrusted(statement);
    if (subjects.length > 0) return subjects;
    return elements(names).map((name) => `every identity of ${isRef(name) ? name.ref : valueText(name)}`);
  });
}

/** Reads trust statements as their principals' gain or loss of `role`. */
export function trustReader(role: string): AllowReader {
  return (direction, statements) =>
    statements.flatMap((statement) => {
      const conditions = conditionsOf(statement)
        .filter(({ operator, key }) => !/:(?:sub|aud)$/.test(key) || operator.includes("Not"))
        .map(({ operator, key, values }) =>
          clauseText({ lead: `when ${key} ${operator}`, items: textsIn(values) }),
        );
      const what = [`${actionsText(statement)} on ${role}`, ...conditions].join(" ");
      const risks: Effect["risks"] =
        direction === "gains" && hasWildcard(statement) ? ["wildcard-action"] : [];
      return trustedBy(statement).map((subject) => ({ subject, direction, what, risks }));
    });
}
