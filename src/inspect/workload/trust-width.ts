import { hasWildcard } from "../../model/glob.ts";
import { type JsonObject, sortedSet } from "../../model/json.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { someOf } from "../../model/words.ts";
import { conditionsOf, principalsOf } from "../../iam/statement.ts";
import { issuerOf, subjectsIn, trustsProvider } from "../../iam/trust.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import type { LiveRole } from "../../kinds/iam/live.ts";
import { type Check, warning } from "../link.ts";

/** Who else may assume a workload's role: more than one ServiceAccount, or another issuer's tokens. */
export function checkTrustWidth(role: LiveRole, snapshot: Snapshot): Check[] {
  const provider = snapshot.get(clusterFact).providerArn ?? "";
  const allowing = role.trust.filter((statement) => statement.Effect === "Allow");
  const checks: Check[] = [];

  const audience = allowing.some(admitsAnyone) ? "anyone, in any account" : widerThanOne(allowing, provider);
  if (audience) {
    const fix = `Give each ServiceAccount a role of its own, with a StringEquals condition on ${issuerOf(provider)}:sub.`;
    checks.push(warning("wide-trust", `The trust policy of ${role.arn} admits ${audience}.`, fix));
  }
  const providers = allowing.flatMap((statement) => principalsOf(statement, "Federated"));
  const others = sortedSet(providers.filter((arn) => arn !== provider));
  if (others.length > 0) {
    checks.push(
      warning(
        "other-issuer",
        `The trust policy of ${role.arn} names another issuer than this cluster's: ${someOf(others)}.`,
        "Remove the statement if that cluster or provider is gone, or should not have this role.",
      ),
    );
  }
  return checks;
}

function admitsAnyone(statement: JsonObject): boolean {
  const anyone = statement.Principal === "*" || principalsOf(statement, "AWS").includes("*");
  return anyone && conditionsOf(statement).length === 0;
}

function widerThanOne(allowing: JsonObject[], provider: string): string | undefined {
  const ours = allowing.filter((statement) => trustsProvider(statement, provider));
  if (ours.some((statement) => subjectsIn(statement).length === 0)) {
    return "every ServiceAccount of the cluster, as it names no subject";
  }
  const patterns = ours
    .flatMap(conditionsOf)
    .filter(({ key, operator }) => key.endsWith(":sub") && /(?<!Not)Like/.test(operator))
    .flatMap(({ values }) => values.filter(hasWildcard));
  if (patterns.length > 0) return `every ServiceAccount that matches ${someOf(sortedSet(patterns))}`;
  const subjects = sortedSet(ours.flatMap(subjectsIn));
  return subjects.length > 1 ? `${subjects.length} ServiceAccounts: ${someOf(subjects)}` : undefined;
}
