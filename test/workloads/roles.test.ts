import { describe, expect, it } from "vitest";
import { directRoleName } from "../../src/kinds/role/names.ts";
import {
  allowActions,
  association,
  blocks,
  findingsAt,
  irsa,
  podTrust,
  policyDocument,
  REGION,
  roleArn,
  roleTemplate,
  S3_READ,
  serviceTrust,
  SQS_FULL,
  startBed,
} from "../support/index.ts";
import { CI_TRUST, converge, expectQuiet, FORMS, liveRole, roleOf, setTrust, trustOf } from "./support.ts";

describe.each(FORMS)("a role made with --roles %s", (form) => {
  const making = ["--roles", form];

  it("changes in place, granting before revoking, and keeps its form (eksctl#1497)", async () => {
    const bed = await startBed();
    const boundary = bed.scene.addPolicy("boundary");
    const first = {
      attachPolicyARNs: [S3_READ],
      attachPolicy: allowActions("s3:PutObject"),
      permissionsBoundary: boundary,
    };
    await bed.expectApplied({ serviceAccounts: [irsa("apps/api", first)] }, ...making);
    const { id } = roleOf(bed, "apps/api");
    const policyCounts: number[] = [];
    bed.faults.after("*", () => void policyCounts.push(roleOf(bed, "apps/api").attached.length), {
      times: Infinity,
    });

    await converge(bed, {
      serviceAccounts: [
        irsa("apps/api", { attachPolicyARNs: [SQS_FULL], subjectPattern: "api*", tags: { team: "web" } }),
      ],
    });

    const role = roleOf(bed, "apps/api");
    expect(role).toMatchObject({ id, attached: [SQS_FULL], boundary: undefined, tags: { team: "web" } });
    expect(role.inline.size).toBe(0);
    expect(trustOf(role)).toMatchObject([bed.prod.irsaTrust("apps/api*")]);
    expect(new Set(policyCounts)).toEqual(new Set([1, 2]));
    expect(bed.scene.stacks()).toHaveLength(form === "stack" ? 1 : 0);
  });

  it("has its drift repaired by IAM calls", async () => {
    const bed = await startBed();
    const boundary = bed.scene.addPolicy("boundary");
    const grants = {
      permissionPolicyARNs: [S3_READ],
      permissionPolicy: allowActions("s3:PutObject"),
      permissionsBoundaryARN: boundary,
      tags: { team: "web" },
    };
    const file = { associations: [association("apps/edited", grants), association("apps/deleted", grants)] };
    await bed.expectApplied(file, ...making);
    const before = structuredClone(roleOf(bed, "apps/edited"));
    const deleted = structuredClone(roleOf(bed, "apps/deleted"));
    const RoleName = before.name;
    const [PolicyName] = before.inline.keys();
    bed.scene.call("iam:DetachRolePolicy", { RoleName, PolicyArn: S3_READ });
    bed.scene.call("iam:PutRolePolicy", {
      RoleName,
      PolicyName,
      PolicyDocument: JSON.stringify(allowActions("*")),
    });
    bed.scene.call("iam:DeleteRolePermissionsBoundary", { RoleName });
    bed.scene.call("iam:UntagRole", { RoleName, TagKeys: ["team"] });
    setTrust(bed, before, { ...trustOf(before)[0], Action: "sts:AssumeRole" });
    bed.scene.removeRole(deleted.name);

    const run = await converge(bed, file, ...making);

    const after = roleOf(bed, "apps/edited");
    expect({ ...after, trust: "" }).toEqual({ ...before, trust: "" });
    expect(trustOf(after)).toContainEqual(trustOf(before)[0]);
    expect(trustOf(after).filter(({ Sid }) => Sid).length).toBeLessThan(2);
    expect(roleOf(bed, "apps/deleted")).toMatchObject({
      arn: deleted.arn,
      attached: [S3_READ],
      boundary,
      inline: deleted.inline,
    });
    expect(run.writes.map(({ service }) => service)).not.toContain("cloudformation");
  });

  it("keeps outside policies and trust through every update, and loses the policies only to --prune", async () => {
    const bed = await startBed();
    await bed.expectApplied({ serviceAccounts: [irsa("apps/api")] }, ...making);
    const role = roleOf(bed, "apps/api");
    const outside = bed.scene.addPolicy("by-hand");
    bed.scene.call("iam:AttachRolePolicy", { RoleName: role.name, PolicyArn: outside });
    bed.scene.call("iam:PutRolePolicy", {
      RoleName: role.name,
      PolicyName: "hotfix",
      PolicyDocument: JSON.stringify(allowActions("sns:Publish")),
    });
    setTrust(bed, role, CI_TRUST, ...trustOf(role));
    let lostTrust = false;
    bed.faults.after("*", () => void (lostTrust ||= !role.trust.includes("ci.example.com")), {
      times: Infinity,
    });
    const file = {
      serviceAccounts: [irsa("apps/api", { attachPolicyARNs: [SQS_FULL], subjectPattern: "api*" })],
    };

    await bed.expectApplied(file);
    const quiet = await expectQuiet(bed, file);
    expect(quiet.findings.map(({ code }) => code)).toEqual(["outside-policy", "outside-trust"]);
    expect([role.attached.toSorted(), [...role.inline.keys()]]).toEqual([[outside, SQS_FULL], ["hotfix"]]);

    await bed.expectApplied(file, "--prune", "--owner", "default");
    expect([role.attached, role.inline.size]).toEqual([[SQS_FULL], 0]);
    expect(trustOf(role)).toHaveLength(2);
    expect(lostTrust).toBe(false);
  });

  it("keeps its name when roleName is omitted, and is renamed only by force", async () => {
    const bed = await startBed({ settings: { outsidePoliciesBlockDelete: true } });
    const named = (roleName?: string) => ({
      serviceAccounts: [irsa("apps/api", { roleName: roleName && `${roleName}-api` })],
      associations: [association("apps/jobs", { roleName: roleName && `${roleName}-jobs` })],
    });
    await bed.expectApplied(named("old"), ...making);
    await expectQuiet(bed, named());

    bed.scene.call("iam:AttachRolePolicy", { RoleName: "old-api", PolicyArn: SQS_FULL });
    const refused = await bed.apply(named("new"));
    expect(blocks(refused)).toMatchObject({
      "role/irsa/apps/api": "replace",
      "role/pod-identity/apps/jobs": "replace",
    });
    expect(refused.written).toEqual([]);

    await converge(bed, named("new"), "--force", "role/*");
    expect([roleOf(bed, "apps/api").name, roleOf(bed, "apps/jobs").name]).toEqual(["new-api", "new-jobs"]);
    expect([bed.scene.role("old-api"), bed.scene.role("old-jobs")]).toEqual([undefined, undefined]);
  });

  it("is guarded against another owner", async () => {
    const bed = await startBed();
    await bed.expectApplied({ associations: [association("apps/api")] }, ...making, "--owner", "red");

    const run = await bed.apply({
      associations: [association("apps/api", { permissionPolicyARNs: [SQS_FULL] })],
    });

    expect(blocks(run)).toEqual({ "role/pod-identity/apps/api": "foreign" });
  });
});

describe("a role with no stack", () => {
  it("is finished without the flag when its first run stopped half way", async () => {
    const bed = await startBed();
    const file = { associations: [association("apps/api")] };
    const denial = bed.faults.deny("iam:AttachRolePolicy");
    expect((await bed.apply(file, "--roles", "iam")).code).toBe(1);
    denial.remove();

    const run = await bed.expectApplied(file);

    expect(run.written).toEqual(["AttachRolePolicy", "CreatePodIdentityAssociation"]);
  });

  it("is found by a prune and by a delete once the file has dropped its name and nothing uses it", async () => {
    const bed = await startBed();
    const keys = ["apps/found", "apps/doubled"];
    await bed.expectApplied(
      { associations: keys.map((key) => association(key, { roleName: key.slice(5) })) },
      "--roles",
      "iam",
    );
    for (const key of keys) bed.prod.removeAssociation(key);
    const file = { associations: keys.map((key) => association(key)) };
    await bed.expectApplied(file, "--include", "apps/doubled");

    const pruned = await bed.expectApplied(file, "--prune", "--owner", "default");
    expect(roleOf(bed, "apps/found").name).toBe("found");
    expect(findingsAt(pruned, "undeclared")).toEqual(["role/pod-identity/apps/doubled"]);

    expect((await bed.command("delete", file, "--approve")).code).toBe(0);
    expect([bed.scene.role("found"), bed.scene.role("doubled"), bed.scene.stacks()]).toEqual([
      undefined,
      undefined,
      [],
    ]);
  });

  it("blocks at once on a stranger with its name, and on a function that needs CloudFormation", async () => {
    const bed = await startBed();
    bed.scene.addRole(
      directRoleName({ name: "prod", region: REGION }, { purpose: "pod-identity", key: "apps/taken" }),
    );
    const resource = (Resource: unknown) => ({
      permissionPolicy: policyDocument({ Effect: "Allow", Action: "s3:*", Resource }),
    });
    const associations = [
      association("apps/taken"),
      association("apps/imports", resource({ "Fn::ImportValue": "bucket" })),
      association("apps/substitutes", resource({ "Fn::Sub": "arn:${AWS::Partition}:s3:::logs" })),
    ];

    const run = await bed.apply({ associations }, "--roles", "iam");

    expect(blocks(run)).toMatchObject({
      "role/pod-identity/apps/taken": "role-name-taken",
      "role/pod-identity/apps/imports": "needs-stack",
    });
    expect([...roleOf(bed, "apps/substitutes").inline.values()].join()).toContain("arn:aws:s3:::logs");
  });
});

it("adopts a roleName that fits as it is, and blocks with the difference on one that does not", async () => {
  const bed = await startBed({ cluster: { oidc: true } });
  const statement = allowActions("s3:PutObject");
  bed.scene.addRole("fits", {
    path: "/team/",
    trust: [bed.prod.irsaTrust("apps/*")],
    inline: { any: statement },
  });
  bed.scene.addRole("lacks-policy", { trust: [podTrust()] });
  bed.scene.addRole("lacks-trust", { trust: [serviceTrust("ec2.amazonaws.com")], policyArns: [S3_READ] });
  bed.scene.addStack({
    name: "platform",
    template: roleTemplate("", podTrust(), { roleName: "held", policyArns: [S3_READ] }),
  });

  const run = await bed.apply({
    serviceAccounts: [irsa("apps/fits", { roleName: "fits", attachPolicy: statement })],
    associations: ["lacks-policy", "lacks-trust", "held"].map((roleName) =>
      association(`apps/${roleName}`, { roleName }),
    ),
  });

  expect(roleOf(bed, "apps/fits").arn).toBe(roleArn("team/fits"));
  expect(findingsAt(run, "role-adopted")).toEqual(["role/irsa/apps/fits"]);
  expect(run.change("role/pod-identity/apps/lacks-policy").blocked?.message).toContain(S3_READ);
  expect(run.change("role/pod-identity/apps/lacks-trust").blocked?.message).toContain(
    "pods.eks.amazonaws.com",
  );
  expect(blocks(run)["role/pod-identity/apps/held"]).toBe("role-in-other-stack");
  expect(new Set(run.writes.map(({ service }) => service))).toEqual(new Set(["kubernetes"]));
});

it("trusts the new issuer of a cluster that was made again, and no longer the old one", async () => {
  const bed = await startBed({ cluster: { oidc: true } });
  const { issuer } = bed.prod.state;
  const { outputs } = bed.prod.addEksctlStack("irsa", "apps/api", { policyArns: [S3_READ] });
  bed.prod.state.issuer = `${issuer.slice(0, -4)}0000`;

  await converge(bed, { serviceAccounts: [irsa("apps/api")] });

  expect(trustOf(liveRole(bed, outputs.Role1))).toEqual([bed.prod.irsaTrust("apps/api")]);
});

it("never takes a policy or a role that it cannot read for absent", async () => {
  const bed = await startBed();
  await bed.expectApplied({ associations: [association("apps/api")] });
  bed.faults.deny("iam:Get*");

  const run = await bed.apply({ associations: [association("apps/api"), association("apps/new")] });

  expect(blocks(run)).toMatchObject({
    "role/pod-identity/apps/api": "unreadable",
    "role/pod-identity/apps/new": "unreadable",
  });
  expect([run.code, run.written]).toEqual([1, []]);
});
