import { parseArn } from "../../model/arn.ts";
import { matchesGlob } from "../../model/glob.ts";
import type { JsonObject } from "../../model/json.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { statementsOf, textList } from "../../iam/canonical.ts";
import { conditionsOf, principalsOf } from "../../iam/statement.ts";
import type { LiveAssociation } from "../../kinds/association/live.ts";
import { type LiveRole, rolePoliciesFact } from "../../kinds/iam/live.ts";
import { managedPolicyFact } from "../../kinds/managed-policy/live.ts";
import { broken, type Check, note, ok } from "../link.ts";
import { checkRoleExists, localRole } from "./role.ts";
import { addStatement } from "./trust.ts";

/** The second hop of an association: its role assumes the target role, and pods get that one. */
export function checkTargetRole(association: LiveAssociation, snapshot: Snapshot): Check[] {
  const { roleArn, targetRoleArn: targetArn, disableSessionTags } = association;
  if (!targetArn) return [];
  const actions = disableSessionTags ? ["sts:AssumeRole"] : ["sts:AssumeRole", "sts:TagSession"];
  const exists = checkRoleExists(targetArn, snapshot);
  const target = localRole(targetArn, snapshot);
  const source = localRole(roleArn, snapshot);

  const checks = [exists];
  if (exists.code === "other-account") {
    checks.push(note("other-account", `Its trust policy has to allow ${roleArn} ${actions.join(" and ")}.`));
  }
  if (target) checks.push(checkTargetTrust(roleArn, target, actions));
  if (source) checks.push(checkPermission(source, targetArn, target, actions, snapshot));
  return checks;
}

function checkTargetTrust(sourceArn: string, target: LiveRole, actions: string[]): Check {
  const { partition, account = "" } = parseArn(sourceArn) ?? {};
  const relevant = naming(target.trust, [sourceArn, account, `arn:${partition}:iam::${account}:root`, "*"]);
  const missing = actions.filter((action) => !permits(relevant, action));
  if (missing.length === 0) return ok(`Its trust policy allows the first role ${actions.join(" and ")}.`);
  return broken(
    "target-refuses-role",
    `The trust policy of ${target.arn} does not allow ${sourceArn} ${missing.join(" and ")}.`,
    addStatement({ Effect: "Allow", Principal: { AWS: sourceArn }, Action: missing }),
  );
}

function checkPermission(
  source: LiveRole,
  targetArn: string,
  target: LiveRole | undefined,
  actions: string[],
  snapshot: Snapshot,
): Check {
  const onTarget = (statements: JsonObject[]): JsonObject[] =>
    statements.filter((statement) => covers(statement, "Resource", targetArn));
  const { managed, inline } = snapshot.get(rolePoliciesFact, source.name);
  const granted = [
    ...onTarget(Object.values(inline).flatMap(statementsOf)),
    ...onTarget(mapTogether(managed, (arn) => snapshot.get(managedPolicyFact, arn)).flat()),
    // Within one account, a trust policy that names the role itself is a grant too.
    ...naming(target?.trust ?? [], [source.arn]),
  ];
  const refusal = (who: string, missing: string[]): Check =>
    broken(
      "cannot-assume-target",
      `${who} not allow ${missing.join(" and ")} on ${targetArn}.`,
      `Add this statement, and remove any Deny of it: ${JSON.stringify({ Effect: "Allow", Action: missing, Resource: targetArn })}`,
    );

  const ungranted = actions.filter((action) => !permits(granted, action));
  if (ungranted.length > 0) return refusal(`The policies of ${source.arn} do`, ungranted);
  const boundary = source.boundary && onTarget(snapshot.get(managedPolicyFact, source.boundary));
  const outOfBounds = boundary ? actions.filter((action) => !permits(boundary, action)) : [];
  if (outOfBounds.length > 0) return refusal(`The permissions boundary ${source.boundary} does`, outOfBounds);
  return ok(`The first role is allowed ${actions.join(" and ")} on it.`);
}

function naming(trust: JsonObject[], principals: string[]): JsonObject[] {
  return trust.filter((statement) => {
    const named = statement.Principal === "*" ? ["*"] : principalsOf(statement, "AWS");
    return named.some((principal) => principals.includes(principal));
  });
}

/** A condition gets the benefit of the doubt, so that only a certain refusal is reported. */
function permits(statements: JsonObject[], action: string): boolean {
  const relevant = statements.filter((statement) => covers(statement, "Action", action));
  const denied = relevant.some((item) => item.Effect === "Deny" && conditionsOf(item).length === 0);
  return !denied && relevant.some((item) => item.Effect === "Allow");
}

function covers(statement: JsonObject, element: "Action" | "Resource", value: string): boolean {
  const patterns = textList(statement[element] ?? statement[`Not${element}`]);
  const withVariablesOpen = patterns.map((pattern) => pattern.replace(/\$\{[^}]*\}/g, "*"));
  const listed = withVariablesOpen.some((pattern) => matchesGlob(pattern.toLowerCase(), value.toLowerCase()));
  return listed === element in statement;
}
