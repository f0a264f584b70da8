import { describe, expect, it } from "vitest";
import { parseTarget } from "../../src/inspect/explain.ts";
import type { Link } from "../../src/inspect/link.ts";
import { SSO_PATH } from "../access/support.ts";
import { ACCOUNT, roleArn, startBed, userArn } from "../support/index.ts";
import { addRows, brokenIn, linksOf, recreate } from "./support.ts";

const codes = (links: Link[]): string[] =>
  links.flatMap(({ status, code }) => (code ? `${status} ${code}` : []));
const access = (links: Link[]): Link | undefined => links.find(({ name }) => name === "Access");

describe("a person", () => {
  it("gets the entry's policies and scopes, and a note on the row that it shadows", async () => {
    const bed = await startBed();
    const arn = bed.scene.addRole("dev");
    bed.prod.addEntry(arn, {
      policies: [{ name: "AmazonEKSEditPolicy", namespaces: ["a", "b"] }],
      groups: ["dev"],
    });
    addRows(bed, [arn, "system:masters"]);
    const links = await linksOf(bed, arn);
    expect(codes(links)).toEqual(["note row-shadowed"]);
    expect(access(links)?.message).not.toContain("admin");
    expect(access(links)?.details).toEqual(
      expect.arrayContaining(["AmazonEKSEditPolicy in the namespaces a, b", "the group dev"]),
    );
  });

  it("is found by any spelling of an SSO role", async () => {
    const bed = await startBed();
    const name = "AWSReservedSSO_Admin_0123";
    const arn = bed.scene.addRole(name, { path: SSO_PATH });
    bed.prod.addEntry(arn, { policies: ["AmazonEKSClusterAdminPolicy"] });
    for (const spelling of [
      arn,
      roleArn(name),
      `arn:aws:sts::${ACCOUNT}:assumed-role/${name}/jo@example.com`,
    ]) {
      expect(access(await linksOf(bed, spelling))?.message, spelling).toContain("Cluster admin");
    }
  });

  it("is told of the other role of its permission set, from either side", async () => {
    const bed = await startBed();
    const [old, current] = [
      roleArn("AWSReservedSSO_Admin_0123"),
      bed.scene.addRole("AWSReservedSSO_Admin_4567", { path: SSO_PATH }),
    ];
    addRows(bed, [old, "system:masters"]);
    expect(brokenIn(await linksOf(bed, old))[0]?.fix).toContain(current);
    expect(brokenIn(await linksOf(bed, current))[0]?.fix).toContain(old);
  });

  it("gets only the last of duplicate rows", async () => {
    const bed = await startBed();
    const arn = bed.scene.addRole("ci");
    addRows(bed, [arn, "system:masters"], [arn, "deployers"]);
    const links = await linksOf(bed, arn);
    expect(codes(links)).toEqual(["warning duplicate-rows"]);
    expect(access(links)?.details?.[0]).toBe("the group deployers");
  });

  it("is shut out by a row with a role's path, or without a user's", async () => {
    const bed = await startBed();
    const [role, user] = [bed.scene.addRole("ops", { path: "/teams/" }), bed.scene.addUser("jo", "/staff/")];
    addRows(bed, [role, "ops"]);
    bed.prod.setAwsAuth({ mapUsers: [{ userarn: userArn("jo"), groups: ["ops"] }] });
    for (const [arn, spelling] of [
      [role, roleArn("ops")],
      [user, user],
    ] as const) {
      const links = await linksOf(bed, arn);
      expect(codes(links)).toEqual(["warning row-never-matches", "broken no-access"]);
      expect(links.find(({ name }) => name === "aws-auth")?.fix).toContain(`as ${spelling},`);
    }
  });

  it("is shut out by an entry that is older than its role", async () => {
    const bed = await startBed();
    const arn = bed.scene.addRole("dev");
    bed.prod.addEntry(arn, { policies: ["AmazonEKSViewPolicy"] });
    recreate(bed, arn);
    expect(codes(await linksOf(bed, arn))).toEqual(["broken principal-recreated", "note no-working-access"]);
  });

  it("gets nothing from a row in the mode API", async () => {
    const bed = await startBed({ cluster: { mode: "API" } });
    const arn = bed.scene.addRole("dev");
    addRows(bed, [arn, "system:masters"]);
    expect(codes(await linksOf(bed, arn))).toEqual(["note row-ignored", "broken no-access"]);
  });

  it("signs in with nothing by mapAccounts", async () => {
    const bed = await startBed();
    bed.prod.setAwsAuth({ mapAccounts: [ACCOUNT] });
    expect(codes(await linksOf(bed, bed.scene.addRole("dev")))).toEqual(["warning no-permissions"]);
  });

  it("is known for the creator when it gets in with no row", async () => {
    const bed = await startBed({ cluster: { mode: "CONFIG_MAP" } });
    expect(codes(await linksOf(bed, bed.scene.callerArn))).toEqual(["note cluster-creator"]);
  });

  it("is not said to lack access when its entry cannot be read", async () => {
    const bed = await startBed();
    bed.faults.deny("eks:ListAccessEntries");
    const links = await linksOf(bed, bed.scene.addRole("dev"));
    expect(brokenIn(links)).toEqual([]);
    expect(access(links)?.status).toBe("not-checked");
  });
});

describe("a node role", () => {
  it.each([
    ["API_AND_CONFIG_MAP", "node group", { entry: true, row: false }, "ok"],
    ["API_AND_CONFIG_MAP", "node group", { entry: false, row: true }, "warning"],
    ["API_AND_CONFIG_MAP", "node group", { entry: false, row: false }, "broken"],
    ["API_AND_CONFIG_MAP", "Fargate profile", { entry: true, row: true }, "ok"],
    ["API_AND_CONFIG_MAP", "Fargate profile", { entry: true, row: false }, "broken"],
    ["API_AND_CONFIG_MAP", "Fargate profile", { entry: false, row: true }, "broken"],
    ["API", "Fargate profile", { entry: true }, "ok"],
    ["API", "node group", { entry: false }, "broken"],
    ["CONFIG_MAP", "node group", { row: true }, "ok"],
    ["CONFIG_MAP", "Fargate profile", { row: false }, "broken"],
  ] as const)("in %s, of a %s with %j, is %s", async (mode, kind, spec, status) => {
    const bed = await startBed({ cluster: { mode } });
    const arn =
      kind === "node group" ? bed.prod.addNodeGroup("one", spec) : bed.prod.addFargateProfile("one", spec);
    expect((await linksOf(bed, arn)).at(-1)).toMatchObject({ name: "Nodes", status });
  });

  it("cannot join once a STANDARD entry shadows its row, though no node group has it", async () => {
    const bed = await startBed();
    const rolearn = bed.scene.addRole("karpenter");
    const groups = ["system:bootstrappers", "system:nodes"];
    bed.prod.setAwsAuth({ mapRoles: [{ rolearn, username: "system:node:{{EC2PrivateDNSName}}", groups }] });
    bed.prod.addEntry(rolearn);
    expect(brokenIn(await linksOf(bed, rolearn))).toMatchObject([
      { code: "cannot-join", fix: expect.stringContaining("EC2_LINUX") },
    ]);
  });
});

describe("a target", () => {
  it.each([
    ["system:serviceaccount:shop:web", "shop/web"],
    ["pod-identity/shop/web", "shop/web"],
    ["pod-identity/web", "pod-identity/web"],
    [`access-entry/${roleArn("dev")}`, roleArn("dev")],
  ])("%s is read as %s", (text, name) => {
    expect(parseTarget(text).name).toBe(name);
  });

  it.each(["", "a/b/c", "shop/", "Shop/Web", "arn:aws:s3:::bucket", "arn:aws:iam::12:role/x"])(
    "%s is refused",
    (text) => {
      expect(() => parseTarget(text)).toThrow("<namespace>/<name>");
    },
  );
});
