import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished } from "vitest";
import { exchange } from "../../src/net/exchange.ts";
import { configOf, HEAD } from "../config/support.ts";
import { type Command, runEngine } from "../faults/support/host.ts";
import { auditOf, exportOf } from "../inspect/support.ts";
import {
  accessEntry,
  association,
  type Bed,
  type ConfigSpec,
  grant,
  irsa,
  POD_IDENTITY_AGENT as AGENT,
  podTrust,
  S3_READ,
  startBed,
} from "../support/index.ts";

const APP = "shop/app";

async function run(bed: Bed, file: ConfigSpec, command: Partial<Command> = {}) {
  const outcome = await runEngine(bed.sandbox, { name: "apply", file, ...command });
  expect(outcome.problems).toEqual([]);
  return outcome.writes;
}

describe("regions and clusters of other sorts", () => {
  it("takes a region with no Fargate for one with no profiles, and a missing right for a fault", async () => {
    const bed = await startBed({ settings: { fargate: false }, cluster: { mode: "CONFIG_MAP" } });
    await run(bed, { mode: "API_AND_CONFIG_MAP" });
    expect((await auditOf(bed)).summary.notChecked).toBe(0);
    bed.faults.deny("eks:ListFargateProfiles");
    expect((await auditOf(bed)).summary.notChecked).toBeGreaterThan(0);
  });

  it("works in the partition aws-eusc", async () => {
    const bed = await startBed();
    const Resource = { "Fn::Sub": "arn:${AWS::Partition}:s3:::${AWS::URLSuffix}" };
    const attachPolicy = {
      Version: "2012-10-17",
      Statement: [{ Effect: "Allow", Action: "s3:*", Resource }],
    };
    const file = { region: "eusc-de-east-1", serviceAccounts: [irsa(APP, { attachPolicy })] };
    const applied = await bed.expectApplied(file, "--sandbox", "--roles", "iam");
    expect(applied.output).toContain("arn:aws-eusc:s3:::amazonaws.eu");
    expect((await bed.command("permissions", file)).output).not.toContain("arn:aws:");
  });

  it("signs a local Outposts cluster's token for its id", async () => {
    const bed = await startBed();
    bed.prod.state.outpostClusterId = "0b1c5a3e-local";
    await run(bed, { serviceAccounts: [irsa(APP)] });
    expect(bed.prod.serviceAccount(APP)).toBeDefined();
  });

  it("limits the time to connect, and not the time to answer", async () => {
    const server = createServer((socket) => {
      socket.on("error", () => {});
      socket.once("data", (data) => {
        // A TLS handshake gets no answer at all.
        if (data.toString().startsWith("GET"))
          void sleep(600).then(() => socket.end("HTTP/1.1 200 OK\r\n\r\n"));
      });
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const place = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    await expect(exchange(`http://${place}`, {}, undefined, undefined, 500)).resolves.toMatchObject({
      status: 200,
    });
    await expect(exchange(`https://${place}`, {}, undefined, undefined, 100)).rejects.toThrow(
      "no connection",
    );
  });
});

describe("add-ons", () => {
  it("get a role on a version that the cluster has outgrown", async () => {
    const bed = await startBed();
    const kept = { version: "v1.2.0-eksbuild.1", configurationValues: "{}" };
    bed.prod.addAddon("vpc-cni", kept);
    for (const version of bed.scene.offerAddon("vpc-cni").versions) version.outgrown = true;
    const writes = await run(bed, { addons: [{ name: "vpc-cni", useDefaultPodIdentityAssociations: true }] });
    expect(writes.at(-1)?.params).not.toHaveProperty("configurationValues");
    expect(bed.prod.addon("vpc-cni")).toMatchObject(kept);
  });

  it("get no new role if they need no IAM, and keep one in step that they have", async () => {
    const bed = await startBed({ cluster: { oidc: true } });
    bed.prod.addAddon("coredns");
    const file = { addons: [{ name: "coredns", attachPolicyARNs: [S3_READ] }] };
    expect(await run(bed, file)).toEqual([]);
    expect(
      await run(bed, { addons: [{ name: "coredns", serviceAccountRoleARN: bed.scene.addRole("dns") }] }),
    ).toEqual([]);

    bed.faults.deny("eks:DescribeAddonVersions");
    await run(bed, file);
    bed.faults.clear();
    expect(bed.scene.stacks()).toHaveLength(1);
    await run(bed, file, { name: "delete" });
    expect(bed.scene.stacks()).toEqual([]);
  });

  it.each([
    { subject: undefined, moved: [] },
    { subject: "kube-system/second", moved: ["second"] },
  ])("migrate only the ServiceAccounts known to have had the role: $moved", async ({ subject, moved }) => {
    const bed = await startBed({ cluster: { oidc: true } });
    const names = ["first", "second"];
    bed.scene.offerAddon("partner", { serviceAccounts: names });
    bed.prod.addAddon("partner", {
      roleArn: bed.scene.addRole("partner", { trust: [bed.prod.irsaTrust(subject)] }),
    });
    for (const name of names) bed.prod.removeObject("serviceaccounts", `kube-system/${name}`);
    const { output } = await bed.run(["migrate", "pod-identity", "--cluster", "prod", "--approve"]);
    expect(names.filter((name) => bed.prod.association(`kube-system/${name}`))).toEqual(moved);
    expect(output.includes("first, second")).toBe(subject === undefined);
  });
});

describe("the pod identity agent", () => {
  async function withVersions(): Promise<Bed> {
    const bed = await startBed({ cluster: { agent: false } });
    for (const version of ["v1.3.10-eksbuild.2", "v1.3.10-eksbuild.11", "v1.30.0-eksbuild.1"])
      bed.scene.offerAddon(AGENT, { version });
    return bed;
  }

  it.each([
    [undefined, "v1.3.4-eksbuild.1"],
    ["latest", "v1.30.0-eksbuild.1"],
    ["1.3", "v1.3.10-eksbuild.11"],
    ["v1.3.10-eksbuild.2", "v1.3.10-eksbuild.2"],
  ])("is installed for the version %s as %s", async (version, installed) => {
    const bed = await withVersions();
    await run(bed, { addons: [{ name: AGENT, version }] });
    expect(bed.prod.addon(AGENT)?.version).toBe(installed);
  });

  it.each([
    { version: "1.3.1" },
    { resolveConflicts: "maybe" },
    { tags: { team: "${TEAM}" } },
    { tags: ["a"] },
  ])("is not installed with %j, which does not matter once it is there", async (fields) => {
    const bed = await withVersions();
    const file = { addons: [{ name: AGENT, ...fields }] };
    const { problems, writes } = await runEngine(bed.sandbox, { name: "apply", file });
    expect([problems.length, writes.length]).toEqual([1, 0]);
    bed.prod.addAddon(AGENT);
    expect(await run(bed, file)).toEqual([]);
  });

  it("is installed with its settings", async () => {
    const settings = { tags: { team: "platform" }, namespaceConfig: { namespace: "agents" } };
    const [create] = await run(await withVersions(), {
      addons: [{ name: AGENT, resolveConflicts: "overwrite", ...settings }],
    });
    expect(create?.params).toMatchObject({ ...settings, resolveConflicts: "OVERWRITE" });
  });
});

it("deletes an association and its role by namespace and name alone", async () => {
  const bed = await startBed();
  await run(bed, { associations: [association(APP)] });
  const file = { associations: [association(APP, { permissionPolicyARNs: undefined })] };
  expect((await bed.plan(file)).output).toContain("missing-role");
  expect((await bed.command("permissions", file, "--for", "delete")).code).toBe(0);
  expect((await bed.command("delete", file, "--approve")).code).toBe(0);
  expect([bed.prod.association(APP), bed.scene.stacks()]).toEqual([undefined, []]);
});

it("warns that the cluster or the agent is being deleted, though all matches", async () => {
  const bed = await startBed();
  const file = { associations: [association(APP)] };
  await run(bed, file);
  bed.prod.state.status = "DELETING";
  for (const addon of bed.prod.state.addons.values()) addon.status = "DELETING";
  const plan = await bed.plan(file);
  for (const code of ["cluster-not-active", "missing-agent"])
    expect(plan.finding(code)?.message).toContain("being deleted");
});

describe("access that is not reconciled", () => {
  it.each([
    ["identityProviders: [{name: staff}]", "warning"],
    ["capabilities: [{name: deliver}]", "warning"],
    ["managedNodeGroups: [{name: a}, {name: b, iam: {instanceRoleARN: x}}]", "info"],
    ["karpenter: {version: 1.2.0}", "info"],
    ["iam: {serviceRoleARN: x}", "info"],
    ["capabilities: []\nnodeGroups: [{name: a}]", undefined],
  ])("in a file, as %s, gives %s", (text, severity) => {
    const findings = configOf(`${HEAD}${text}\n`).findings.filter(({ code }) => code === "not-reconciled");
    expect(findings.map((finding) => finding.severity)).toEqual(severity ? [severity] : []);
  });

  const BASELINE = ["AmazonEKSArgoCDClusterPolicy", "AmazonEKSArgoCDPolicy"];
  async function withCapability(): Promise<{ bed: Bed; roleArn: string }> {
    const bed = await startBed();
    const roleArn = bed.scene.addRole("argo");
    bed.prod.state.capabilities = [{ capabilityName: "deliver", type: "ARGOCD", status: "ACTIVE", roleArn }];
    await run(bed, {
      accessEntries: [accessEntry(roleArn, { accessPolicies: BASELINE.map((name) => grant(name)) })],
    });
    Object.assign(bed.prod.entry(roleArn) ?? {}, { tags: {} });
    return { bed, roleArn };
  }
  const policiesOf = (bed: Bed, arn: string): string[] =>
    [...(bed.prod.entry(arn)?.policies.values() ?? [])]
      .map(({ policyArn }) => policyArn.split("/")[1] ?? "")
      .sort();

  it("is shown by audit and export, or said to be unread", async () => {
    const { bed } = await withCapability();
    bed.prod.state.identityProviders = [
      { identityProviderConfigName: "staff", issuerUrl: "https://login.example.com" },
    ];
    bed.prod.addAssociation(APP, { roleArn: bed.scene.addRole("app", { trust: [podTrust()] }) });
    Object.assign(bed.prod.association(APP) ?? {}, { workloadIdentityConfig: { enabled: true } });
    const [audit, exported] = [await auditOf(bed), await exportOf(bed)];
    expect(audit).toMatchObject({
      identityProviders: [{ name: "staff" }],
      capabilities: [{ name: "deliver" }],
    });
    for (const text of [JSON.stringify(audit.findings), exported.config]) {
      for (const word of ["login.example.com", "deliver", "workloadIdentityConfig"])
        expect(text).toContain(word);
    }
    expect(exported.config).not.toContain("ArgoCDPolicy");

    bed.faults.deny("eks:ListCapabilities", "eks:ListIdentityProviderConfigs");
    const { summary, findings } = await auditOf(bed);
    expect(findings.filter(({ code }) => code === "other-access-not-read")).toHaveLength(2);
    expect([summary.notChecked, (await exportOf(bed)).complete]).toEqual([0, true]);
  });

  it("keeps a capability's baseline policies through apply and delete, and nobody else's", async () => {
    const { bed, roleArn } = await withCapability();
    const file = { accessEntries: [accessEntry(roleArn, { accessPolicies: [grant("View")] })] };
    await run(bed, file);
    expect(policiesOf(bed, roleArn)).toEqual([...BASELINE, "AmazonEKSViewPolicy"]);
    await run(bed, file, { name: "delete" });
    expect(policiesOf(bed, roleArn)).toEqual(BASELINE);

    bed.prod.state.capabilities = [];
    bed.faults.deny("eks:ListCapabilities");
    await run(bed, file);
    expect(policiesOf(bed, roleArn)).toHaveLength(3);
    bed.faults.clear();
    await run(bed, file);
    expect(policiesOf(bed, roleArn)).toEqual(["AmazonEKSViewPolicy"]);
  });
});
