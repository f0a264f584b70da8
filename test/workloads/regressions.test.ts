import { resolve } from "node:path";
import { describe, expect, it } from "vitest";
import {
  type Bed,
  blocks,
  customerPolicy,
  podTrust,
  roleArn,
  roleTemplate,
  S3_READ,
  serviceTrust,
  startBed,
} from "../support/index.ts";
import { sdkClients } from "../support/clients.ts";
import { annotation, converge, expectMigrated, expectQuiet, PODS, roleOf, trustOf } from "./support.ts";

const fixture = (name: string): string => resolve("fixtures/regressions", `${name}.yaml`);

describe("provider-upjet-aws#1437: what already exists is adopted", () => {
  const file = fixture("association-already-exists");

  async function start(settings = {}): Promise<Bed> {
    const bed = await startBed({ settings });
    bed.scene.addRole("indexer", { trust: [podTrust()] });
    bed.scene.addRole("support");
    return bed;
  }

  it("adopts each kind when another writer gets there between the plan and the create", async () => {
    const bed = await start();
    const { faults, prod } = bed;
    faults.before("CreateOpenIDConnectProvider", () => prod.addOidcProvider());
    faults.before("CreateStack", () =>
      prod.addEksctlStack("irsa", "billing/invoicer", { policyArns: [S3_READ] }),
    );
    faults.before("create namespaces", () => prod.putObject("namespaces", { metadata: { name: "billing" } }));
    faults.before("create serviceaccounts", () => prod.addServiceAccount("billing/invoicer"));
    faults.before("CreatePodIdentityAssociation", () =>
      prod.addAssociation("search/indexer", { roleArn: roleArn("indexer") }),
    );
    faults.before("CreateAccessEntry", () => prod.addEntry(roleArn("support")));

    const run = await converge(bed, file);

    expect(run.changes.map(({ result }) => result)).toEqual(Array(6).fill("adopted"));
    expect(roleOf(bed, "billing/invoicer").attached).toEqual([S3_READ]);
    expect(prod.entry(roleArn("support"))?.groups).toEqual(["support"]);
  });

  it.each([true, false])(
    "doubles nothing when every create loses its reply (replays succeed: %s)",
    async (replays) => {
      const bed = await start({ stackReplaySucceeds: replays, replayIgnoresParameters: replays });
      const seen = new Set<string>();
      const isFirstOfItsKind = ({ isWrite, operation }: { isWrite: boolean; operation: string }): boolean =>
        isWrite && !seen.has(operation) && Boolean(seen.add(operation));
      const losses = bed.faults.dropReply(isFirstOfItsKind, { times: 6 });

      await converge(bed, file);

      expect(losses.hits).toBe(6);
      expect(bed.scene.stacks()).toHaveLength(1);
      expect(bed.prod.state.associations.size).toBe(1);
      expect(bed.prod.serviceAccount("billing/invoicer")?.metadata.annotations?.["idrecon/origin"]).toBe(
        "created",
      );
    },
  );

  it("keeps reading after a 409 while reads are stale, and corrects the role", async () => {
    const bed = await start({ eksReadLagMs: 600_000 });
    const other = bed.scene.addRole("other", { trust: [podTrust()] });
    const elsewhere = { namespace: "search", serviceAccount: "indexer", roleArn: other };
    await sdkClients(bed.sandbox).eks.createPodIdentityAssociation({ clusterName: "prod", ...elsewhere });
    bed.faults.after(
      "ListPodIdentityAssociations",
      () => {
        bed.sandbox.settings.eksReadLagMs = 0;
        bed.scene.settle();
      },
      { nth: 4 },
    );

    const run = await bed.expectApplied(file, "--include", "search/indexer");

    expect(run.callsTo("CreatePodIdentityAssociation")[0]?.status).toBe(409);
    expect(run.change("pod-identity/search/indexer").result).toBe("adopted");
    expect(run.written).not.toContain("DeletePodIdentityAssociation");
    expect(bed.prod.association("search/indexer")?.roleArn).toBe(roleArn("indexer"));
  });
});

describe("eksctl#4981: a stack is no proof of a role", () => {
  const file = fixture("missing-policy-rollback");
  const policy = customerPolicy("ingress-controller");
  const address = "role/irsa/ingress/controller";

  it("names the missing policy, makes no stack, and goes ahead once it exists", async () => {
    const bed = await startBed();
    const refused = await bed.apply(file);
    expect(refused.code).toBe(1);
    expect(refused.change(address).blocked).toEqual({
      code: "missing-policy",
      message: expect.stringContaining(policy),
    });
    expect(bed.scene.stacks()).toEqual([]);

    bed.scene.addPolicy("ingress-controller");
    await bed.expectApplied(file);
    expect(roleOf(bed, "ingress/controller").attached).toEqual([policy]);
  });

  it("clears the protected dead stack that eksctl left, and makes the role", async () => {
    const bed = await startBed({ cluster: { oidc: true } });
    const dead = bed.prod.addEksctlStack("irsa", "ingress/controller", { policyArns: [policy] });
    expect(dead.status).toBe("ROLLBACK_COMPLETE");
    bed.scene.addPolicy("ingress-controller");

    await converge(bed, file);

    expect(roleOf(bed, "ingress/controller").attached).toEqual([policy]);
  });

  it("blocks on a dead stack that has only the name", async () => {
    const bed = await startBed({ cluster: { oidc: true } });
    const name = "eksctl-prod-addon-iamserviceaccount-ingress-controller";
    bed.scene.addStack({
      name,
      template: roleTemplate("Other", serviceTrust("ec2.amazonaws.com"), { policyArns: [policy] }),
    });
    bed.scene.addPolicy("ingress-controller");

    const run = await bed.apply(file);

    expect(run.code).toBe(1);
    expect(blocks(run)[address]).toBe("stack-not-ours");
    expect(run.change(address).blocked?.message).toContain(name);
    expect(run.writes.filter(({ service }) => service === "cloudformation")).toEqual([]);
  });
});

it("community#2144: what EKS fills into a node entry is not drift", async () => {
  const bed = await startBed();
  const nodes = bed.scene.addRole("karpenter-nodes", { trust: [serviceTrust("ec2.amazonaws.com")] });

  const run = await converge(bed, fixture("node-entry-defaults"));

  expect(run.written).toEqual(["CreateAccessEntry"]);
  expect(bed.prod.entry(nodes)?.groups).toContain("system:nodes");
});

it("eksctl#7753: a second migration writes nothing", async () => {
  const bed = await startBed({ cluster: { agent: false } });
  const file = fixture("migration-run-twice");
  await bed.expectApplied(file);

  const first = await expectMigrated(bed, "-f", file);
  const second = await bed.command("utils migrate-to-pod-identity", file, "--approve");

  expect(first.written).toEqual(["CreateAddon", "UpdateStack", "CreatePodIdentityAssociation"]);
  expect([second.code, second.written]).toEqual([0, []]);
  const role = roleOf(bed, "dns/publisher");
  expect(annotation(bed, "dns/publisher")).toBe(role.arn);
  expect(trustOf(role).filter((statement) => JSON.stringify(statement).includes(PODS))).toHaveLength(1);
  await expectQuiet(bed, file);
});
