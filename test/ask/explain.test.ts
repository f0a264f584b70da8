import { beforeEach, expect, test } from "vitest";
import { matchesName } from "../../src/access/ask/search.ts";
import { bind, rule } from "../access/rbac.ts";
import { addRows, auditOf } from "../inspect/support.ts";
import { ACCOUNT, type Bed, podTrust, roleArn, startBed } from "../support/index.ts";
import { addPerson, addWorkload, allow, explained, policy } from "./support.ts";

const PUT = "s3:PutObject arn:aws:s3:::ledger/a.csv";
const session = (role: string): string => `arn:aws:sts::${ACCOUNT}:assumed-role/${role}/eks-prod-1`;

let bed: Bed;

beforeEach(async () => {
  bed = await startBed();
});

async function lastLink(target: string, line: string): Promise<string> {
  const { status, message, details = [] } = (await explained(bed, target, line)).links.at(-1)!;
  return [status, message, ...details].join(" ");
}

test("the last link names the Deny, the boundary, the session policy or the condition that decides", async () => {
  addWorkload(bed, "a/denied", allow("s3:*"), allow("s3:Put*", "*", { Effect: "Deny", Sid: "Freeze" }));
  addWorkload(
    bed,
    "a/vpc",
    allow("s3:*", "*", { Condition: { StringEquals: { "aws:SourceVpc": "vpc-1" } } }),
  );
  const boundary = bed.scene.addPolicy("fence", { document: policy(allow("sqs:*")) });
  const inline = { own: policy(allow("s3:*")) };
  bed.prod.addAssociation("a/fenced", {
    roleArn: bed.scene.addRole("fenced", { trust: [podTrust()], inline, boundary }),
  });
  bed.prod.addAssociation("a/session", {
    roleArn: roleArn("a-vpc"),
    disableSessionTags: true,
    policy: JSON.stringify(policy(allow("sqs:*"))),
  });
  expect(await lastLink("a/denied", PUT)).toMatch(/^broken .*inline policy own.*Freeze/);
  expect(await lastLink("a/denied", "s3:GetObject")).toMatch(/^ok Allowed/);
  expect(await lastLink("a/vpc", PUT)).toMatch(/^unknown .*aws:SourceVpc/);
  expect(await lastLink("a/fenced", PUT)).toMatch(/^broken .*permissions boundary .*fence/);
  expect(await lastLink("a/session", PUT)).toMatch(/^broken .*session policy/);
});

test("a person is told of the scope, of custom resources, and of what was not read", async () => {
  const editor = addPerson(bed, "editor", "Edit", "shop");
  expect(await lastLink(editor, "create pods -n shop")).toMatch(/^ok .*AmazonEKSEditPolicy in shop/);
  expect(await lastLink(editor, "list pods")).toMatch(/^broken .*only in shop/);
  expect(await lastLink(editor, "get widgets.example.com -n shop")).toMatch(/^broken .*custom resources/);
  bed.faults.deny("kubernetes:list:rolebindings");
  expect(await lastLink(editor, "create pods -n other")).toMatch(/^not-checked /);
  expect(await lastLink(editor, "create pods -n shop")).toMatch(/^ok /);
});

test("a ServiceAccount needs no role for a request to Kubernetes", async () => {
  bed.prod.addServiceAccount("shop/app");
  bind(bed, "system:serviceaccounts:shop", [rule(["get"], ["pods"])], "shop");
  const { links } = await explained(bed, "shop/app", "get pods -n shop");
  expect(links.map(({ status }) => status)).toEqual(["ok", "ok"]);
});

test("a session leads to its role's workloads, a target role's too, and never to advice to let it in", async () => {
  const first = addWorkload(bed, "shop/app", allow("sts:*"));
  bed.prod.addAssociation("shop/hop", { roleArn: first, targetRoleArn: bed.scene.addRole("target") });
  bed.scene.addRole("idle", { trust: [podTrust()] });
  const subjectsOf = async (role: string) => {
    const { links } = await explained(bed, session(role));
    expect(JSON.stringify(links)).not.toContain("accessEntries");
    return [...new Set(links.flatMap(({ subject }) => subject ?? []))];
  };
  expect(await subjectsOf("shop-app")).toEqual(["shop/app", "shop/hop"]);
  expect(await subjectsOf("target")).toEqual(["shop/hop"]);
  expect(await subjectsOf("idle")).toEqual([]);
});

test("a name has no access only if nothing has it and everything was read", async () => {
  const access = async (name: string) => (await explained(bed, name)).access;
  bed.prod.addEntry(bed.scene.addRole("shared"), {
    username: "Ana@example.com",
    policies: ["AmazonEKSViewPolicy"],
  });
  addRows(bed, [roleArn("teams/ben"), "system:masters"]);
  bind(bed, "user:oidc:cy", [rule(["get"], ["pods"])]);
  expect([await access("ana"), await access("ben"), await access("cy"), await access("di")]).toEqual([
    "yes",
    "no",
    "unknown",
    "no",
  ]);
  expect(JSON.stringify((await explained(bed, "ben")).links)).toContain("row-never-matches");
  bed.faults.deny("kubernetes:list:rolebindings");
  expect(await access("di")).toBe("unknown");
});

test("a row behind a dead entry, an account's id and a row that does not parse all stand against a no", async () => {
  const arn = addPerson(bed, "again", "View");
  addRows(bed, [arn, "system:masters"], ["arn:aws:iam::444455556666:role/vendor", "dev"]);
  bed.scene.role(arn)!.createdAt = Date.now() + 3_600_000;
  const again = await explained(bed, "again");
  expect([again.access, (await explained(bed, "444455556666")).access]).toEqual(["yes", "yes"]);
  expect(JSON.stringify(again.links)).not.toContain("row-shadowed");
  expect((await auditOf(bed)).principals).toContainEqual(
    expect.objectContaining({ principal: arn, via: "aws-auth", works: true, admin: true }),
  );
  bed.prod.setAwsAuth({ mapUsers: "- userarn: [ana" });
  expect((await explained(bed, "ana")).access).toBe("unknown");
});

test("a request is in doubt behind a broken link, and so is a role whose workloads are unread", async () => {
  const inline = { own: policy(allow("s3:*")) };
  const role = bed.scene.addRole("app", { trust: [bed.prod.irsaTrust("shop/app")], inline });
  bed.prod.addServiceAccount("shop/app", { annotations: { "eks.amazonaws.com/role-arn": role } });
  expect(await lastLink("shop/app", PUT)).toMatch(/^unknown .*OIDC provider is broken/);
  bed.scene.addRole("target");
  bed.faults.deny("eks:ListPodIdentityAssociations");
  expect((await explained(bed, session("target"))).links[0]?.code).toBe("workloads-not-read");
});

test("a name matches whole words, and a glob any spelling", () => {
  const arn = roleArn("teams/Ana-admin");
  expect(
    ["ana", "ana-admin", "ana*", "role/teams/*", "*:role/*ana*"].filter((name) => !matchesName(name, arn)),
  ).toEqual([]);
  expect(["an", "role", "iam", "na*"].filter((name) => matchesName(name, arn))).toEqual([]);
});
