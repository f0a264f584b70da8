import { meaningOf, policyOf, statementsField, textList } from "../../iam/canonical.ts";
import { resolveIntrinsics } from "../../iam/intrinsics.ts";
import { WELL_KNOWN, WELL_KNOWN_FLAGS, type WellKnownForm } from "../../iam/well-known.ts";
import { domainOfRegion } from "../../model/arn.ts";
import type { RoleConfig } from "../../model/config.ts";
import type { RoleContent } from "../../model/effect.ts";
import { scalarField, setField } from "../../model/fields.ts";
import { dictionary, type Json, type JsonObject, sortedSet, type StringMap } from "../../model/json.ts";
import type { Field } from "../../model/plan.ts";
import type { LiveCluster } from "../cluster/live.ts";
import { inlinePolicyName } from "./names.ts";

/** What a role grants, as a template says it: values may be CloudFormation functions. */
export interface RoleGrants {
  managed: Json[];
  /** Documents by the short name, which follows the stack's name in IAM. */
  inline: Record<string, JsonObject>;
  boundary?: Json;
}

export const DEFAULT_POLICY_NAME = "Policy1";

export function grantsOfForm(form: WellKnownForm): RoleGrants {
  const inline = Object.entries(form.inline).map(([name, statements]) => [name, policyOf(statements)]);
  return { managed: form.managed, inline: Object.fromEntries(inline) };
}

/** `forms` stands in for today's form of some well-known policies. */
export function grantsOf(config: RoleConfig, forms: Partial<Record<string, WellKnownForm>> = {}): RoleGrants {
  const grants: RoleGrants = {
    managed: [...config.policyArns],
    inline: dictionary(),
    boundary: config.boundary,
  };
  if (config.policy) grants.inline[config.policyName ?? DEFAULT_POLICY_NAME] = config.policy;
  for (const flag of WELL_KNOWN_FLAGS.filter((name) => config.wellKnown.includes(name))) {
    const { managed, inline } = grantsOfForm(forms[flag] ?? WELL_KNOWN[flag]);
    grants.managed.push(...managed);
    Object.assign(grants.inline, inline);
  }
  return grants;
}

export function pseudoParameters(cluster: LiveCluster, stackName: string): StringMap {
  return {
    "AWS::Partition": cluster.partition,
    "AWS::Region": cluster.region,
    "AWS::AccountId": cluster.account,
    "AWS::StackName": stackName,
    "AWS::URLSuffix": domainOfRegion(cluster.region),
  };
}

/** `prefix` is the stack's name, or what stands for it on a role with no stack. */
export function contentOf(
  grants: RoleGrants,
  trust: JsonObject[],
  cluster: LiveCluster,
  prefix: string,
): RoleContent {
  const resolve = (value: Json): Json => resolveIntrinsics(value, pseudoParameters(cluster, prefix));
  const inline = Object.entries(grants.inline).map(
    ([name, document]) => [inlinePolicyName(prefix, name), resolve(document) as JsonObject] as const,
  );
  return {
    trust,
    managed: textList(resolve(grants.managed)),
    inline: dictionary(inline),
    boundary: textList(resolve(grants.boundary ?? null))[0],
  };
}

export function contentFields(
  from: RoleContent | undefined,
  to: RoleContent | undefined,
  prefix: string,
): Field[] {
  const names = sortedSet([...Object.keys(from?.inline ?? {}), ...Object.keys(to?.inline ?? {})]);
  const statements = (content: RoleContent | undefined, name: string): JsonObject[] | undefined =>
    content?.inline[name] && meaningOf(content.inline[name]);
  const shortName = (name: string): string =>
    name.startsWith(`${prefix}-`) ? name.slice(prefix.length + 1) : name;
  return [
    ...statementsField("trust", from?.trust, to?.trust),
    ...setField("managedPolicies", from?.managed, to?.managed),
    ...names.flatMap((name) =>
      statementsField(`inlinePolicies.${shortName(name)}`, statements(from, name), statements(to, name)),
    ),
    ...scalarField("permissionsBoundary", from?.boundary, to?.boundary),
  ];
}

export function inlineStatements({ inline }: RoleContent): JsonObject[] {
  return Object.values(inline).flatMap(meaningOf);
}

export function sameContent(left: RoleContent, right: RoleContent): boolean {
  return contentFields(left, right, "").length === 0;
}

export function without<T>(items: T[], others: T[]): T[] {
  return items.filter((item) => !others.includes(item));
}
