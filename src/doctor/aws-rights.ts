import { broken, type Check, ok, unknown, warning } from "../inspect/link.ts";
import type { IamPolicy, Statement } from "../kinds/common/statement.ts";
import { parseArn } from "../model/arn.ts";
import { groupBy } from "../model/group.ts";
import { sortedSet, stableJson, type StringMap } from "../model/json.ts";
import { countOf } from "../model/words.ts";

/** One action to simulate. IAM's simulator cannot take actions on different types of resource in one call. */
export interface AwsRequest {
  action: string;
  resources: string[];
  context: StringMap;
  /** Most runs do without it. */
  optional: boolean;
}

export interface AwsRefusal {
  request: AwsRequest;
  resource: string;
  by: "no allow" | "deny" | "boundary" | "organization";
  /** Condition keys that the caller's policies test, and that the simulation had no value for. */
  missingKeys: string[];
}

const RESOURCES_PER_REQUEST = 25;

/** A run falls back on other reads, or says what it could not check. */
const OPTIONAL_READS = new Set([
  "iam:GetAccountAuthorizationDetails",
  "iam:GetPolicyVersion",
  "eks:ListClusters",
]);
const OPTIONAL_STATEMENT = "ReadOtherClusters";

/** The requests that a printed policy stands for. `providerArn` is known only from the live cluster. */
export function awsRequests({ Statement }: IamPolicy, providerArn?: string): AwsRequest[] {
  const requests = Statement.flatMap((statement) => requestsOf(statement, providerArn));
  const groups = groupBy(requests, (request) => stableJson({ ...request, resources: [] }));
  return [...groups.values()].flatMap((group) => {
    const all = sortedSet(group.flatMap(({ resources }) => resources));
    const resources = all.includes("*") ? ["*"] : all;
    return Array.from({ length: Math.ceil(resources.length / RESOURCES_PER_REQUEST) }, (_, page) => ({
      ...group[0],
      resources: resources.slice(page * RESOURCES_PER_REQUEST, (page + 1) * RESOURCES_PER_REQUEST),
    }));
  });
}

function requestsOf({ Sid, Action, Resource, Condition }: Statement, providerArn?: string): AwsRequest[] {
  const conditions = Object.entries(Condition?.StringEquals ?? {});
  const contexts = conditions.reduce<StringMap[]>(
    (known, [key, values]) =>
      known.flatMap((context) => [values].flat().map((value) => ({ ...context, [key]: value }))),
    [{}],
  );
  // Only what the file no longer names is reached by its tags.
  const byTags = conditions.some(([key]) => key.startsWith("aws:ResourceTag/"));
  // These stand beside a role's ARN in case the file has left out its path.
  const patterns = Resource.filter((pattern) => !pattern.includes(":role/*/"));
  return Action.flatMap((action) => {
    const resources = patterns
      .filter((pattern) => isAuthorisedOn(action, pattern))
      .map((pattern) => exampleOf(pattern, providerArn));
    const optional = byTags || Sid === OPTIONAL_STATEMENT || OPTIONAL_READS.has(action);
    return contexts.map((context) => ({ action, resources, context, optional }));
  });
}

const ON_CLUSTER =
  /^eks:(Create|List(?!AssociatedAccessPolicies)|DescribeCluster|UpdateClusterConfig|DescribeUpdate)/;

/** A statement lists EKS's actions and resources together, and a caller need not hold the pairs that mean nothing. */
function isAuthorisedOn(action: string, pattern: string): boolean {
  const arn = parseArn(pattern);
  if (arn?.service !== "eks") return true;
  const [type = ""] = arn.resource.split("/");
  if (ON_CLUSTER.test(action) || type === "cluster") return ON_CLUSTER.test(action) && type === "cluster";
  if (action.endsWith("agResource")) return true;
  return action
    .replace(/AccessPolic(y|ies)$/, "AccessEntry")
    .toLowerCase()
    .includes(type.replace("-", ""));
}

const EXAMPLE = "example";

/** What the last `*` of a pattern stands for, where that is more than one name. */
const TAILS: [pattern: RegExp, tail: (account: string) => string][] = [
  [/:access-entry\/[^/]+\/\*$/, (account) => `role/${account}/*/*`],
  [/:identityproviderconfig\/[^/]+\/\*$/, () => "oidc/*/*"],
  [/:capability\/[^/]+\/\*$/, () => "ack/*/*"],
  [
    /:(addon|nodegroup|fargateprofile)\/[^/]+\/\*$|:stack\/[^/]+\*$|:podidentityassociation\/\*$/,
    () => "*/*",
  ],
];

/** An ARN that the pattern matches, as the simulator takes no wildcards. */
function exampleOf(pattern: string, providerArn: string | undefined): string {
  if (pattern === "*") return pattern;
  if (pattern.includes(":oidc-provider/")) {
    const provider =
      providerArn ?? `${pattern.replace(/oidc\*(eks\.[^.]+).*/, "oidc.$1")}.amazonaws.com/id/${EXAMPLE}`;
    return pattern.includes("/id/") ? provider : provider.replace(/\/id\/.*/, "");
  }
  const tail = TAILS.find(([shape]) => shape.test(pattern))?.[1](parseArn(pattern)?.account ?? "");
  return pattern.replace(/\*$/, tail ?? "*").replaceAll("*", EXAMPLE);
}

const CAUSES: Record<AwsRefusal["by"], string> = {
  "no allow": "no policy allows it",
  deny: "a policy denies it",
  boundary: "the permissions boundary does not allow it",
  organization: "a service control policy does not allow it",
};

function linesOf(refusals: AwsRefusal[]): string[] {
  return [...groupBy(refusals, ({ request }) => request.action)].map(([action, same]) => {
    const { resource, by, missingKeys } = same[0];
    const more = same.length > 1 ? ` and ${same.length - 1} more` : "";
    const cause = missingKeys.length > 0 ? `it may depend on ${missingKeys.join(", ")}` : CAUSES[by];
    return `${action} on ${resource}${more}: ${cause}`;
  });
}

/** `command` prints the policy. */
export function awsRightsChecks(
  holder: string,
  requests: AwsRequest[],
  refusals: AwsRefusal[],
  command: string,
): Check[] {
  const actions = countOf(new Set(requests.map(({ action }) => action)).size, "action");
  if (refusals.length === 0) return [ok(`IAM's simulator allows all ${actions} that an apply needs.`)];
  const needed = refusals.filter(({ request }) => !request.optional);
  const neededActions = new Set(needed.map(({ request }) => request.action));
  const lacking = linesOf(needed.filter(({ missingKeys }) => missingKeys.length === 0));
  const unjudged = linesOf(needed.filter(({ missingKeys }) => missingKeys.length > 0));
  const dispensable = linesOf(refusals.filter(({ request }) => !neededActions.has(request.action)));
  const isExplicitlyRefused = needed.some(({ by }) => by !== "no allow");
  const fix = `Give ${holder} the policy that \`${command}\` prints.`;
  const lift = isExplicitlyRefused
    ? " No allow lifts a denial, a boundary or a service control policy: have that changed."
    : "";
  const checks: Check[] = [
    {
      ...broken(
        "missing-right",
        `IAM's simulator refuses ${lacking.length} of the ${actions} that an apply needs.`,
        fix + lift,
      ),
      details: lacking,
    },
    {
      ...unknown(
        "unjudged-right",
        "IAM's simulator lacks the values for conditions in the policies.",
        "Check those conditions, or find out with --canary.",
      ),
      details: unjudged,
    },
    {
      ...warning(
        "missing-right",
        "Most runs do without these, but are slower, check less, or cannot reach what was renamed or migrated.",
        fix,
      ),
      details: dispensable,
    },
  ];
  return checks.filter(({ details = [] }) => details.length > 0);
}
