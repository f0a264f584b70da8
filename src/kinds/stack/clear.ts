import { parseArn } from "../../model/arn.ts";
import { scalarField } from "../../model/fields.ts";
import type { Decision } from "../../model/goal.ts";
import { shellCommand } from "../../model/shell.ts";
import type { LiveStack } from "./live.ts";
import { deletingWrite, nextStep } from "./status.ts";

const FIELD = "rolledBackStack";

/** Whether the stack never made anything, so that deleting it takes nothing with it. */
export function isRolledBack({ status }: LiveStack): boolean {
  return nextStep(status) === "clear";
}

/** Adds the deletion of a rolled-back stack to an object's own change. eksctl would take the stack for the object. */
export function withStackDeletion(decision: Decision, stack: LiveStack): Decision {
  if (decision.blocked) return decision;
  const fields = [...decision.fields, ...scalarField(FIELD, stack.name, undefined)];
  const writes = [...decision.writes, deletingWrite(stack)];
  if (decision.action !== "none") return { ...decision, fields, writes };
  const reason = "matches, and only a stack that failed to make it again is deleted";
  return { ...decision, action: "update", reason, fields, writes };
}

export function deleteStackAdvice({ id, name }: LiveStack): string {
  const region = parseArn(id)?.region ?? "REGION";
  return `turn off its termination protection and run ${shellCommand("aws", "cloudformation", "delete-stack", "--stack-name", name, "--region", region)}`;
}

export function onlyClearsStack({ fields }: Decision): boolean {
  return fields.length === 1 && fields[0]?.path === FIELD;
}
