import { sortedSet } from "../model/json.ts";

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

export function policyOf(statements: Statement[]): IamPolicy {
  return { Version: "2012-10-17", Statement: statements };
}
