import { describe, expect, it } from "vitest";
import { trustingPods } from "../../src/iam/pod-trust.ts";
import { addPodIdentity, auditOf, faultsIn, linksOf } from "../inspect/support.ts";
import { type Bed, findingsAt, podTrust, S3_READ, SQS_FULL, startBed } from "../support/index.ts";
import { addIrsaRole, annotation, converge, expectMigrated, REMOVE } from "./support.ts";

const AGENT = "eks-pod-identity-agent";
const CNI = "kube-system/aws-node";
const PODS_ENV = { AWS_CONTAINER_CREDENTIALS_FULL_URI: "injected" };
const irsaEnv = (role: string) => ({ AWS_ROLE_ARN: role, AWS_WEB_IDENTITY_TOKEN_FILE: "/token" });

type Containers = Record<string, Record<string, string>>;

/** A pod on a node named after its kind of compute. */
function addPod({ prod }: Bed, key: string, node: string, containers: Containers = { main: PODS_ENV }): void {
  const [namespace, serviceAccountName = ""] = key.split("/");
  const labels = { "eks.amazonaws.com/compute-type": node };
  prod.putObject("nodes", { metadata: { name: node, labels } });
  const ownerReferences = [{ kind: "DaemonSet", name: serviceAccountName }];
  prod.putObject("pods", {
    metadata: { namespace, name: `${serviceAccountName}-${node}`, ownerReferences },
    spec: {
      serviceAccountName,
      nodeName: node,
      containers: Object.entries(containers).map(([name, env]) => ({
        name,
        env: Object.entries(env).map(([variable, value]) => ({ name: variable, value })),
      })),
    },
  });
}

async function doubts(bed: Bed, key: string): Promise<(string | undefined)[]> {
  const links = await linksOf(bed, key);
  return links.filter(({ status }) => status === "broken" || status === "warning").map(({ code }) => code);
}

describe("the agent", () => {
  it.each([
    { node: "auto", autoMode: true, agent: false, agentOn: [], serves: true },
    { node: "ec2", autoMode: true, agent: false, agentOn: [], serves: false },
    { node: "ec2", autoMode: false, agent: false, agentOn: ["ec2"], serves: true },
    { node: "ec2", autoMode: false, agent: true, agentOn: ["other"], serves: false },
    { node: "hybrid", autoMode: false, agent: true, agentOn: [], serves: false },
    { node: "hybrid", autoMode: false, agent: true, agentOn: ["hybrid"], serves: true },
  ])("is judged for the pod's node: %j", async ({ node, autoMode, agent, agentOn, serves }) => {
    const bed = await startBed({ cluster: { autoMode, agent } });
    addPodIdentity(bed, "apps/api");
    addPod(bed, "apps/api", node);
    for (const name of agentOn) addPod(bed, `kube-system/${AGENT}`, name);

    expect(await doubts(bed, "apps/api")).toEqual(serves ? [] : ["no-agent-on-node"]);
  });

  it("is installed by a migration for the nodes beside Auto Mode's, which leaves a hybrid node's pod alone", async () => {
    const bed = await startBed({ cluster: { oidc: true, autoMode: true, agent: false } });
    for (const node of ["ec2", "hybrid"])
      addPod(bed, `apps/${node}`, node, { main: irsaEnv(addIrsaRole(bed, node, `apps/${node}`)) });

    const run = await expectMigrated(bed);

    expect(run.actions).toMatchObject({ [`addon/${AGENT}`]: "create", "pod-identity/apps/ec2": "create" });
    expect(findingsAt(run, "migration-skipped")).toEqual(["pod-identity/apps/hybrid"]);
  });

  it("is not installed over one that runs already, which has to serve each pod", async () => {
    const bed = await startBed({ cluster: { oidc: true, agent: false } });
    for (const node of ["plain", "tainted"])
      addPod(bed, `apps/${node}`, node, { main: irsaEnv(addIrsaRole(bed, node, `apps/${node}`)) });
    addPod(bed, `kube-system/${AGENT}`, "plain");

    const run = await expectMigrated(bed);

    expect(run.written).toEqual(["UpdateAssumeRolePolicy", "CreatePodIdentityAssociation"]);
    expect(findingsAt(run, "migration-skipped")).toEqual(["pod-identity/apps/tainted"]);
  });
});

describe("trust that has a limit", () => {
  const cluster = {
    name: "prod",
    account: "111122223333",
    arn: "arn:aws:eks:us-west-2:111122223333:cluster/prod",
  };
  const limited = (Condition: Record<string, Record<string, string>>) => ({ ...podTrust(), Condition });
  const tags = (name: string, namespace: string) => ({
    StringEquals: {
      "aws:RequestTag/eks-cluster-name": name,
      "aws:RequestTag/kubernetes-namespace": namespace,
      "aws:SourceOrgId": "o-1",
    },
  });

  it.each([
    [
      { ArnEquals: { "aws:SourceArn": `${cluster.arn}-eu` } },
      { ArnEquals: { "aws:SourceArn": cluster.arn } },
    ],
    [tags("staging", "web"), tags("prod", "apps")],
  ])("gets one statement with the same limit: %j", (before, after) => {
    expect(trustingPods([limited(before)], cluster, ["apps/a", "apps/b"])).toEqual([
      limited(before),
      limited(after),
    ]);
  });
});

it("looks at each container, and warns where nothing shows that pod identity is used", async () => {
  const bed = await startBed({ cluster: { oidc: true } });
  const role = addIrsaRole(bed, "shared", "apps/cron", "apps/keyed", "apps/mixed", "apps/proven");
  for (const key of ["apps/keyed", "apps/proven"]) bed.prod.addAssociation(key, { roleArn: role });
  addPod(bed, "apps/keyed", "ec2", { main: { ...PODS_ENV, AWS_ACCESS_KEY_ID: "dummy" } });
  addPod(bed, "apps/mixed", "ec2", { backup: irsaEnv(`${role}-backup`), main: irsaEnv(role) });
  addPod(bed, "apps/proven", "ec2");

  const run = await expectMigrated(bed, REMOVE);

  expect(findingsAt(run, "pod-identity-unproven")).toEqual([
    "pod-identity/apps/cron",
    "pod-identity/apps/keyed",
  ]);
  expect(findingsAt(run, "static-keys")).toEqual(["pod-identity/apps/keyed"]);
  expect(findingsAt(run, "migration-skipped")).toEqual(["pod-identity/apps/mixed"]);
  expect(await doubts(bed, "apps/keyed")).toEqual(["static-keys"]);
  expect(await doubts(bed, "apps/mixed")).toEqual(["container-without-role"]);
});

it("has EKS annotate an add-on's ServiceAccount again, and drops the role when the file switches", async () => {
  const bed = await startBed({ cluster: { oidc: true } });
  bed.prod.addAddon("vpc-cni");
  const file = { withOIDC: true, addons: [{ name: "vpc-cni", attachPolicyARNs: [S3_READ] }] };
  await bed.expectApplied(file);
  const role = annotation(bed, CNI);
  bed.prod.addServiceAccount(CNI);

  expect(faultsIn(await auditOf(bed))).toEqual([`error no-binding service-account/${CNI}`]);
  expect((await converge(bed, file)).written).toEqual(["UpdateAddon"]);
  expect(annotation(bed, CNI)).toBe(role);

  const account = {
    namespace: "kube-system",
    serviceAccountName: "aws-node",
    permissionPolicyARNs: [SQS_FULL],
  };
  await converge(bed, { addons: [{ name: "vpc-cni", podIdentityAssociations: [account] }] });
  expect([bed.prod.addon("vpc-cni")?.roleArn, annotation(bed, CNI)]).toEqual([undefined, undefined]);
});
