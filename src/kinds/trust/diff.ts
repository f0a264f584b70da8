import { missingStatements, sameStatements, statementsField } from "../../iam/canonical.ts";
import type { Address } from "../../model/address.ts";
import { nameInArn } from "../../model/arn.ts";
import { ownValue, scalarField } from "../../model/fields.ts";
import {
  block,
  decided,
  type Decision,
  type ReconcileOptions,
  refused,
  unchanged,
  type Write,
} from "../../model/goal.ts";
import { type JsonObject, sortedSet, type StringMap } from "../../model/json.ts";
import { toolByTags, undoneFindings } from "../../model/managers.ts";
import { otherManager } from "../../model/ownership.ts";
import type { Field, Finding } from "../../model/plan.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { type LiveRole, roleFact } from "../iam/live.ts";
import type { IamWrite } from "../iam/ops.ts";
import { carryTrustIn } from "../role/carry-trust.ts";
import { quotaFindings } from "../role/checks.ts";
import { templateRoleOf } from "../role/locate.ts";
import type { Retag } from "../role/migrated-tags.ts";
import { type TemplateRole, withTrust } from "../role/template.ts";
import { holdingStackFact, type LiveStack, stackFact, type StackWrite } from "../stack/live.ts";
import { holdsRole, settlingWrite, stuckStack, updatingWrite } from "../stack/status.ts";

/** A migration's change to whom a role trusts. Its policies are not touched. */
export interface TrustEdit {
  address: Address;
  roleArn: string;
  /** The stack of ours or of eksctl's that holds the role. */
  stackName?: string;
  reason: string;
  /** Gives its input back when there is nothing to do. */
  edit(trust: JsonObject[]): JsonObject[];
  /** The tags that the stack gets in the same update. */
  retag?: Retag;
}

export function diffTrust(spec: TrustEdit, options: ReconcileOptions, snapshot: Snapshot): Decision {
  const role = snapshot.get(roleFact, nameInArn(spec.roleArn));
  if (!role)
    return refused(
      "update",
      "missing-role",
      `The role ${spec.roleArn} has been deleted. Create it again, or leave its ServiceAccounts out with --exclude.`,
    );
  const stack = spec.stackName === undefined ? undefined : snapshot.get(stackFact, spec.stackName);
  const template = stack && holdsRole(stack.status) ? templateRoleOf(stack, snapshot) : undefined;

  const target = spec.edit(role.trust);
  const tags = stack && template && spec.retag ? spec.retag(stack) : (stack?.tags ?? {});
  const fields = [...statementsField("trust", role.trust, target), ...tagFields(stack?.tags ?? {}, tags)];
  // The role may have been edited by hand, which the stack's next update would undo.
  const templateLags = template && !sameStatements(spec.edit(template.trust), template.trust);
  const settling = stack && template && settlingWrite(stack);
  if (fields.length === 0 && !templateLags && !settling) return unchanged("matches");

  const direct: IamWrite = { op: "SetTrust", role: role.name, trust: target };
  const write: Write =
    settling || (stack && template && stackUpdate(stack, template, role, { trust: target, tags })) || direct;
  const decision = decided("update", spec.reason, {
    fields,
    writes: [write],
    findings: [
      ...(stack ? [] : otherStackFindings(spec.address, role, snapshot)),
      ...undoneFindings(spec.address, toolByTags(role.tags), changeInTerraform(role.trust, target)),
      ...(target.length > role.trust.length ? quotaFindings(spec.address, target) : []),
    ],
    manager: otherManager(role.tags, options),
    recheck: [roleFact],
    effects: [{ type: "trust", name: role.name, before: role.trust, after: target }],
  });
  return block(decision, stack && stuckStack(stack, snapshot));
}

function tagFields(live: StringMap, wanted: StringMap): Field[] {
  const keys = sortedSet([...Object.keys(live), ...Object.keys(wanted)]);
  return keys.flatMap((key) => scalarField(`tags.${key}`, ownValue(live, key), ownValue(wanted, key)));
}

function stackUpdate(
  stack: LiveStack,
  current: TemplateRole,
  role: LiveRole,
  { trust: target, tags }: { trust: JsonObject[]; tags: StringMap },
): StackWrite | undefined {
  if (sameStatements(current.trust, target)) {
    // An update would not mend a role that has drifted from a right template.
    if (!sameStatements(role.trust, target)) return undefined;
    return updatingWrite(stack, current.template, tags);
  }
  return (
    carryTrustIn(stack, current, role.trust, false) ?? {
      ...updatingWrite(stack, withTrust(current.template, inOrderOf(current.trust, target)), tags),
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

/** Gives the same text for each stage of one edit, so that the finding is shown once. */
function changeInTerraform(live: JsonObject[], target: JsonObject[]): string {
  const added = missingStatements(target, live).map((statement) => JSON.stringify(statement));
  return `make the same change to assume_role_policy${added.length > 0 ? `, which gains ${added.join(", ")}` : ""}`;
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
