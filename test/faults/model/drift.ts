import type { Role } from "../../../src/sandbox/core/state.ts";
import {
  awsPolicy,
  type ClusterScene,
  policyDocument,
  roleArn,
  type Scene,
  serviceTrust,
} from "../../support/index.ts";
import { assumedRole } from "../support/grants.ts";
import { existingRole, pairsOf, roleNameOf, type Wanted, WORKLOADS } from "./world.ts";

/* Changes that somebody makes behind idrecon's back. One whose object does not exist does nothing. */

export interface Target {
  scene: Scene;
  cluster: ClusterScene;
  workload: string;
  principal: string;
  /** Collects the addresses of the objects that others made, which a prune must leave. */
  madeByOthers: Set<string>;
}

export const OUTSIDE_POLICY: string = awsPolicy("CloudWatchReadOnlyAccess");

function onMadeRole(change: (role: Role, scene: Scene) => void): (target: Target) => void {
  return ({ scene, cluster, workload }) => {
    const role = assumedRole(scene, cluster, workload);
    if (role && role.arn !== existingRole(workload)) change(role, scene);
  };
}

function stackStatus(status: string): (target: Target) => void {
  return onMadeRole((role, scene) => {
    const stack = scene.stacks().find(({ outputs }) => outputs.Role1 === role.arn);
    if (stack) scene.forceStackStatus(stack.name, status, { forMs: 30 });
  });
}

function rowsWithout({ cluster, principal }: Target) {
  return cluster.awsAuth().mapRoles.filter(({ rolearn }) => rolearn !== roleArn(principal));
}

export const DRIFT: Record<string, (target: Target) => void> = {
  "detach the policies": onMadeRole((role) => role.attached.splice(0)),
  "delete the inline policies": onMadeRole((role) => role.inline.clear()),
  "attach a policy": onMadeRole((role, scene) =>
    scene.call("iam:AttachRolePolicy", { RoleName: role.name, PolicyArn: OUTSIDE_POLICY }),
  ),
  "overwrite the trust": onMadeRole((role) => {
    role.trust = JSON.stringify(policyDocument({ ...serviceTrust("ec2.amazonaws.com"), Effect: "Deny" }));
  }),
  "delete the role": onMadeRole((role, scene) => scene.removeRole(role.name)),
  "delete the stack": stackStatus("DELETE_COMPLETE"),
  "start to delete the stack": stackStatus("DELETE_IN_PROGRESS"),
  "start to update the stack": stackStatus("UPDATE_IN_PROGRESS"),
  "wedge the stack": stackStatus("UPDATE_ROLLBACK_FAILED"),
  "delete the ServiceAccount"({ cluster, workload }) {
    if (workload !== "shop/chart") cluster.removeObject("serviceaccounts", workload);
  },
  "delete the association": ({ cluster, workload }) => cluster.removeAssociation(workload),
  "repoint the association"({ cluster, workload }) {
    const association = cluster.association(workload);
    if (association) association.roleArn = existingRole(workload);
  },
  "delete the entry": ({ cluster, principal }) => cluster.removeEntry(roleArn(principal)),
  "make or change the entry"({ cluster, principal, madeByOthers }) {
    const arn = roleArn(principal);
    if (!cluster.entry(arn)) madeByOthers.add(`entry ${arn}`);
    Object.assign(cluster.entry(arn) ?? cluster.addEntry(arn), { groups: ["outsiders"], policies: [] });
  },
  "delete the row": (target) => target.cluster.setAwsAuth({ mapRoles: rowsWithout(target) }),
  "make or change the row"(target) {
    const rolearn = roleArn(target.principal);
    const others = rowsWithout(target);
    if (others.length === target.cluster.awsAuth().mapRoles.length) target.madeByOthers.add(`row ${rolearn}`);
    target.cluster.setAwsAuth({
      mapRoles: [{ rolearn, username: "outsider", groups: ["outsiders"] }, ...others],
    });
  },
};

/**
 * Keeps a stated exception out of the histories: a role with no stack, no user, and a name that the file no longer
 * gives. Only a prune or a delete searches for one, and neither undoes half a rename.
 */
export function removeStrays(scene: Scene, { workloads }: Wanted, searching: boolean): void {
  const cluster = scene.cluster("prod");
  const findable = [
    ...pairsOf(workloads).map(([key, workload]) => roleNameOf(key, workload)),
    ...WORKLOADS.map((key) => assumedRole(scene, cluster, key)?.name),
  ];
  for (const { name, tags } of scene.state.roles.values()) {
    const isStray =
      /-(one|two)$/.test(name) && !scene.state.stackOwners.has(name) && !findable.includes(name);
    if (isStray && (!searching || "idrecon/replaces" in tags)) scene.removeRole(name);
  }
}
