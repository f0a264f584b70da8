import { missingStatements, policyOf, sameStatements, statementsField } from "../../iam/canonical.ts";
import type { Address } from "../../model/address.ts";
import { nameInArn } from "../../model/arn.ts";
import {
  block,
  decided,
  type Decision,
  type ReconcileOptions,
  refused,
  unchanged,
  type Write,
} from "../../model/goal.ts";
import type { JsonObject } from "../../model/json.ts";
import { toolByTags, undoneFindings } from "../../model/managers.ts";
import { otherManager } from "../../model/ownership.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { type LiveRole, roleFact } from "../iam/live.ts";
import type { IamWrite } from "../iam/ops.ts";
import { carryTrustIn } from "../role/carry-trust.ts";
import { quotaFindings } from "../role/checks.ts";
import { templateRoleOf } from "../role/locate.ts";
import { type TemplateRole, withTrust } from "../role/template.ts";
import { holdingStackFact, type LiveStack, stackFact, type StackWrite } from "../stack/live.ts";
import { holdsRole, settlingWrite, stuckStack } from "../stack/status.ts";

/** A migration's change to whom a role trusts. Nothing else about the role is touched. */
export interface TrustEdit {
  address: Address;
  roleArn: string;
  /** The stack of ours or of eksctl's that holds the role. */
  stackName?: string;
  reason: string;
  /** Gives its input back when there is nothing to do. */
  edit(trust: JsonObject[]): JsonObject[];
}

export function diffTrust(spec: TrustEdit, options: ReconcileOptions, snapshot: Snapshot): Decision {
  const role = snapshot.get(roleFact, nameInArn(spec.roleArn));
  if (!role) return refused("update", "missing-role", `The role ${spec.roleArn} has been deleted.`);
  const stack = spec.stackName === undefined ? undefined : snapshot.get(stackFact, spec.stackName);
  const template = stack && holdsRole(stack.status) ? templateRoleOf(stack, snapshot) : undefined;

  const target = spec.edit(role.trust);
  const fields = statementsField("trust", role.trust, target);
  // The role may have been edited by hand, which the stack's next update would undo.
  const templateLags = template && !sameStatements(spec.edit(template.trust), template.trust);
  const settling = stack && template && settlingWrite(stack);
  if (fields.length === 0 && !templateLags && !settling) return unchanged("matches");

  const direct: IamWrite = { op: "SetTrust", role: role.name, trust: target };
  const write: Write =
    settling || (stack && template && stackUpdate(stack, template, role, target)) || direct;
  const decision = decided("update", spec.reason, {
    fields,
    writes: [write],
    findings: [
      ...(stack ? [] : otherStackFindings(spec.address, role, snapshot)),
      ...undoneFindings(
        spec.address,
        toolByTags(role.tags),
        `set assume_role_policy to ${JSON.stringify(policyOf(target))}`,
      ),
      ...(target.length > role.trust.length ? quotaFindings(spec.address, target) : []),
    ],
    manager: otherManager(role.tags, options),
    recheck: [roleFact],
    effects: [{ type: "trust", name: role.name, before: role.trust, after: target }],
  });
  return block(decision, stack && stuckStack(stack, snapshot));
}

function stackUpdate(
  stack: LiveStack,
  current: TemplateRole,
  role: LiveRole,
  target: JsonObject[],
): StackWrite | undefined {
  if (sameStatements(current.trust, target)) return undefined;
  return (
    carryTrustIn(stack, current, role.trust, false) ?? {
      op: "UpdateStack",
      stack: stack.name,
      id: stack.id,
      template: withTrust(current.template, inOrderOf(current.trust, target)),
      tags: stack.tags,
      dropsTrust: missingStatements(role.trust, target),
    }
  );
}

/** IAM need not keep the order of statements, and a template's first one is known as the entry's own. */
function inOrderOf(declared: JsonObject[], target: JsonObject[]): JsonObject[] {
  const leading = missingStatements(target.slice(0, 1), declared);
  const staying = [...leading, ...missingStatements(declared, missingStatements(declared, target))];
  return [...staying, ...missingStatements(target, staying)];
}

function otherStackFindings(address: Address, role: LiveRole, snapshot: Snapshot): Finding[] {
  const holder = attemptOr(() => snapshot.get(holdingStackFact, role.name), undefined);
  if (!holder) return [];
  return [
    {
      code: "trust-edited-outside-stack",
      severity: "warning",
      address,
      message: `The role belongs to the stack ${holder}, whose next update may undo this change.`,
      fix: "Make the same change in that stack's template.",
    },
  ];
}
