import { expect, it, onTestFinished } from "vitest";
import { openSandbox } from "../../src/cli/sandbox-session.ts";
import { type ClusterConfig, emptyConfig } from "../../src/model/config.ts";
import { sdkClients } from "../support/clients.ts";
import { startBed, startSandbox } from "../support/index.ts";

const region = "cn-north-1";
const base = emptyConfig("shop", region);
const { at } = base;
const arn = (resource: string) => `arn:aws-cn:iam::444455556666:${resource}`;
const workload = { at, namespace: "shop", name: "cart", tags: {} };
const podRole = { ...workload, role: { arn: arn("role/apps/cart") }, createServiceAccount: false };
const made = { make: { policyArns: [arn("policy/team/reader")], wellKnown: [], roleName: "made" } };

const CONFIG: ClusterConfig = {
  ...base,
  serviceAccounts: [{ ...workload, labels: {}, annotations: {}, roleOnly: false, role: made }],
  associations: [podRole],
  accessEntries: [arn("user/ci"), arn("role/made"), "arn:aws-cn:iam::999999999999:role/far"].map(
    (principalArn) => ({ at, principalArn }),
  ),
  addons: [
    { at, name: "eks-pod-identity-agent", useDefaultAssociations: false },
    { at, name: "custom", useDefaultAssociations: false, associations: [{ ...podRole, name: "controller" }] },
  ],
  managedNodeGroups: ["general"],
};

async function stateAfter(...runs: ClusterConfig[][]) {
  const stateFile = (await startBed()).write("", "state.json");
  for (const configs of runs) await (await openSandbox(configs, stateFile)).close();
  const sandbox = await startSandbox({ stateFile });
  await sandbox.close();
  return sandbox;
}

it("provides what the file refers to, well enough to be used", async () => {
  const session = await openSandbox([CONFIG], undefined);
  onTestFinished(() => session.close());
  const { eks, iam, sts } = sdkClients(session, region);
  const clusterName = "shop";
  const roleArn = arn("role/apps/cart");
  expect((await sts.getCallerIdentity({})).Arn).toBe(
    "arn:aws-cn:sts::444455556666:assumed-role/deployer/sandbox",
  );
  await eks.createPodIdentityAssociation({ clusterName, namespace: "shop", serviceAccount: "cart", roleArn });
  await eks.createAccessEntry({ clusterName, principalArn: arn("user/ci") });
  await eks.updateAddon({
    clusterName,
    addonName: "custom",
    podIdentityAssociations: [{ serviceAccount: "controller", roleArn }],
  });
  expect((await iam.getPolicy({ PolicyArn: arn("policy/team/reader") })).Policy?.PolicyName).toBe("reader");
  expect((await iam.listOpenIDConnectProviders({})).OpenIDConnectProviderList).toHaveLength(1);
  expect((await eks.listNodegroups({ clusterName })).nodegroups).toEqual(["general"]);
});

it("leaves out what idrecon is to make", async () => {
  const { scene } = await stateAfter([{ ...CONFIG, withOidc: true }]);
  const agent = scene.cluster("shop", region).addon("eks-pod-identity-agent");
  expect([scene.role("made"), agent, scene.state.oidcProviders.size]).toEqual([undefined, undefined, 0]);
});

it("adds nothing when it is opened again", async () => {
  const configs = [CONFIG, emptyConfig("messy", region), emptyConfig("messy", "cn-northwest-1")];
  expect((await stateAfter(configs, configs)).snapshot()).toEqual((await stateAfter(configs)).snapshot());
});

it("makes the cluster messy a mess", async () => {
  const sandbox = await stateAfter([emptyConfig("messy", "eu-west-1")]);
  const { scene } = sandbox;
  expect(scene.stacks().map(({ status }) => status)).toEqual([
    "CREATE_COMPLETE",
    "CREATE_COMPLETE",
    "ROLLBACK_COMPLETE",
  ]);
  const ways = [
    "role/developers",
    "role/ci",
    "role/teams/oncall",
    "role/messy-batch-fargate",
    "user/break-glass",
  ]
    .map((resource) => sandbox.access(scene.arn(resource)))
    .map(({ via, admin }) => `${via} ${admin}`);
  expect(ways).toEqual(["entry false", "aws-auth false", "none false", "aws-auth false", "aws-auth true"]);
});

it("reports a foreign state file as an expected failure", async () => {
  const stateFile = (await startBed()).write("kind: ClusterConfig\n");
  await expect(openSandbox([base], stateFile)).rejects.toMatchObject({ code: "sandbox-state" });
});
