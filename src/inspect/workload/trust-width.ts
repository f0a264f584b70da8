import { admittedAccounts, outsidersOf } from "../../iam/admitted.ts";
import { conditionsOf } from "../../iam/statement.ts";
import { oidcProviderFact } from "../../kinds/oidc-provider/live.ts";
import { AUDIENCE, issuerOf } from "../../iam/trust.ts";
import { conditionText } from "../../iam/wording.ts";
import { type JsonObject, sortedSet } from "../../model/json.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { someOf } from "../../model/words.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import type { LiveRole } from "../../kinds/iam/live.ts";
import { type Check, note, warning } from "../link.ts";

/** Who else may assume a workload's role: more than one ServiceAccount, or another issuer's tokens. */
export function checkTrustWidth(role: LiveRole, snapshot: Snapshot): Check[] {
  const provider = snapshot.get(clusterFact).providerArn ?? "";
  const outsiders = outsidersOf(role.trust, provider);
  const checks: Check[] = [];

  const isOpen = outsiders.some(
    ({ type, statement }) => type === "anyone" && conditionsOf(statement).length === 0,
  );
  // STS takes a token for any audience that the provider lists.
  const audiences = attemptOr(() => snapshot.get(oidcProviderFact)?.audiences, undefined) ?? [];
  const audience = isOpen
    ? "anyone, in any account"
    : widerThanOne(role.trust, provider, [AUDIENCE, ...audiences]);
  if (audience) {
    const fix = `Give each ServiceAccount a role of its own, with a StringEquals condition on ${issuerOf(provider)}:sub.`;
    checks.push(warning("wide-trust", `The trust policy of ${role.arn} admits ${audience}.`, fix));
  }
  const conditions = outsiders.flatMap(({ type, statement }) =>
    type === "anyone" ? conditionsOf(statement) : [],
  );
  if (!isOpen && conditions.length > 0) {
    const message = `The trust policy of ${role.arn} admits anyone who meets the condition ${conditionText(conditions)}.`;
    checks.push(
      note("wide-trust", message, "Name the principals that should have the role, in place of `*`."),
    );
  }
  const others = sortedSet(outsiders.filter(({ type }) => type === "Federated").map(({ name }) => name));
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

function widerThanOne(trust: JsonObject[], provider: string, audiences: string[]): string | undefined {
  const { every, patterns, subjects } = admittedAccounts(trust, provider, audiences);
  if (every) return "every ServiceAccount of the cluster, as nothing in it limits the subject";
  if (patterns.length > 0) return `every ServiceAccount that matches ${someOf(patterns)}`;
  return subjects.length > 1 ? `${subjects.length} ServiceAccounts: ${someOf(subjects)}` : undefined;
}
