import { lookUpRole } from "../../access/workload/role.ts";
import { liveWorld } from "../../access/world.ts";
import { associationFact } from "../../kinds/association/live.ts";
import { nameInArn } from "../../model/arn.ts";
import { CLOCK_MARGIN_MS } from "../../model/clock.ts";
import type { JsonObject } from "../../model/json.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { someOf } from "../../model/words.ts";
import { statementsOf, textList } from "../../iam/canonical.ts";
import { type LiveRole, roleFact, rolePoliciesFact } from "../../kinds/iam/live.ts";
import { podsOf } from "../../kinds/workload/live.ts";
import { broken, type Check, note, ok, warning } from "../link.ts";
import { managedBy, managerOfRole } from "../managers.ts";
import { timeText } from "../words.ts";
import type { Binding } from "./binding.ts";

/** The role, if it is of the cluster's account and exists, under whichever path. */
export function localRole(arn: string, snapshot: Snapshot): LiveRole | undefined {
  const { state } = lookUpRole(arn, liveWorld(snapshot));
  return state === "exists" || state === "wrong-path" ? snapshot.get(roleFact, nameInArn(arn)) : undefined;
}

export function checkRoleExists(arn: string, snapshot: Snapshot): Check {
  const found = lookUpRole(arn, liveWorld(snapshot));
  if (found.state === "invalid") {
    const fix = "Give the whole ARN and nothing else, as arn:aws:iam::ACCOUNT:role/NAME.";
    return broken("invalid-role-arn", `${JSON.stringify(arn)} is not the ARN of a role.`, fix);
  }
  if (found.state === "elsewhere") {
    return note("other-account", `${arn} is in another account, whose roles these credentials do not show.`);
  }
  if (found.state === "wrong-path") {
    const message = `${arn} is not the role's ARN: the path differs, and STS takes only the exact one.`;
    return broken("wrong-role-path", message, `Name the role as ${found.arn}.`);
  }
  const role = localRole(arn, snapshot);
  if (role) return ok(`${role.arn} exists${managedBy(managerOfRole(role))}.`);
  const fix = "Create the role again, name another, or remove what names it.";
  return broken("missing-role", `The role ${arn} does not exist.`, fix);
}

/** A binding holds only the role's ARN, so it passes to any later role of that name. */
export function checkRoleAge(binding: Binding, role: LiveRole, snapshot: Snapshot): Check[] {
  const [what, since] =
    binding.via === "pod-identity"
      ? ["the association", snapshot.get(associationFact, binding.key)?.modifiedAt]
      : ["a pod that uses it", firstIrsaPodAt(binding, snapshot)];
  if (!since || role.createdAt <= since + CLOCK_MARGIN_MS) return [];
  return [
    warning(
      "role-recreated",
      `The role ${role.arn} is newer (${timeText(role.createdAt)}) than ${what} (${timeText(since)}), so it was recreated.`,
      "Check that it is the role that you mean, and save again each trust or resource policy that names it: those still point at the old one.",
    ),
  ];
}

/** Kubernetes does not date an annotation, but a pod that got the role shows that it was there. */
function firstIrsaPodAt({ key, roleArn }: Binding, snapshot: Snapshot): number | undefined {
  const users = attemptOr(() => podsOf(key, snapshot), []).filter((pod) =>
    pod.containers.some(({ irsaRoleArn }) => irsaRoleArn === roleArn),
  );
  return users.map((pod) => pod.createdAt).sort((left, right) => left - right)[0];
}

export function checkPolicies(role: LiveRole, snapshot: Snapshot): Check {
  const { managed, inline } = snapshot.get(rolePoliciesFact, role.name);
  const details = [
    ...managed,
    ...Object.entries(inline).map(([name, document]) => `${name} (inline) ${effectsOf(document)}`),
  ];
  if (details.length > 0)
    return ok(`The role has ${details.length === 1 ? "this policy" : "these policies"}:`, details);
  return note(
    "no-policies",
    `The role ${role.name} has no policies, so it can do only what a resource's own policy grants it.`,
    "Attach a policy that allows what the pods need.",
  );
}

function effectsOf(document: JsonObject): string {
  const actions = (effect: string): string[] =>
    statementsOf(document)
      .filter((statement) => statement.Effect === effect)
      .flatMap(({ Action, NotAction }) =>
        NotAction ? [`all but ${textList(NotAction).join(" and ")}`] : textList(Action),
      );
  const [allowed, denied] = [actions("Allow"), actions("Deny")];
  const allows = `allows ${someOf([...new Set(allowed)]) || "nothing"}`;
  return denied.length > 0 ? `${allows}; denies ${[...new Set(denied)].join(", ")}` : allows;
}

export function checkBoundary({ boundary }: LiveRole): Check {
  if (!boundary) return ok("None.");
  return note(
    "permissions-boundary",
    `The role can do only what its permissions boundary ${boundary} also allows.`,
  );
}
