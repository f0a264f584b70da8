import type { PolicyRule } from "../../model/rbac.ts";

/** One verb on one kind of resource. As in a rule, `*` stands for all of them. */
export interface ResourceRequest {
  verb: string;
  group: string;
  /** With its subresource, as in `pods/exec`. */
  resource: string;
  name?: string;
}

export const EVERYTHING: ResourceRequest = { verb: "*", group: "*", resource: "*" };
export const ALL_RULES: PolicyRule[] = [{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }];

function lists(values: string[], value: string): boolean {
  return values.includes(value) || values.includes("*");
}

/** Whether the rule allows the request on at least one object. */
export function allowsSome(rule: PolicyRule, { verb, group, resource }: ResourceRequest): boolean {
  if (!lists(rule.verbs, verb) || !lists(rule.apiGroups, group)) return false;
  const [, subresource] = resource.split("/");
  return (
    lists(rule.resources, resource) ||
    (subresource !== undefined && rule.resources.includes(`*/${subresource}`))
  );
}

/** As Kubernetes matches it: a rule that names objects allows no request that names none. */
export function allows(rule: PolicyRule, request: ResourceRequest): boolean {
  const { resourceNames } = rule;
  const hasObject = !resourceNames || (request.name !== undefined && resourceNames.includes(request.name));
  return hasObject && allowsSome(rule, request);
}

/** What `rules` allow and `others` do not. A rule that `others` cover in part is narrowed to the rest. */
export function rulesBeyond(rules: PolicyRule[], others: PolicyRule[]): PolicyRule[] {
  if (others.length === 0) return rules;
  return rules.flatMap((rule) => {
    const names = rule.resourceNames ?? [undefined];
    const isCovered = (request: ResourceRequest): boolean =>
      names.every((name) => others.some((other) => allows(other, { ...request, name })));
    const rest = rule.apiGroups.flatMap((group) =>
      rule.resources.map((resource) => ({
        ...rule,
        apiGroups: [group],
        resources: [resource],
        verbs: rule.verbs.filter((verb) => !isCovered({ verb, group, resource })),
      })),
    );
    const isWhole = rest.every(({ verbs }) => verbs.length === rule.verbs.length);
    return isWhole ? [rule] : rest.filter(({ verbs }) => verbs.length > 0);
  });
}
