/* Risks in the roles that workloads and people use. */
import { outsidersBeyond } from "../../iam/admitted.ts";
import { conditionsOf } from "../../iam/statement.ts";
import { conditionText } from "../../iam/wording.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import { type LiveRole, roleLastUsedFact } from "../../kinds/iam/live.ts";
import { addressOf } from "../../model/address.ts";
import type { Finding } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { risk } from "./finding.ts";

const UNUSED_DAYS = 90;
const DAY_MS = 86_400_000;

/** `use` says what the role is to the cluster. */
export function trustFindings(role: LiveRole, use: string, snapshot: Snapshot): Finding[] {
  const { account, providerArn } = snapshot.get(clusterFact);
  return outsidersBeyond(account, role.trust, providerArn).map(({ type, name, statement }) => {
    const tests = conditionsOf(statement);
    const who = type === "anyone" ? "anyone, in any account" : `${name}, of another account`;
    return risk(
      "trusts-other-account",
      addressOf("trust", role.arn),
      `The trust policy of ${role.arn} admits ${who}${tests.length > 0 ? `, if ${conditionText(tests)}` : ""}. The role ${use}.`,
      "Remove that statement, or give the outsider a role of its own that names its exact principal.",
    );
  });
}

export function unusedFindings(role: LiveRole, use: string, now: number, snapshot: Snapshot): Finding[] {
  const limit = now - UNUSED_DAYS * DAY_MS;
  if (role.createdAt > limit) return [];
  const usedAt = snapshot.get(roleLastUsedFact, role.name);
  if (usedAt !== undefined && usedAt > limit) return [];
  const last =
    usedAt === undefined
      ? "IAM has no record of a use"
      : `last on ${new Date(usedAt).toISOString().slice(0, 10)}`;
  return [
    risk(
      "unused-role",
      addressOf("trust", role.arn),
      `The role ${role.arn} has not been used for ${UNUSED_DAYS} days (${last}). It ${use}.`,
      "Unless it is kept for emergencies, remove it and what names it.",
    ),
  ];
}
