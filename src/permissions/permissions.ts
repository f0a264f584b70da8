import type { ClusterConfig } from "../model/config.ts";
import { ClusterArns } from "./arns.ts";
import { type CommandName, type Footprint, footprintOf, NOTHING, type RunOptions } from "./footprint.ts";
import { readStatements } from "./iam-reads.ts";
import {
  applyWrites,
  deleteWrites,
  entriesMigrationWrites,
  podIdentityMigrationWrites,
} from "./iam-writes.ts";
import { notesOn } from "./notes.ts";
import * as rbac from "./rbac.ts";
import { READ_OWN_ROLE, type Run, type Writes } from "./role-writes.ts";
import { allow, policyOf, type Statement, when } from "./statement.ts";
import type { ByCommand, ClusterPermissions, Permissions } from "./types.ts";

interface Needs {
  footprint: Footprint;
  /** Beyond those of the footprint. */
  reads?: Statement[];
  writes?: Writes;
  rules?: rbac.Rule[];
}

const WORKLOADS = { provider: true, roles: true, accounts: true, associations: true, addons: true };
const ACCESS = { entries: true, rows: true, mode: true, nodes: true };

function needsOf(command: CommandName, run: Run): Needs {
  const { config, prune } = run;
  const footprint = footprintOf(config, prune);
  switch (command) {
    case "plan":
      return { footprint };
    case "apply":
      return {
        footprint,
        writes: applyWrites(footprint, run),
        rules: rbac.applyRules(footprint, config, prune),
      };
    case "delete":
      return { footprint, writes: deleteWrites(footprint, run), rules: rbac.deleteRules(footprint, config) };
    case "migrate-pod-identity": {
      const workloads = { ...NOTHING, ...WORKLOADS };
      const writes = podIdentityMigrationWrites(workloads, run);
      return { footprint: workloads, writes, rules: rbac.podIdentityMigrationRules() };
    }
    case "migrate-access-entries":
      return {
        footprint: { ...NOTHING, ...ACCESS },
        writes: entriesMigrationWrites(run),
        rules: rbac.writeAwsAuth(),
      };
    default: {
      // The way to a target role is judged by what the managed policies say.
      const documents = when(command !== "export", "iam:GetPolicyVersion");
      const reads = allow("ReadPolicyDocuments", documents, run.arns.policies);
      const rules = command === "export" ? rbac.readEmrObjects() : [rbac.READ_CLUSTER_ROLE_BINDINGS];
      return { footprint: { ...NOTHING, ...WORKLOADS, ...ACCESS }, reads, rules };
    }
  }
}

/** A stack acts with its caller's rights, unless it is given a role. */
function policiesOf(
  reads: Statement[],
  { caller, stacks }: Writes,
  run: Run,
): Omit<Permissions, "kubernetes"> {
  if (!run.cfnRoleArn || stacks.length === 0) {
    const bySid = new Map([...reads, ...caller, ...stacks].map((statement) => [statement.Sid, statement]));
    return { iam: policyOf([...bySid.values()]) };
  }
  const pass = allow("PassCloudFormationRole", ["iam:PassRole"], [run.cfnRoleArn], {
    "iam:PassedToService": "cloudformation.amazonaws.com",
  });
  const writesTo = (service: string): boolean => stacks.some(({ Action }) => Action[0]?.startsWith(service));
  const entryReads = when(writesTo("eks:"), "eks:DescribeAccessEntry", "eks:ListAssociatedAccessPolicies");
  return {
    iam: policyOf([...reads, ...caller, ...pass]),
    cloudFormationRole: policyOf([
      ...allow("ReadRoles", when(writesTo("iam:"), ...READ_OWN_ROLE), [run.arns.iam("role/*")]),
      ...allow("ReadEntries", entryReads, [run.arns.inCluster("access-entry")]),
      ...stacks,
    ]),
  };
}

function permissionsOf(command: CommandName, options: Run): Permissions {
  const run = { ...options, prune: options.prune && (command === "plan" || command === "apply") };
  const { footprint, reads = [], writes = { caller: [], stacks: [] }, rules = [] } = needsOf(command, run);
  const group = ["idrecon", ...when(run.owner !== "default", run.owner), command].join("-");
  const kubernetes = rbac.rbacObjects(group, [...rbac.readRules(footprint, run.config, run.prune), ...rules]);
  return {
    ...policiesOf([...readStatements(footprint, run.arns), ...reads], writes, run),
    ...(kubernetes.length > 0 && { kubernetesGroup: group }),
    kubernetes,
  };
}

export function clusterPermissions(
  config: ClusterConfig,
  commands: CommandName[],
  options: RunOptions,
): ClusterPermissions {
  const run = { ...options, config, arns: new ClusterArns(config) };
  const byCommand: ByCommand = Object.fromEntries(
    commands.map((command) => [command, permissionsOf(command, run)]),
  );
  return { name: config.name, region: config.region, ...byCommand, notes: notesOn(byCommand, run) };
}
