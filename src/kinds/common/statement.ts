import { sortedSet } from "../../model/json.ts";

export type Condition = Record<string, string | string[]>;

export interface Statement {
  Sid: string;
  Effect: "Allow";
  Action: string[];
  Resource: string[];
  Condition?: { StringEquals: Condition };
}

export interface IamPolicy {
  Version: "2012-10-17";
  Statement: Statement[];
}

/** Nothing if there is no action or no resource, so that callers need not check. */
export function allow(Sid: string, actions: string[], resources: string[], equals?: Condition): Statement[] {
  if (actions.length === 0 || resources.length === 0) return [];
  const statement: Statement = {
    Sid,
    Effect: "Allow",
    Action: sortedSet(actions),
    Resource: sortedSet(resources),
  };
  return [equals ? { ...statement, Condition: { StringEquals: equals } } : statement];
}

export function when<Item>(needed: boolean, ...items: Item[]): Item[] {
  return needed ? items : [];
}

/** Statements with the same `Sid` become one. They must have the same condition. */
export function mergedPolicy(statements: Statement[]): IamPolicy {
  const bySid = new Map<string, Statement>();
  for (const statement of statements) {
    const { Action = [], Resource = [] } = bySid.get(statement.Sid) ?? {};
    bySid.set(statement.Sid, {
      ...statement,
      Action: sortedSet([...Action, ...statement.Action]),
      Resource: sortedSet([...Resource, ...statement.Resource]),
    });
  }
  return { Version: "2012-10-17", Statement: [...bySid.values()] };
}
