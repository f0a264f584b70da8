import { splitWorkloadKey } from "../../model/address.ts";
import { hasWildcard } from "../../model/glob.ts";
import { type JsonObject, sortedSet } from "../../model/json.ts";
import { shellCommand } from "../../model/shell.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { someOf } from "../../model/words.ts";
import { judgeBinding, podOf } from "../../access/workload/path.ts";
import type { Verdict } from "../../iam/evaluate.ts";
import { isRequestTag } from "../../iam/requests.ts";
import { conditionText, doubtText } from "../../iam/wording.ts";
import { conditionsOf, isAllow, principalsOf } from "../../iam/statement.ts";
import {
  admitsIrsa,
  irsaStatement,
  issuerOf,
  type AssumeVerdict,
  podIdentityStatement,
  PODS_SERVICE,
  subjectOf,
  trustsProvider,
  WEB_IDENTITY,
} from "../../iam/trust.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import { isLocalPrincipal, type LiveRole } from "../../kinds/iam/live.ts";
import { oidcProviderFact } from "../../kinds/oidc-provider/live.ts";
import { broken, type Check, note, ok, unknown } from "../link.ts";
import type { Binding } from "./binding.ts";

type Irsa = Extract<Binding, { via: "irsa" }>;

export function checkTrust(binding: Binding, role: LiveRole, snapshot: Snapshot): Check[] {
  const verdict = judgeBinding(binding, role.trust, snapshot);
  if (verdict.decision === "unknown") return [unjudged(`${role.arn} admits ${binding.key}`, verdict)];
  return binding.via === "irsa"
    ? checkIrsaTrust(binding, role, verdict, snapshot)
    : [checkPodTrust(binding, role, verdict, snapshot)];
}

export function unjudged(question: string, verdict: Verdict): Check {
  return unknown(
    "unjudged-condition",
    `Whether ${question} depends on ${doubtText(verdict)}.`,
    "Only a real request shows that. Try it from a pod, with `aws sts get-caller-identity`.",
  );
}

function checkPodTrust(binding: Binding, role: LiveRole, verdict: AssumeVerdict, snapshot: Snapshot): Check {
  if (verdict.decision === "allow") return ok(`It allows ${PODS_SERVICE} ${verdict.actions.join(" and ")}.`);

  const refusal = `The trust policy of ${role.arn} does not allow ${PODS_SERVICE} ${verdict.refused.join(" and ")}`;
  if (verdict.statement) {
    return broken(
      "trust-refuses-pods",
      `${refusal}: a Deny statement matches.`,
      "Narrow or remove the Deny.",
    );
  }
  const tests = verdict.unmet ?? [];
  if (tests.length === 0)
    return broken("trust-refuses-pods", `${refusal}.`, addStatement(podIdentityStatement()));
  const { namespace, name } = splitWorkloadKey(binding.key);
  const lacksTags = !podOf(binding, snapshot).sessionTags && tests.some(({ key }) => isRequestTag(key));
  return broken(
    "trust-refuses-pods",
    `${refusal} for ${binding.key}: its condition is ${conditionText(tests)}.`,
    lacksTags
      ? "The association has disableSessionTags, so its requests carry no tags. Turn session tags on, or do not test them."
      : `Let the condition match the cluster ${snapshot.get(clusterFact).name}, the namespace ${namespace} and the ServiceAccount ${name}.`,
  );
}

/** Each part is judged apart from the others, so that one run shows all that has to change. */
function checkIrsaTrust(binding: Irsa, role: LiveRole, verdict: Verdict, snapshot: Snapshot): Check[] {
  const provider = snapshot.get(clusterFact).providerArn;
  if (!provider) return [];
  const subject = subjectOf(binding.key);
  if (verdict.decision === "allow") {
    return [
      ok(`It admits this cluster's issuer, the subject ${subject} and the audience ${binding.audience}.`),
    ];
  }

  const refuses = (cause: string, fix: string): Check =>
    broken("trust-refuses-irsa", `The trust policy of ${role.arn} ${cause}.`, fix);
  if (verdict.statement) return [refuses(`has a Deny that matches ${subject}`, "Narrow or remove the Deny.")];
  const allowing = role.trust.filter(isAllow);
  const ours = allowing.filter((statement) => trustsProvider(statement, provider));
  if (ours.length === 0) {
    const others = allowing.flatMap((statement) => principalsOf(statement, "Federated")).map(issuerOf);
    const instead = others.length > 0 ? `, but ${someOf(sortedSet(others))}` : "";
    const cause = `does not name this cluster's issuer, ${issuerOf(provider)}${instead}`;
    return [refuses(cause, addStatement(neededStatement(binding, provider)))];
  }
  const [nearest = []] = ours
    .map((statement) => faultsOf(statement, binding, provider))
    .sort((left, right) => left.length - right.length);
  if (nearest.length === 0) {
    return [
      refuses(
        `has the condition ${conditionText(ours.flatMap(conditionsOf))}`,
        addStatement(neededStatement(binding, provider)),
      ),
    ];
  }
  return nearest.map(([cause, fix]) => refuses(cause, fix));
}

function faultsOf(statement: JsonObject, { key, audience }: Irsa, provider: string): [string, string][] {
  const issuer = issuerOf(provider);
  const tests = conditionsOf(statement);
  const fails = (changed: JsonObject): boolean => !admitsIrsa([changed], provider, key, audience);
  const failing = tests.filter(({ operator, key: name, values }) =>
    fails({
      Effect: "Allow",
      Action: WEB_IDENTITY,
      Principal: { Federated: provider },
      Condition: { [operator]: { [name]: values } },
    }),
  );
  const faults = failing.map(({ operator, key: name, values }): [string, string] => {
    const [claim, needed] = name.endsWith(":aud") ? ["aud", audience] : ["sub", subjectOf(key)];
    const noun = claim === "aud" ? "audience" : "subject";
    if (name.toLowerCase() !== `${issuer}:${claim}`.toLowerCase()) {
      return [
        `tests ${name}, which this cluster's tokens do not carry`,
        `Test ${issuer}:${claim} for ${needed} instead.`,
      ];
    }
    const literal = operator.includes("Equals") && values.some(hasWildcard);
    const hint = literal ? " A wildcard counts only under StringLike." : "";
    return [
      `does not admit the ${noun} ${needed}: it ${operator.includes("Not") ? "excludes" : "asks for"} ${someOf(values)}`,
      `Let its ${operator} condition on ${name} admit ${needed}.${hint}`,
    ];
  });
  if (!fails(unconditional(statement))) return faults;
  return [[`does not allow ${WEB_IDENTITY}`, `Add ${WEB_IDENTITY} to the statement's actions.`], ...faults];
}

function neededStatement({ key, audience }: Irsa, provider: string): JsonObject {
  const issuer = issuerOf(provider);
  return {
    ...irsaStatement(provider, [], "exact"),
    Condition: { StringEquals: { [`${issuer}:aud`]: audience, [`${issuer}:sub`]: subjectOf(key) } },
  };
}

/** What the trust of a role that cannot be read from here has to say. */
export function trustElsewhere(binding: Binding, snapshot: Snapshot): Check[] {
  const provider = snapshot.get(clusterFact).providerArn;
  if (binding.via !== "irsa" || !provider) return [];
  const needs = `an OIDC provider for ${issuerOf(provider)}, and the role has to trust it for the subject ${subjectOf(binding.key)}`;
  return [note("other-account", `That account needs ${needs}.`)];
}

export function checkProvider(roleArn: string, audience: string, snapshot: Snapshot): Check[] {
  const arn = snapshot.get(clusterFact).providerArn;
  if (!arn) {
    return [
      broken("no-issuer", "The cluster has no OIDC issuer, so IRSA cannot work on it.", "Use pod identity."),
    ];
  }
  // A role of another account relies on that account's provider.
  if (roleArn.startsWith("arn:") && !isLocalPrincipal(roleArn, snapshot)) return [];
  const provider = snapshot.get(oidcProviderFact);
  if (!provider) {
    const message = `IAM has no OIDC provider for the cluster's issuer, ${issuerOf(arn)}.`;
    return [broken("missing-oidc-provider", message, "Set iam.withOIDC: true, and apply.")];
  }
  if (provider.audiences.includes(audience)) return [ok(`It exists in IAM, with the audience ${audience}.`)];
  return [
    broken(
      "missing-audience",
      `The OIDC provider does not list the audience ${audience}.`,
      `Run ${shellCommand("aws", "iam", "add-client-id-to-open-id-connect-provider", "--open-id-connect-provider-arn", arn, "--client-id", audience)}.`,
    ),
  ];
}

function addStatement(statement: JsonObject): string {
  return `Add this statement to it: ${JSON.stringify(statement)}`;
}

function unconditional(statement: JsonObject): JsonObject {
  return { ...statement, Condition: {} };
}
