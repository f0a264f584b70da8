import { beforeEach, describe, expect, test } from "vitest";
import { parseQuestion, questionText } from "../../src/access/ask/question.ts";
import { bind, rule } from "../access/rbac.ts";
import { addRows, recreate } from "../inspect/support.ts";
import { type Bed, podTrust, roleArn, S3_READ, startBed } from "../support/index.ts";
import { addPerson, addWorkload, allow, ask, policy, request } from "./support.ts";

const OBJECT = "arn:aws:s3:::ledger/2026/a.csv";
const READ_SECRETS = rule(["get"], ["secrets"]);

test.each([
  ["get po -n shop", "get pods in shop"],
  ["patch deploy/scale web -n shop", "patch deployments.apps/scale web in shop"],
  ["get Deployment.v1.apps", "get deployments.apps in every namespace"],
  ["get ingress -n shop", "get ingresses.networking.k8s.io in shop"],
  ["list no -n shop", "list nodes"],
  ["delete ns shop", "delete namespaces shop in shop"],
  ["get services.serving.knative.dev -n shop", "get services.serving.knative.dev in shop"],
])("%s asks about %s", (line, text) => {
  expect(questionText(parseQuestion(request(line)))).toBe(text);
});

test.each([
  ["get", "needs a resource"],
  ["get secrts", "Did you mean secrets?"],
  ["get secrets/db", "no subresource db"],
  ["get /metrics", "is no resource"],
  ["get pods -n Shop*", "not the name of a namespace"],
  ["s3:Get*", "not one IAM action"],
  ["s3:GetObject ledger", "not an ARN"],
  ["s3:GetObject -n shop", "no object name or namespace"],
])("%s is refused", (line, text) => {
  expect(() => parseQuestion(request(line))).toThrow(text);
});

let bed: Bed;

describe("in Kubernetes", () => {
  beforeEach(async () => {
    bed = await startBed();
  });

  test("scopes, names and unpublished policies decide between allowed, maybe and absent", async () => {
    const editor = addPerson(bed, "editor", "Edit", "pay*");
    const unknown = addPerson(bed, "unknown", "Networking", "payments");
    bind(bed, "user:db-only", [{ ...READ_SECRETS, resourceNames: ["db"] }], "payments");
    const verdicts = async (line: string) => {
      const { of } = await ask(bed, line);
      return [editor, unknown, "db-only"].map((subject) => of(subject)?.verdict);
    };
    expect(await verdicts("get secrets -n payments")).toEqual(["allowed", "maybe", "maybe"]);
    expect(await verdicts("get secrets db -n payments")).toEqual(["allowed", "maybe", "allowed"]);
    expect(await verdicts("get secrets other -n payments")).toEqual(["allowed", "maybe", undefined]);
    expect(await verdicts("get secrets -n shop")).toEqual([undefined, undefined, undefined]);
    expect(await verdicts("get secrets")).toEqual(["maybe", "maybe", "maybe"]);
    expect(await verdicts("get nodes -n payments")).toEqual([undefined, undefined, undefined]);
  });

  test("only a way in that works counts", async () => {
    const [shadowed, recreated] = [
      addPerson(bed, "shadowed", "View"),
      addPerson(bed, "recreated", "ClusterAdmin"),
    ];
    recreate(bed, recreated);
    const working = bed.scene.addRole("working", { path: "/teams/" });
    addRows(
      bed,
      ...[shadowed, roleArn("gone"), roleArn("working")].map((arn): [string, string] => [
        arn,
        "system:masters",
      ]),
    );
    const { of } = await ask(bed, "get secrets -n shop");
    expect([shadowed, recreated, roleArn("gone")].map(of)).toEqual([undefined, undefined, undefined]);
    expect(of(working)?.via).toEqual(["its aws-auth row", "the group system:masters"]);
  });

  test("a group of ServiceAccounts lists each, and a session's name is a doubt", async () => {
    for (const key of ["shop/a", "other/b"]) bed.prod.addServiceAccount(key);
    bind(bed, "system:serviceaccounts:shop", [READ_SECRETS]);
    bed.prod.addEntry(bed.scene.addRole("sso"), { username: "sso:{{SessionName}}" });
    bind(bed, "user:sso:ana", [READ_SECRETS]);
    const { of } = await ask(bed, "get secrets -n shop");
    expect([of("shop/a")?.verdict, of("other/b")]).toEqual(["allowed", undefined]);
    expect(of(roleArn("sso"))).toMatchObject({
      verdict: "maybe",
      reason: expect.stringContaining("sso:ana"),
    });
  });

  test.each([
    "kubernetes:list:rolebindings",
    "kubernetes:list:roles",
    "eks:ListAssociatedAccessPolicies",
    "eks:ListAccessEntries",
  ])("without %s the answer is incomplete, and keeps what was read", async (action) => {
    bind(bed, "local", [READ_SECRETS], "shop");
    bind(bed, "everywhere", [READ_SECRETS]);
    bed.faults.deny(action);
    const { of, complete } = await ask(bed, "get secrets -n shop");
    expect([of("everywhere")?.verdict, complete]).toEqual(["allowed", false]);
  });
});

describe("in AWS", () => {
  beforeEach(async () => {
    bed = await startBed();
  });

  test("a pattern that is allowed only in part is a maybe", async () => {
    addWorkload(bed, "a/all", allow("s3:PutObject", "arn:aws:s3:::ledger/*"));
    addWorkload(bed, "a/some", allow("s3:PutObject", "arn:aws:s3:::*/2026/*"));
    addWorkload(
      bed,
      "a/most",
      allow("s3:*"),
      allow("s3:*", "arn:aws:s3:::ledger/keys/*", { Effect: "Deny" }),
    );
    addWorkload(bed, "a/none", allow("s3:PutObject", "arn:aws:s3:::other/*"));
    const { subjects } = await ask(bed, "s3:PutObject arn:aws:s3:::ledger/*");
    expect(subjects.map(({ subject, verdict }) => `${subject} ${verdict}`)).toEqual([
      "a/all allowed",
      "a/most maybe",
      "a/some maybe",
    ]);
    expect((await ask(bed, "s3:PutObject arn:aws:s3:::ledger")).codes).toContain("doubtful-question");
    expect((await ask(bed, "s3:PutObjects")).codes).toContain("unknown-action");
  });

  test("a pattern meets variables, other patterns and a session policy wherever they have a resource in common", async () => {
    const on = (resource: string) => allow("*", `arn:aws:${resource}`);
    addWorkload(bed, "a/own", on("s3:::ledger/${aws:PrincipalTag/kubernetes-namespace}/*"));
    addWorkload(bed, "a/db", on("secretsmanager:*:*:secret:db-prod-*"));
    const roleArn = addWorkload(bed, "a/year", on("s3:::ledger/2026/*"));
    bed.prod.addAssociation("a/csv", {
      roleArn,
      disableSessionTags: true,
      policy: JSON.stringify(policy(on("s3:::*.csv"))),
    });
    const listed = async (line: string) => (await ask(bed, line)).subjects.map(({ subject }) => subject);
    expect(await listed("s3:PutObject arn:aws:s3:::ledger/*")).toEqual(["a/csv", "a/own", "a/year"]);
    expect(await listed("s3:PutObject arn:aws:s3:::*/a/*.txt")).toEqual(["a/own", "a/year"]);
    expect(await listed("s3:PutObject arn:aws:s3:::ledger/b/*")).toEqual([]);
    const secrets = "arn:aws:secretsmanager:us-west-2:111122223333:secret:db-*";
    expect(await listed(`secretsmanager:GetSecretValue ${secrets}`)).toEqual(["a/db"]);
  });

  test("--indirect knows the rights to read that open a shell", async () => {
    addWorkload(bed, "shop/app", allow("s3:GetObject"));
    bind(bed, "socket", [rule(["get"], ["pods/exec"])], "shop");
    bind(bed, "kubelet", [rule(["get"], ["nodes/proxy"])]);
    bind(bed, "scoped", [rule(["get"], ["nodes/proxy"])], "shop");
    const { of } = await ask(bed, "s3:GetObject", { indirect: true });
    expect([of("socket")?.verdict, of("kubelet")?.verdict, of("scoped")]).toEqual([
      "maybe",
      "maybe",
      undefined,
    ]);
  });

  test("another account's role and an unread policy are maybes, and only the second is a gap", async () => {
    bed.prod.addAssociation("a/far", { roleArn: "arn:aws:iam::444455556666:role/far" });
    expect(await ask(bed, "s3:GetObject")).toMatchObject({
      subjects: [{ verdict: "maybe" }],
      complete: true,
    });
    const role = bed.scene.addRole("near", { trust: [podTrust()], policyArns: [S3_READ] });
    bed.prod.addAssociation("a/near", { roleArn: role });
    bed.faults.deny("iam:GetPolicyVersion");
    const { of, complete } = await ask(bed, "s3:GetObject");
    expect([of("a/near")?.verdict, complete]).toEqual(["maybe", false]);
  });

  test("--indirect follows one ServiceAccount to the next, and respects names", async () => {
    addWorkload(bed, "shop/app", allow("s3:GetObject"));
    bind(bed, "user:system:serviceaccount:ci:runner", [rule(["create"], ["pods/exec"])], "shop");
    const [editor, viewer] = [addPerson(bed, "editor", "Edit", "ci"), addPerson(bed, "viewer", "View")];
    const impersonate = rule(["impersonate"], ["serviceaccounts"]);
    for (const name of ["app", "other"])
      bind(bed, `as-${name}`, [{ ...impersonate, resourceNames: [name] }], "shop");
    const { of } = await ask(bed, `s3:GetObject ${OBJECT}`, { indirect: true });
    expect(of(editor)?.verdict).toBe("indirect");
    expect(of(editor)?.via).toEqual(
      expect.arrayContaining(["runs pods as ci/runner", "enters the pods of shop/app"]),
    );
    expect([of("as-app")?.verdict, of("as-other"), of(viewer)]).toEqual(["indirect", undefined, undefined]);
  });

  test("a trust that admits more than is bound is told of, and followed by --indirect", async () => {
    bed.prod.addOidcProvider();
    bed.scene.addRole("wide", { trust: [bed.prod.irsaTrust("data/*")], policyArns: [S3_READ] });
    const editor = addPerson(bed, "editor", "Edit", "data");
    expect(await ask(bed, "s3:GetObject")).toMatchObject({
      subjects: [],
      codes: expect.arrayContaining(["wide-trust"]),
    });
    expect((await ask(bed, "s3:GetObject", { indirect: true })).of(editor)?.verdict).toBe("indirect");
  });
});
