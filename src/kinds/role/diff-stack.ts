import { missingStatements, sameStatements } from "../../iam/canonical.ts";
import { nameInArn } from "../../model/arn.ts";
import type { RoleContent } from "../../model/effect.ts";
import { differingKeys, isEmpty, mapFields, scalarField } from "../../model/fields.ts";
import {
  block,
  decided,
  type Decision,
  type ReconcileOptions,
  refused,
  unchanged,
  type Write,
} from "../../model/goal.ts";
import type { StringMap } from "../../model/json.ts";
import { claimFindings } from "../../model/managers.ts";
import { claimMark, controllerOf, isOurs, otherManager } from "../../model/ownership.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterFact, type LiveCluster } from "../cluster/live.ts";
import { roleFact, rolePoliciesFact } from "../iam/live.ts";
import type { IamWrite } from "../iam/ops.ts";
import { unsendable } from "../common/unsendable.ts";
import { type LiveStack, stackFact, type StackWrite } from "../stack/live.ts";
import { isBusy, settlingWrite, updatingWrite } from "../stack/status.ts";
import { carryTrustIn } from "./carry-trust.ts";
import { contentFindings, needsStack, iamRefusal, USUAL_MANAGED_LIMIT } from "./checks.ts";
import { contentFields, contentOf, grantsOf, sameContent, without } from "./content.ts";
import { liveContent } from "./diff-direct.ts";
import { wantedGrants } from "./earlier-forms.ts";
import { templateRoleOf } from "./locate.ts";
import { LIMITED_MARK } from "./names.ts";
import {
  bare,
  iamWrites,
  onlyDeclared,
  partsOf,
  planContent,
  withLiveWhereUnknown,
} from "./reconcile-content.ts";
import { isRename, renameObstacle, renameOutage, updateEffects } from "./rename.ts";
import { othersTrust, sharerOn } from "./share-record.ts";
import { matchingRole, samePermissions, withSharing } from "./sharers.ts";
import { roleAddress, type RoleSpec } from "./spec.ts";
import { spelledAs, stackTags, tagWrites } from "./tags.ts";
import { type TemplateRole, writeTemplate } from "./template.ts";
import { isMigrated, planTrust, wantedStatement } from "./trust-plan.ts";

export interface HeldInStack {
  stack: LiveStack;
  inherited?: boolean;
}

/** Compares the file with a usable stack's template and with the role as IAM has it. */
export function diffStackRole(
  spec: RoleSpec,
  { stack, inherited = false }: HeldInStack,
  options: ReconcileOptions,
  snapshot: Snapshot,
): Decision {
  const cluster = snapshot.get(clusterFact);
  const name = nameInArn(stack.roleArn ?? "");
  if (name) {
    snapshot.expect(roleFact, name);
    snapshot.expect(rolePoliciesFact, name);
  }
  const settling = settlingWrite(stack);
  if (settling && !name && isBusy(stack.status)) {
    return decided("update", reasonFor(stack, false, false), { writes: [settling] });
  }
  const current = templateRoleOf(stack, snapshot, () =>
    contentOf(grantsOf(spec.config), [wantedStatement(spec, cluster)], cluster, stack.name),
  );
  if (!current || !stack.roleArn) {
    const message = `The stack ${stack.name} has no role and output named Role1 in its template. Repair or delete the stack.`;
    return refused("update", "stack-without-role", message);
  }

  const role = snapshot.get(roleFact, name);
  const declared = contentOf(current.grants, current.trust, cluster, stack.name);
  const live: RoleContent = role ? liveContent(role, snapshot) : bare({ trust: current.trust });
  const migrated = isMigrated(spec, stack.roleArn, options, snapshot);
  const limited = LIMITED_MARK in stack.tags;
  const trust = planTrust(
    spec,
    {
      live: live.trust,
      declared: current.trust,
      migrated,
      inherited,
      limited,
      shared: othersTrust(role, sharerOn(cluster, spec)),
    },
    snapshot,
  );
  const { grants, findings } = wantedGrants(spec, current.grants, options, cluster);
  const wanted = contentOf(grants, trust.target, cluster, stack.name);

  const renamed = isRename(spec, name);
  const states = { live, declared: partsOf(declared), wanted, outsideTrust: trust.outside };
  const plan = planContent(
    roleAddress(spec),
    states,
    renamed || (options.prune && isOurs(stack.tags, options)),
  );
  const templateDiffers =
    renamed ||
    trust.declarationOutdated ||
    !sameContent({ ...wanted, trust: [] }, { ...declared, trust: [] });
  const target = templateDiffers ? plan.target : withLiveWhereUnknown(plan.target, live);

  const stated = stackTags(spec.tags);
  const tags = { ...spelledAs(stack.tags, stated), ...claimMark(stack.tags, options) };
  const stackOutdated = templateDiffers || !isEmpty(differingKeys(stack.tags, tags));
  const fields = [
    ...scalarField("roleName", name, renamed ? spec.config.roleName : name),
    ...contentFields(role && live, target, stack.name),
    ...(stackOutdated || !role
      ? mapFields("tags", stack.tags, tags)
      : mapFields("tags", role.tags, spelledAs(role.tags, stated))),
  ];
  const changing = stackOutdated || fields.length > 0 || settling !== undefined;
  findings.push(...plan.findings, ...contentFindings(spec, target, changing, snapshot));
  findings.push(...claimFindings(roleAddress(spec), { ...role?.tags, ...stack.tags }, options));
  if (!changing) return matchingRole(unchanged("matches", findings), spec, role);

  const roleName = renamed ? spec.config.roleName : current.roleName;
  const next = { ...current, grants, trust: trust.target, roleName };
  let writes: Write[];
  if (settling) {
    writes = [settling];
  } else if (!role) {
    writes = remakeRole(stack, name, target);
  } else if (stackOutdated) {
    writes = [
      // Outside policies can keep CloudFormation from deleting the role that it replaces, and it does not say so.
      ...(renamed ? iamWrites(name, live, onlyDeclared(live, declared)) : []),
      nextUpdate(
        stack,
        { current, next, live, migrated: migrated || inherited },
        { ...stack.tags, ...tags },
        cluster,
      ),
    ];
  } else {
    writes = [...iamWrites(name, live, target), ...tagWrites(name, role.tags, stated)];
  }
  const decision = decided(renamed ? "replace" : "update", reasonFor(stack, Boolean(role), stackOutdated), {
    fields,
    writes,
    findings,
    manager: otherManager(stack.tags, options) ?? controllerOf(role?.tags ?? {}),
    effects: updateEffects(spec, name, role && live, target),
    outage: renamed ? renameOutage(name) : undefined,
    // Trust is written whole and has no version, so it is read once more first.
    // A role may be missing because its stack has renamed or deleted it since the stack was read.
    recheck: [
      ...(role ? [] : [stackFact]),
      ...(stackOutdated || !role || !sameStatements(live.trust, target.trust) ? [roleFact] : []),
    ],
  });
  const changes = (): boolean => !samePermissions(wanted, declared);
  const judged = withSharing(decision, spec, { role, changes }, snapshot);
  // While a stack operation is in progress the role may be half changed, so it is not compared.
  if (settling?.op === "AwaitStack") return judged;
  const renameBlock = renamed ? renameObstacle(spec, migrated, snapshot, stack.name) : undefined;
  // Other writes may come before the last update, and none is made if that one cannot be.
  const template = writeTemplate(next, cluster, stack.name);
  const last = updatingWrite(stack, template, tags);
  const lastUpdateBlock = stackOutdated ? unsendable([last], snapshot) : undefined;
  return block(
    judged,
    iamRefusal(live, target, snapshot) ?? needsStack(writes) ?? renameBlock ?? lastUpdateBlock,
  );
}

function reasonFor(stack: LiveStack, roleExists: boolean, stackOutdated: boolean): string {
  if (settlingWrite(stack)) return `its stack is in ${stack.status}`;
  if (!roleExists) return "the role was deleted outside its stack, and is made again under the same name";
  return stackOutdated ? "its stack differs from the file" : "the role has drifted from its stack";
}

/** The same name gives the same ARN, so the stack and everything that names the role are whole again. */
function remakeRole(stack: LiveStack, role: string, target: RoleContent): IamWrite[] {
  const { trust, boundary } = target;
  return [
    { op: "CreateRole", role, trust, boundary, tags: stack.tags },
    ...iamWrites(role, bare(target), target),
  ];
}

interface TemplateChange {
  current: TemplateRole;
  next: TemplateRole;
  live: RoleContent;
  migrated: boolean;
}

/** Up to three updates lead to the wanted template, so that no moment and no rollback loses anything. */
function nextUpdate(
  stack: LiveStack,
  { current, next, live, migrated }: TemplateChange,
  tags: StringMap,
  cluster: LiveCluster,
): StackWrite {
  const carrying = carryTrustIn(stack, current, live.trust, !migrated);
  if (carrying) return carrying;

  // CloudFormation detaches before it attaches, so the new policies go on beside the old ones first.
  const before = contentOf(current.grants, [], cluster, stack.name);
  const after = contentOf(next.grants, [], cluster, stack.name);
  const attaching = without(after.managed, before.managed);
  const granting = attaching.length > 0 || !sameContent({ ...before, inline: after.inline }, before);
  const detaching = without(before.managed, after.managed).length > 0;
  const fits = new Set([...live.managed, ...attaching]).size <= USUAL_MANAGED_LIMIT;
  const overlapping = granting && detaching && fits && next.roleName === current.roleName;
  const managed = overlapping ? [...next.grants.managed, ...current.grants.managed] : next.grants.managed;
  const template = writeTemplate({ ...next, grants: { ...next.grants, managed } }, cluster, stack.name);
  return { ...updatingWrite(stack, template, tags), dropsTrust: missingStatements(live.trust, next.trust) };
}
