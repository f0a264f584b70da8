import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { eksctlAdvice } from "../../src/cli/eksctl-verbs.ts";
import { inspectFleet } from "../../src/engine/inspect-fleet.ts";
import { podIdentityJob } from "../../src/engine/jobs/migrate.ts";
import { exportCluster, type ExportOptions } from "../../src/inspect/export/export.ts";
import { addEntryStack, CLUSTER_ADMIN, mapRole, TO_API } from "../access/support.ts";
import { fleetOf } from "../faults/support/host.ts";
import {
  accessEntry,
  association,
  type Bed,
  clusterConfig,
  type ConfigSpec,
  findingsAt,
  grant,
  irsa,
  roleTemplate,
  S3_READ,
  SQS_FULL,
  startBed,
} from "../support/index.ts";
import { CLUSTER_TAGS, roleOf } from "../workloads/support.ts";
import { apply, carryOut } from "./support.ts";

async function exported(bed: Bed, options: ExportOptions) {
  const { clusters, errors } = await inspectFleet(fleetOf(bed.sandbox, clusterConfig()), (settle, config) =>
    exportCluster(config, options, settle),
  );
  return { errors, file: parse(clusters[0]?.config ?? "") };
}

describe("what a failed eksctl command left", () => {
  test.each([
    ["matches", [], ["DeleteStack"]],
    ["differs", [grant("View")], ["AssociateAccessPolicy", "DeleteStack"]],
  ])(
    "the rolled-back stack of an entry that %s is cleared, and the entry stays",
    async (_state, accessPolicies, writes) => {
      const bed = await startBed();
      const people = bed.scene.addRole("people");
      const { createdAt } = bed.prod.addEntry(people);
      addEntryStack(bed, people);
      expect((await apply(bed, { accessEntries: [] })).writes).toEqual([]);
      expect((await exported(bed, { include: ["*/people"] })).file.accessConfig).toEqual({
        accessEntries: [accessEntry(people)],
      });

      const file = { accessEntries: [accessEntry(people, { accessPolicies })] };
      const cleared = await apply(bed, file, { include: ["access-entry/*"] });
      expect(cleared.writes.filter((name) => name !== "UpdateTerminationProtection")).toEqual(writes);
      expect([bed.sandbox.snapshot().stacks, bed.prod.entry(people)?.createdAt]).toEqual([[], createdAt]);
      expect((await apply(bed, file)).writes).toEqual([]);
    },
  );

  const liveRoles: Record<string, (bed: Bed, file: ConfigSpec) => Promise<unknown>> = {
    "a role with no stack": (bed, file) => apply(bed, file, { roles: "iam" }),
    "a migrated IRSA role": async (bed) => {
      await apply(bed, { serviceAccounts: [irsa("shop/cart")] });
      await carryOut(bed, {}, podIdentityJob({}));
    },
  };

  test.each(Object.entries(liveRoles))(
    "an unused stack does not take a workload from %s",
    async (_holder, start) => {
      const bed = await startBed();
      const file = { associations: [association("shop/cart")] };
      await start(bed, file);
      const { arn } = roleOf(bed, "shop/cart");
      const stack = bed.prod.addEksctlStack("pod-identity", "shop/cart", { policyArns: [S3_READ] });
      const same = await apply(bed, file);
      expect([same.writes, same.found("orphaned-stack")[0]?.message]).toEqual([
        [],
        expect.stringContaining(stack.name),
      ]);

      await apply(bed, { associations: [association("shop/cart", { permissionPolicyARNs: [SQS_FULL] })] });
      expect(roleOf(bed, "shop/cart").arn).toBe(arn);
      expect(roleOf(bed, "shop/cart").attached).toEqual([SQS_FULL]);
    },
  );

  test("of two IRSA roles the annotated one wins, and the other is a warning", async () => {
    const bed = await startBed();
    const file = { serviceAccounts: [irsa("shop/cart")] };
    await apply(bed, file, { roles: "iam" });
    const direct = roleOf(bed, "shop/cart").name;
    const stack = bed.prod.addEksctlStack("irsa", "shop/cart", { policyArns: [S3_READ] });
    const before = await apply(bed, file, { roles: "iam" });
    expect([before.writes, before.found("orphaned-stack").length]).toEqual([[], 1]);
    bed.prod.addServiceAccount("shop/cart", { roleArn: stack.outputs.Role1 });
    const after = await apply(bed, file, { roles: "iam" });
    expect([after.writes, after.found("undeclared")[0]?.message]).toEqual([
      [],
      expect.stringContaining(direct),
    ]);
  });
});

describe("widening", () => {
  const EBS = "aws-ebs-csi-driver";
  const name = `eksctl-prod-addon-${EBS}`;
  const file = { addons: [{ name: EBS, attachPolicyARNs: [S3_READ] }] };
  const trustOfAddon = (bed: Bed) => roleOf(bed, "kube-system/ebs-csi-controller-sa").trust;
  const eksctlTemplate = (bed: Bed) => roleTemplate("", bed.prod.irsaTrust(), { policyArns: [S3_READ] });

  test("an add-on role that we limited is limited again after eksctl has rewritten it", async () => {
    const bed = await startBed({ cluster: { oidc: true } });
    bed.prod.addAddon(EBS);
    await apply(bed, file);
    const TemplateBody = JSON.stringify(eksctlTemplate(bed));
    bed.scene.call("cloudformation:UpdateStack", {
      StackName: name,
      TemplateBody,
      Capabilities: ["CAPABILITY_IAM"],
    });
    expect((await apply(bed, file)).changes.map(({ address }) => address)).toEqual([`role/addon/${EBS}`]);
    expect(JSON.parse(trustOfAddon(bed)).Statement).toHaveLength(1);
    expect(trustOfAddon(bed)).toContain(":sub");
  });

  test("one that eksctl made stays, claimed or not, with its warning", async () => {
    const bed = await startBed({ cluster: { oidc: true } });
    const tags = { ...CLUSTER_TAGS, "alpha.eksctl.io/addon-name": EBS };
    bed.prod.addAddon(EBS, {
      roleArn: bed.scene.addStack({ name, template: eksctlTemplate(bed), tags }).outputs.Role1,
    });
    await apply(bed, file, { claim: true });
    const again = await apply(bed, file);
    expect([again.writes, again.found("trusts-every-service-account").length]).toEqual([[], 1]);
    expect(trustOfAddon(bed)).not.toContain(":sub");
  });

  test.each([[[]], [TO_API]])(
    "an entry that is wider than its row is pointed out, and not copied %j",
    async (flags) => {
      const bed = await startBed();
      const [demoted, grouped, same] = ["demoted", "grouped", "same"].map((role) =>
        mapRole(bed, bed.scene.addRole(role), ["view"]),
      ) as [string, string, string];
      bed.prod.addEntry(demoted, { policies: [CLUSTER_ADMIN] });
      bed.prod.addEntry(grouped, { groups: ["view", "admins"] });
      bed.prod.addEntry(same, { groups: ["view"], username: "another" });
      const path = bed.write({
        mappings: [demoted, same].map((arn) => ({ arn, username: "someone", groups: ["view"] })),
      });
      const run = await bed.command("migrate access-entries", path, "--approve", "--write-config", ...flags);
      expect(findingsAt(run, "entry-wider-than-row"), run.output).toEqual(
        [demoted, grouped].map((arn) => `access-entry/${arn}`),
      );
      const written = parse(bed.read(path));
      expect(JSON.stringify(written)).not.toMatch(/ClusterAdmin|admins/);
      const asEntry = { principalARN: demoted, kubernetesGroups: ["view"], accessPolicies: [] };
      expect(written.accessConfig.accessEntries).toMatchObject([
        ...(flags.length > 0 ? [asEntry] : []),
        { principalARN: same },
      ]);
      expect(written.iamIdentityMappings).toMatchObject(flags.length > 0 ? [] : [{ arn: demoted }]);
    },
  );
});

describe("taking in a teammate's work", () => {
  test("an export takes a selection, and leaves out the sections that it empties", async () => {
    const bed = await startBed();
    const accessEntries = [accessEntry(bed.scene.addRole("people"))];
    await apply(bed, {
      serviceAccounts: [irsa("shop/a"), irsa("ci/b")],
      associations: [association("shop/c")],
      accessEntries,
    });
    const one = (await exported(bed, { include: ["ci/b"] })).file;
    expect(Object.keys(one)).toEqual(["apiVersion", "kind", "metadata", "iam"]);
    expect(one.iam).toEqual({ withOIDC: true, serviceAccounts: [irsa("ci/b")] });
    const rest = (await exported(bed, { exclude: ["role/irsa/*", "access-entry/*"] })).file;
    expect([Object.keys(rest.iam), Object.keys(rest.accessConfig)]).toEqual([
      ["withOIDC", "podIdentityAssociations"],
      ["authenticationMode"],
    ]);
    expect((await exported(bed, { include: ["shop/typo"] })).errors).toMatchObject([
      { code: "nothing-selected" },
    ]);
  });

  test("EMR's row and RBAC are exported as serviceName and namespace, whoever made them", async () => {
    const bed = await startBed();
    const mappings = ["batch", "spark"].map((namespace) => ({ serviceName: "emr-containers", namespace }));
    for (const { namespace } of mappings) bed.prod.addServiceAccount(`${namespace}/default`);
    await apply(bed, { mappings });
    const unmark = (resource: "configmaps" | "roles" | "rolebindings", key: string): void => {
      const live = bed.prod.object(resource, key)!;
      bed.prod.putObject(resource, { ...live, metadata: { ...live.metadata, labels: {}, annotations: {} } });
    };
    unmark("configmaps", "kube-system/aws-auth");
    for (const { namespace } of mappings)
      for (const resource of ["roles", "rolebindings"] as const)
        unmark(resource, `${namespace}/emr-containers`);
    expect((await exported(bed, {})).file.iamIdentityMappings).toEqual(mappings);
  });

  test.each([
    [
      "create iamserviceaccount --name a -f my.yaml",
      /Add the entry to iam\.serviceAccounts.*`idrecon apply -f my\.yaml --approve`/,
    ],
    ["update podidentityassociation", /Edit the entry in iam\.podIdentityAssociations/],
    ["delete accessentry --principal-arn x", /out of accessConfig\.accessEntries.*--prune/],
    ["get accessentries --cluster prod", /`idrecon export --cluster prod --include 'access-entry\/\*'`/],
    ["get iamidentitymapping", /iamIdentityMappings/],
    ["create addon", /under addons/],
    ["utils associate-iam-oidc-provider", /iam\.withOIDC: true/],
    ["create nodegroup", /Use eksctl/],
  ])("eksctl's %s is answered with the section and the command", (command, answer) => {
    expect(eksctlAdvice(command.split(" "))).toMatch(answer);
  });

  test("eksctl's delete with a file is refused, and not taken for idrecon's", async () => {
    const bed = await startBed();
    const run = await bed.command(
      "delete iamserviceaccount",
      { serviceAccounts: [irsa("shop/a")] },
      "--approve",
    );
    expect([run.code, bed.sandbox.calls]).toEqual([1, []]);
    expect(run.output).toContain("iam.serviceAccounts");
    expect(eksctlAdvice(["utils", "migrate-to-pod-identity"])).toBeUndefined();
  });
});
