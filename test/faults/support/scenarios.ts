import { expect } from "vitest";
import {
  accessEntry,
  association,
  type Bed,
  grant,
  irsa,
  roleArn,
  S3_READ,
  type Sandbox,
  type Snapshot,
  SQS_FULL,
  type State,
  startBed,
  startSandbox,
  userArn,
} from "../../support/index.ts";
import { endStateOf } from "./end-state.ts";
import { type Command, runEngine } from "./host.ts";
import { EMPTY_SECTIONS, EVERY_KIND, EVERY_KIND_EDITED, furnish, SNS_FULL } from "./files.ts";

/** A command, and the state in which it starts. */
export interface Scenario {
  title: string;
  /** Commands that run to their end first, after `furnish`. */
  after?: Command[];
  prepare?: (sandbox: Sandbox) => void;
  command: Command;
  /** Whose access a forced replacement interrupts. */
  outage?: string[];
  /** A rule that the whole run passes, and so must each rerun. */
  deny?: string;
}

const CREATE: Command = { name: "apply", file: EVERY_KIND };
const CREATE_DIRECT: Command = { ...CREATE, roles: "iam" };
const EDIT: Command = { name: "apply", file: EVERY_KIND_EDITED, prune: true };
const PRUNE: Command = { name: "apply", file: EMPTY_SECTIONS, prune: true };
const DELETE: Command = { name: "delete", file: EVERY_KIND };

function naming(roleName: string, entryType: string, roles: Command["roles"]): Command {
  const file = {
    mode: "API_AND_CONFIG_MAP",
    serviceAccounts: [irsa("apps/reader", { roleName: `${roleName}-reader` })],
    associations: [association("apps/worker", { roleName: `${roleName}-worker` })],
    accessEntries: [accessEntry(roleArn("auditors"), { type: entryType })],
  };
  return { name: "apply", file, roles, force: ["replace:*"] };
}

function replacing(roles: Command["roles"]): Omit<Scenario, "title"> {
  return {
    after: [naming("old", "STANDARD", roles)],
    command: naming("new", "EC2_LINUX", roles),
    outage: ["apps/reader", "apps/worker", roleArn("auditors")],
  };
}

function drift({ scene }: Sandbox): void {
  const cluster = scene.cluster("prod");
  scene.removeRole("chart");
  scene.forceStackStatus("eksctl-prod-podidentityrole-apps-worker", "UPDATE_ROLLBACK_FAILED");
  const reader = scene.stack("eksctl-prod-addon-iamserviceaccount-apps-reader")?.outputs.Role1 ?? "";
  scene.call("iam:DetachRolePolicy", { RoleName: scene.role(reader)?.name, PolicyArn: SQS_FULL });
  scene.call("iam:AttachRolePolicy", { RoleName: scene.role(reader)?.name, PolicyArn: SNS_FULL });
  cluster.removeObject("serviceaccounts", "apps/reader");
  cluster.removeAssociation("jobs/batch");
  cluster.removeEntry(roleArn("developers"));
}

function addOthersIrsa({ scene }: Sandbox): void {
  const cluster = scene.cluster("prod");
  const byHand = scene.addRole("by-hand", { trust: [cluster.irsaTrust("apps/own")], policyArns: [S3_READ] });
  cluster.addServiceAccount("apps/own", { roleArn: byHand });
  const { outputs } = cluster.addEksctlStack("irsa", "apps/legacy", { policyArns: [SQS_FULL] });
  const labels = { "app.kubernetes.io/managed-by": "eksctl" };
  cluster.addServiceAccount("apps/legacy", { roleArn: outputs.Role1, labels });
}

/** The caller gets in by a row, so its own entry shuts it out until the policy is attached. */
function addRows({ scene }: Sandbox): void {
  const cluster = scene.cluster("prod");
  cluster.addFargateProfile("batch");
  cluster.state.creatorArn = undefined;
  const admins = [scene.callerArn, roleArn("operators")];
  cluster.setAwsAuth({
    mapRoles: [
      ...cluster.awsAuth().mapRoles,
      ...admins.map((rolearn) => ({ rolearn, username: "admin", groups: ["system:masters"] })),
      { rolearn: roleArn("developers"), username: "dev:{{SessionName}}", groups: ["dev"] },
    ],
    mapUsers: [{ userarn: userArn("ci"), username: "ci", groups: ["deployers"] }],
  });
}

const CALLERS_ENTRY: Command = {
  name: "apply",
  file: {
    mode: "API",
    serviceAccounts: [irsa("apps/reader")],
    accessEntries: [
      accessEntry(roleArn("deployer"), { accessPolicies: [grant("ClusterAdmin")] }),
      accessEntry(roleArn("operators"), { accessPolicies: [grant("ClusterAdmin")] }),
      accessEntry(roleArn("developers"), {
        kubernetesUsername: "dev:{{SessionName}}",
        kubernetesGroups: ["dev"],
      }),
      accessEntry(userArn("ci"), { kubernetesUsername: "ci", kubernetesGroups: ["deployers"] }),
    ],
  },
};

export const SCENARIOS: Scenario[] = [
  { title: "a first apply", command: CREATE },
  { title: "a first apply with --roles iam", command: CREATE_DIRECT },
  { title: "an update of every kind", after: [CREATE], command: EDIT },
  { title: "an update with --roles iam", after: [CREATE_DIRECT], command: { ...EDIT, roles: "iam" } },
  { title: "a repair of drift", after: [CREATE], prepare: drift, command: { ...CREATE, prune: true } },
  { title: "a forced replacement", ...replacing("stack") },
  { title: "a forced replacement with --roles iam", ...replacing("iam") },
  { title: "a prune", after: [CREATE], command: PRUNE },
  { title: "a prune of roles with no stack", after: [CREATE_DIRECT], command: PRUNE },
  { title: "a delete", after: [CREATE], command: DELETE },
  { title: "a delete of roles with no stack", after: [CREATE_DIRECT], command: DELETE },
  {
    title: "the migration to pod identity",
    after: [CREATE],
    prepare: addOthersIrsa,
    command: { name: "migrate pod-identity" },
    deny: "true",
  },
  {
    title: "the migration to access entries",
    prepare: addRows,
    command: { name: "migrate access-entries" },
    deny: "true",
  },
  {
    title: "an apply that moves the caller to an entry",
    prepare: addRows,
    command: CALLERS_ENTRY,
    // The caller's own row is out of its sight until its entry is finished, so that gain cannot be excused.
    deny: "'cluster-admin' in grant.risks && !grant.subject.endsWith('/deployer')",
  },
];

export function scenario(title: string): Scenario {
  const found = SCENARIOS.find((other) => other.title === title);
  if (!found) throw new Error(`There is no scenario "${title}".`);
  return found;
}

/** Lends `work` a sandbox that starts as a copy of `state`. */
export async function inSandbox<T>(
  state: State | undefined,
  work: (sandbox: Sandbox) => Promise<T>,
): Promise<T> {
  const sandbox = await startSandbox({
    state: structuredClone(state),
    settings: { stackMs: 0, updateMs: 0 },
  });
  try {
    const result = await work(sandbox);
    expect(sandbox.crashes).toEqual([]);
    return result;
  } finally {
    await sandbox.close();
  }
}

export function bedFor(state: State): Promise<Bed> {
  return startBed({ state: structuredClone(state) });
}

export function startOf({ after = [], prepare }: Scenario): Promise<State> {
  return inSandbox(undefined, async (sandbox) => {
    furnish(sandbox.scene);
    for (const command of after) expect((await runEngine(sandbox, command)).problems).toEqual([]);
    prepare?.(sandbox);
    return sandbox.scene.state;
  });
}

/** Where an undisturbed run ends, and how many writes it makes. */
export function endOf(start: State, command: Command): Promise<{ snapshot: Snapshot; writes: number }> {
  return inSandbox(start, async (sandbox) => {
    const { problems, writes } = await runEngine(sandbox, command);
    expect(problems).toEqual([]);
    expect(writes).not.toEqual([]);
    return { snapshot: endStateOf(sandbox), writes: writes.length };
  });
}
