import type { IamPolicy, Statement } from "../kinds/common/statement.ts";
import { groupBy } from "../model/group.ts";
import { sortedSet, stableJson } from "../model/json.ts";

/** In characters, with no whitespace. */
export const MANAGED_POLICY_LIMIT = 6144;
/** Room for the number that tells statements of one name apart. */
const SID_NUMBER_LENGTH = 4;

/** Policies that allow together exactly what the given ones do, each small enough to be a managed policy. */
export function managedPolicies(policies: IamPolicy[]): IamPolicy[] {
  const statements = mergeResources(policies.flatMap(({ Statement }) => Statement));
  const keys = sortedSet(statements.flatMap(({ Condition }) => Object.keys(Condition?.StringEquals ?? {})));
  const parts: Statement[][] = [];
  for (const statement of numbered(keys.reduce(mergeValuesOf, statements).flatMap(divide))) {
    const part = parts.find((others) => sizeOf([...others, statement]) <= MANAGED_POLICY_LIMIT);
    if (part) part.push(statement);
    else parts.push([statement]);
  }
  return parts.map(policyOf);
}

function policyOf(Statement: Statement[]): IamPolicy {
  return { Version: "2012-10-17", Statement };
}

function sizeOf(statements: Statement[]): number {
  return JSON.stringify(policyOf(statements)).length;
}

/* Statements merge only where they differ in one list. Any other merge would allow new combinations. */

function mergeResources(statements: Statement[]): Statement[] {
  const groups = groupBy(statements, (statement) => stableJson({ ...statement, Resource: [] }));
  return [...groups.values()].map((group) => ({
    ...group[0],
    Resource: sortedSet(group.flatMap(({ Resource }) => Resource)),
  }));
}

function mergeValuesOf(statements: Statement[], key: string): Statement[] {
  const groups = groupBy(statements, (statement) =>
    valuesOf(statement, key).length > 0 ? stableJson(withValues(statement, key, [])) : statement,
  );
  return [...groups.values()].flatMap((group) => {
    const values = sortedSet(group.flatMap((statement) => valuesOf(statement, key)));
    return group.length > 1 ? withValues(group[0], key, values) : group;
  });
}

function valuesOf({ Condition }: Statement, key: string): string[] {
  return [Condition?.StringEquals[key] ?? []].flat();
}

function withValues(statement: Statement, key: string, values: string[]): Statement {
  return {
    ...statement,
    Condition: { StringEquals: { ...statement.Condition?.StringEquals, [key]: values } },
  };
}

/** Halves the longest list of a statement until each part fits a policy by itself. */
function divide(statement: Statement): Statement[] {
  if (sizeOf([statement]) + SID_NUMBER_LENGTH <= MANAGED_POLICY_LIMIT) return [statement];
  const longer = Object.keys(statement.Condition?.StringEquals ?? {}).find(
    (key) => valuesOf(statement, key).length > statement.Resource.length,
  );
  const list = longer ? valuesOf(statement, longer) : statement.Resource;
  if (list.length < 2) return [statement];
  const middle = Math.ceil(list.length / 2);
  return [list.slice(0, middle), list.slice(middle)].flatMap((half) =>
    divide(longer ? withValues(statement, longer, half) : { ...statement, Resource: half }),
  );
}

/** IAM refuses a policy in which a `Sid` repeats. */
function numbered(statements: Statement[]): Statement[] {
  return [...groupBy(statements, ({ Sid }) => Sid).values()].flatMap((namesakes) =>
    namesakes.map((statement, at) =>
      at === 0 ? statement : { ...statement, Sid: `${statement.Sid}${at + 1}` },
    ),
  );
}
