import { randomUUID } from "node:crypto";
import { paginateListPodIdentityAssociations } from "@aws-sdk/client-eks";
import { describe, expect, it } from "vitest";
import { sdkClients } from "../support/clients.ts";
import {
  type BedOptions,
  LEGACY_ADDON_VERSION,
  podTrust,
  ROLE_ANNOTATION,
  roleArn,
  startBed,
} from "../support/index.ts";

const clusterName = "prod";
const VIEW = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy";

async function setUp(options?: BedOptions) {
  const bed = await startBed(options);
  const role = bed.scene.addRole("app", { trust: [podTrust()] });
  const wanted = { clusterName, namespace: "shop", serviceAccount: "cart", roleArn: role };
  return { bed, role, wanted, ...sdkClients(bed.sandbox) };
}

describe("associations", () => {
  it("refuses a taken key, in words that depend on the role", async () => {
    const { bed, eks, wanted } = await setUp();
    const { association } = await eks.createPodIdentityAssociation(wanted);
    await expect(eks.createPodIdentityAssociation(wanted)).rejects.toMatchObject({
      name: "ResourceInUseException",
      message: `Association already exists: ${association?.associationId}`,
    });
    const other = bed.scene.addRole("other", { trust: [podTrust()] });
    await expect(eks.createPodIdentityAssociation({ ...wanted, roleArn: other })).rejects.toThrow(
      "different IAM role",
    );
  });

  it.each([
    [{ roleArn: roleArn("missing") }, "does not exist"],
    [{ roleArn: roleArn("deployer") }, "Trust policy of the role provided is invalid"],
    [{ roleArn: "arn:aws:iam::999999999999:role/app" }, "Cross-account pass role"],
    [{ policy: "{}" }, "disableSessionTags must be set to true"],
    [{ namespace: "shop-*" }, "invalid characters"],
    [{ clusterName: "nowhere" }, "No cluster found for name: nowhere."],
  ])("refuses %o", async (fields, message) => {
    const { eks, wanted } = await setUp();
    await expect(eks.createPodIdentityAssociation({ ...wanted, ...fields })).rejects.toThrow(message);
  });

  it.each([true, false])(
    "answers a token replayed after a delete (returns the dead object: %s)",
    async (replayReturnsDeleted) => {
      const { bed, eks, wanted } = await setUp({ settings: { replayReturnsDeleted } });
      const request = { ...wanted, clientRequestToken: randomUUID() };
      const first = await eks.createPodIdentityAssociation(request);
      expect((await eks.createPodIdentityAssociation(request)).association).toEqual(first.association);
      bed.prod.removeAssociation("shop/cart");
      await eks.createPodIdentityAssociation(request);
      expect(bed.prod.association("shop/cart") === undefined).toBe(replayReturnsDeleted);
    },
  );

  it.each([
    [true, undefined],
    [false, "{}"],
  ])("treats an empty policy as the setting says (clears: %s)", async (emptyPolicyClears, left) => {
    const { bed, eks, role } = await setUp({ settings: { emptyPolicyClears } });
    const { id } = bed.prod.addAssociation("shop/cart", {
      roleArn: role,
      policy: "{}",
      disableSessionTags: true,
      targetRoleArn: role,
    });
    const { association } = await eks.updatePodIdentityAssociation({
      clusterName,
      associationId: id,
      policy: "",
      targetRoleArn: "",
    });
    expect([association?.policy, association?.targetRoleArn, association?.disableSessionTags]).toEqual([
      left,
      undefined,
      true,
    ]);
  });

  it("pages", async () => {
    const { bed, eks, role } = await setUp({ settings: { pageSize: 2 } });
    for (const name of "abcde") bed.prod.addAssociation(`shop/${name}`, { roleArn: role });
    const pages = [];
    for await (const page of paginateListPodIdentityAssociations({ client: eks }, { clusterName })) {
      pages.push(page.associations?.map(({ serviceAccount }) => serviceAccount).join(""));
    }
    expect(pages).toEqual(["ab", "cd", "e"]);
  });

  it("can hide a new association from reads while it already refuses a duplicate", async () => {
    const { bed, eks, wanted } = await setUp({ settings: { eksReadLagMs: 60_000 } });
    await eks.createPodIdentityAssociation(wanted);
    expect((await eks.listPodIdentityAssociations({ clusterName })).associations).toEqual([]);
    await expect(eks.createPodIdentityAssociation(wanted)).rejects.toThrow("already exists");
    bed.scene.settle();
    expect((await eks.listPodIdentityAssociations({ clusterName })).associations).toHaveLength(1);
  });

  it("can be slow to see a role that IAM has just made", async () => {
    const { bed, eks, iam, wanted } = await setUp({ settings: { iamPropagationMs: 60_000 } });
    await iam.createRole({
      RoleName: "new",
      AssumeRolePolicyDocument: JSON.stringify({ Statement: podTrust() }),
    });
    const create = () => eks.createPodIdentityAssociation({ ...wanted, roleArn: roleArn("new") });
    await expect(create()).rejects.toThrow("does not exist");
    bed.scene.settle();
    expect((await create()).association?.roleArn).toBe(roleArn("new"));
  });

  it("merges and removes tags", async () => {
    const { bed, eks, role } = await setUp();
    const resourceArn = bed.prod.addAssociation("shop/cart", { roleArn: role, tags: { a: "1", b: "2" } }).arn;
    await eks.tagResource({ resourceArn, tags: { c: "3" } });
    await eks.untagResource({ resourceArn, tagKeys: ["a", "b"] });
    expect(bed.prod.association("shop/cart")?.tags).toEqual({ c: "3" });
  });
});

describe("access entries", () => {
  it("fills in a node entry and refuses to update it", async () => {
    const { eks, role: principalArn } = await setUp();
    const { accessEntry } = await eks.createAccessEntry({ clusterName, principalArn, type: "EC2_LINUX" });
    expect(accessEntry).toMatchObject({
      username: "system:node:{{EC2PrivateDNSName}}",
      kubernetesGroups: ["system:nodes"],
    });
    await expect(eks.updateAccessEntry({ clusterName, principalArn })).rejects.toThrow('type of "STANDARD"');
  });

  it("wants a role's path, and resets what an update omits", async () => {
    const { bed, eks } = await setUp();
    const principalArn = bed.scene.addRole("Ops", { path: "/teams/" });
    await expect(eks.createAccessEntry({ clusterName, principalArn: roleArn("Ops") })).rejects.toThrow(
      "invalid principal",
    );
    await eks.createAccessEntry({ clusterName, principalArn, username: "ops", kubernetesGroups: ["a"] });
    const { accessEntry } = await eks.updateAccessEntry({
      clusterName,
      principalArn,
      kubernetesGroups: ["b"],
    });
    expect(accessEntry?.username).toBe("arn:aws:sts::111122223333:assumed-role/Ops/{{SessionName}}");
    await eks.tagResource({ resourceArn: accessEntry?.accessEntryArn, tags: { team: "ops" } });
    expect(bed.prod.entry(principalArn)?.tags).toEqual({ team: "ops" });
  });

  it("replaces the scope when a policy is associated again", async () => {
    const { bed, eks, role: principalArn } = await setUp();
    bed.prod.addEntry(principalArn, { policies: [{ name: "AmazonEKSViewPolicy", namespaces: ["shop"] }] });
    await eks.associateAccessPolicy({
      clusterName,
      principalArn,
      policyArn: VIEW,
      accessScope: { type: "cluster" },
    });
    const { associatedAccessPolicies } = await eks.listAssociatedAccessPolicies({
      clusterName,
      principalArn,
    });
    expect(associatedAccessPolicies).toMatchObject([
      { policyArn: VIEW, accessScope: { type: "cluster", namespaces: [] } },
    ]);
    await eks.disassociateAccessPolicy({ clusterName, principalArn, policyArn: VIEW });
    expect(bed.prod.entry(principalArn)?.policies).toEqual([]);
  });
});

describe("authentication mode", () => {
  it.each([true, false])(
    "moves one step at a time (makes node entries: %s)",
    async (modeSwitchCreatesEntries) => {
      const settings = { updateMs: 60_000, modeSwitchCreatesEntries };
      const { bed, eks } = await setUp({ cluster: { mode: "CONFIG_MAP" }, settings });
      const fargate = bed.prod.addFargateProfile("batch");
      const to = (authenticationMode: "API" | "API_AND_CONFIG_MAP") =>
        eks.updateClusterConfig({ name: clusterName, accessConfig: { authenticationMode } });
      await expect(eks.listAccessEntries({ clusterName })).rejects.toMatchObject({
        name: "InvalidRequestException",
      });
      await expect(to("API")).rejects.toThrow("from CONFIG_MAP to API");
      const { update } = await to("API_AND_CONFIG_MAP");
      await expect(to("API")).rejects.toMatchObject({ name: "ResourceInUseException" });
      bed.scene.settle();
      expect((await eks.describeUpdate({ name: clusterName, updateId: update?.id })).update?.status).toBe(
        "Successful",
      );
      const { accessEntries = [] } = await eks.listAccessEntries({ clusterName });
      expect(accessEntries).toContain(bed.scene.callerArn);
      expect(accessEntries.includes(fargate)).toBe(modeSwitchCreatesEntries);
    },
  );
});

describe("add-ons", () => {
  const addonName = "vpc-cni";

  it("drops an omitted role with its annotation, and owns its associations", async () => {
    const { bed, eks, role } = await setUp();
    const addon = bed.prod.addAddon(addonName, { roleArn: role, configurationValues: "{}" });
    const annotation = () =>
      bed.prod.serviceAccount("kube-system/aws-node")?.metadata.annotations?.[ROLE_ANNOTATION];
    expect(annotation()).toBe(role);
    await eks.updateAddon({
      clusterName,
      addonName,
      podIdentityAssociations: [{ serviceAccount: "aws-node", roleArn: role }],
    });
    const live = (await eks.describeAddon({ clusterName, addonName })).addon;
    expect([live?.serviceAccountRoleArn, annotation(), live?.configurationValues]).toEqual([
      undefined,
      undefined,
      "{}",
    ]);
    expect(bed.prod.association("kube-system/aws-node")).toMatchObject({
      ownerArn: addon.arn,
      arn: live?.podIdentityAssociations?.[0],
    });
  });

  it("fails an update that would adopt a standalone association", async () => {
    const { bed, eks, role } = await setUp();
    bed.prod.addAddon(addonName);
    bed.prod.addAssociation("kube-system/aws-node", { roleArn: role });
    const podIdentityAssociations = [{ serviceAccount: "aws-node", roleArn: role }];
    const { update } = await eks.updateAddon({ clusterName, addonName, podIdentityAssociations });
    expect(
      (await eks.describeUpdate({ name: clusterName, addonName, updateId: update?.id })).update?.status,
    ).toBe("Failed");
  });

  it("knows which versions support pod identity", async () => {
    const { eks } = await setUp();
    const { addons } = await eks.describeAddonVersions({ addonName });
    const accounts = async (addonVersion?: string) =>
      (await eks.describeAddonConfiguration({ addonName, addonVersion })).podIdentityConfiguration;
    expect(await accounts(addons?.[0]?.addonVersions?.[0]?.addonVersion)).toMatchObject([
      { serviceAccount: "aws-node" },
    ]);
    expect(await accounts(LEGACY_ADDON_VERSION)).toEqual([]);
  });
});
