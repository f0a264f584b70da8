import { splitWorkloadKey, type WorkloadKey } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import { shellCommand } from "../../model/shell.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import {
  annotationBinding,
  associationBinding,
  type Binding as AnyBinding,
} from "../../access/workload/binding.ts";
import { liveWorld } from "../../access/world.ts";
import { unannotatedAccounts } from "../../kinds/addon/annotations.ts";
import { liveAddons } from "../../kinds/addon/live.ts";
import { associationFact } from "../../kinds/association/live.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import { eksctlStackName, identityOfStack, isLegalStackName } from "../../kinds/role/names.ts";
import { annotatedRole, ROLE_ANNOTATION, serviceAccountFact } from "../../kinds/service-account/live.ts";
import { stackFact } from "../../kinds/stack/live.ts";
import { interruptedMigrations } from "../../migrate/interrupted.ts";
import { broken, type Check, note, ok } from "../link.ts";
import { managedBy, managerOfAccount, managerOfAssociation } from "../managers.ts";

/** In the live world, every role has an ARN. */
export type Binding = AnyBinding & { roleArn: string };

/** The bindings that can be read, the winner first. The checks below report one that cannot. */
export function bindingsOf(key: WorkloadKey, snapshot: Snapshot): Binding[] {
  snapshot.expect(serviceAccountFact, key);
  return [associationBinding, annotationBinding].flatMap((read) => {
    const binding = attemptOr(() => read(key, liveWorld(snapshot)), undefined);
    return typeof binding?.role === "string" ? { ...binding, roleArn: binding.role } : [];
  });
}

export function checkServiceAccount(key: WorkloadKey, snapshot: Snapshot): Check {
  const account = snapshot.get(serviceAccountFact, key);
  if (account) return ok(`${key} exists${managedBy(managerOfAccount(account))}.`);
  const { namespace, name } = splitWorkloadKey(key);
  return broken(
    "missing-service-account",
    `There is no ServiceAccount ${key}, so no pod can run as it.`,
    `Check the name, or create it with ${shellCommand("kubectl", "-n", namespace, "create", "serviceaccount", name)}.`,
  );
}

export function checkBinding(key: WorkloadKey, snapshot: Snapshot): Check[] {
  const association = snapshot.get(associationFact, key);
  if (!association) return [checkAnnotation(key, snapshot)];
  const manager = managedBy(managerOfAssociation(association));
  const checks = [ok(`Pod identity, by the association ${association.id}${manager}.`)];
  // If the ServiceAccount cannot be read, its own link says so; the association wins either way.
  const annotated = attemptOr(() => annotatedRole(snapshot.get(serviceAccountFact, key)), undefined);
  if (annotated === undefined) return checks;
  const names = samePrincipal(annotated, association.roleArn) ? "the same role" : annotated;
  return [
    ...checks,
    note(
      "annotation-overridden",
      `The annotation ${ROLE_ANNOTATION} names ${names}. The association wins, so new pods ignore it.`,
      "Remove the annotation once every pod has restarted.",
    ),
  ];
}

function checkAnnotation(key: WorkloadKey, snapshot: Snapshot): Check {
  const account = snapshot.get(serviceAccountFact, key);
  if (annotatedRole(account)) return ok(`IRSA, by the annotation ${ROLE_ANNOTATION}. It has no association.`);
  const misspelt = Object.keys(account?.annotations ?? {}).find(
    (name) => name !== ROLE_ANNOTATION && /role[-_]?arn$/i.test(name),
  );
  const misplaced = account && ROLE_ANNOTATION in account.labels;
  const cluster = snapshot.get(clusterFact);
  let fix = `Declare it under iam.podIdentityAssociations or iam.serviceAccounts, and apply.${stackHint(key, snapshot)}`;
  const addon = attemptOr(
    () => liveAddons(snapshot).find((item) => unannotatedAccounts(item, snapshot).includes(key)),
    undefined,
  );
  if (addon)
    fix = `The add-on ${addon.name} has the role ${addon.irsaRoleArn} for it. Declare that role under addons and apply, which has EKS annotate it again.`;
  const interrupted = attemptOr(() => interruptedMigrations(new Map(), snapshot), []).find(
    (user) => user.key === key,
  );
  if (interrupted)
    fix = `A migration to pod identity stopped before it made the association with ${interrupted.roleArn}. Finish it with ${shellCommand("idrecon", "migrate", "pod-identity", "--cluster", cluster.name, "--region", cluster.region, "--include", key)}.`;
  if (misspelt)
    fix = `It has the annotation ${misspelt}, which EKS does not read. Rename it to ${ROLE_ANNOTATION}.`;
  if (misplaced) fix = `${ROLE_ANNOTATION} is among its labels. Make it an annotation.`;
  return broken(
    "no-binding",
    `${key} has no association and no annotation ${ROLE_ANNOTATION}, so its pods get their node's role, or none.`,
    fix,
  );
}

/** eksctl skips an entry whose stack exists, which is how a ServiceAccount comes to stay without its role. */
function stackHint(key: WorkloadKey, snapshot: Snapshot): string {
  const cluster = snapshot.get(clusterFact).name;
  const names = (["irsa", "pod-identity"] as const).map((purpose) =>
    eksctlStackName(cluster, { purpose, key }),
  );
  const stack = mapTogether(names.filter(isLegalStackName), (name) =>
    attemptOr(() => snapshot.get(stackFact, name), undefined),
  ).find((found) => found && (identityOfStack(found)?.key ?? key) === key);
  if (!stack) return "";
  const state = stack.roleArn
    ? `has the role ${stack.roleArn} ready for it`
    : `is in ${stack.status}, and made no role`;
  return ` The stack ${stack.name} ${state}.`;
}
