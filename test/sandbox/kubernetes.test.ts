import { expect, it } from "vitest";
import { kubernetesToken } from "../support/clients.ts";
import { type Bed, startBed } from "../support/index.ts";

const ACCOUNTS = "api/v1/namespaces/shop/serviceaccounts";
const AWS_AUTH = "api/v1/namespaces/kube-system/configmaps/aws-auth";

function client({ sandbox }: Bed, token = kubernetesToken(sandbox.credentials)) {
  return async (method: string, path: string, body?: object) => {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const response = await fetch(`${sandbox.endpoint}/kubernetes/us-west-2/prod/${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, "content-type": type },
      body: body && JSON.stringify(body),
    });
    return { status: response.status, body: await response.json() };
  };
}

function clientAs(bed: Bed, arn: string) {
  return client(bed, kubernetesToken(bed.scene.credentialsFor(arn)));
}

it("creates, patches and deletes with preconditions", async () => {
  const send = client(await startBed());
  const account = { metadata: { name: "cart", labels: { a: "1", b: "2" } } };
  expect((await send("POST", ACCOUNTS, account)).status).toBe(404);
  expect((await send("POST", "api/v1/namespaces", { metadata: { name: "shop" } })).status).toBe(201);
  expect((await send("GET", "api/v1/namespaces/shop")).body.kind).toBe("Namespace");
  const { resourceVersion } = (await send("POST", ACCOUNTS, account)).body.metadata;
  expect((await send("POST", ACCOUNTS, account)).body.reason).toBe("AlreadyExists");

  const patch = { metadata: { resourceVersion, labels: { a: null, c: "3" } } };
  expect((await send("PATCH", `${ACCOUNTS}/cart`, patch)).body.metadata.labels).toEqual({ b: "2", c: "3" });
  expect((await send("PATCH", `${ACCOUNTS}/cart`, patch)).body.reason).toBe("Conflict");
  expect((await send("PATCH", `${ACCOUNTS}/cart`, { metadata: { labels: { a: "no spaces" } } })).status).toBe(
    422,
  );
  expect((await send("DELETE", `${ACCOUNTS}/cart`, { preconditions: { resourceVersion } })).status).toBe(409);
  expect((await send("DELETE", `${ACCOUNTS}/cart`)).status).toBe(200);
});

it("lists by label and field, in pages", async () => {
  const bed = await startBed({ settings: { pageSize: 1 } });
  const send = client(bed);
  for (const key of ["a/x", "b/y"]) bed.prod.addServiceAccount(key, { labels: { "idrecon/owner": "me" } });
  const path = "api/v1/serviceaccounts?labelSelector=idrecon%2Fowner%3Dme&limit=500";
  const first = (await send("GET", path)).body;
  const second = (await send("GET", `${path}&continue=${first.metadata.continue}`)).body;
  expect([...first.items, ...second.items]).toMatchObject([
    { metadata: { name: "x" } },
    { metadata: { name: "y" } },
  ]);
  expect(second.metadata.continue).toBeUndefined();

  bed.prod.addPod("a/one", { serviceAccount: "x" });
  bed.prod.addPod("a/two");
  const pods = await send("GET", "api/v1/pods?fieldSelector=spec.serviceAccountName%3Dx");
  expect(pods.body.items).toMatchObject([{ metadata: { name: "one" } }]);
});

it("refuses an old token, and a caller whose entry is gone", async () => {
  const bed = await startBed();
  const old = kubernetesToken(bed.sandbox.credentials, new Date(Date.now() - 16 * 60_000));
  expect((await client(bed, old)("GET", "api/v1/nodes")).status).toBe(401);
  expect((await client(bed)("GET", "api/v1/nodes")).status).toBe(200);
  bed.prod.removeEntry(bed.scene.callerArn);
  expect((await client(bed)("GET", "api/v1/nodes")).status).toBe(401);
});

it("lets the creator in with no row, and follows aws-auth for others", async () => {
  const bed = await startBed({ cluster: { mode: "CONFIG_MAP" } });
  const rolearn = bed.scene.addRole("ops", { path: "/teams/" });
  const ops = clientAs(bed, rolearn);
  const admin = { rolearn: rolearn.replace("/teams", ""), groups: ["system:masters"] };
  const statusWith = async (mapRoles: object[] | string) => {
    bed.prod.setAwsAuth({ mapRoles });
    return (await ops("GET", AWS_AUTH)).status;
  };
  expect(await statusWith([admin])).toBe(200);
  expect(await statusWith([{ ...admin, rolearn }])).toBe(401);
  expect(await statusWith([admin, { ...admin, groups: [] }])).toBe(403);
  expect(await statusWith("- rolearn: [")).toBe(401);
  expect((await client(bed)("GET", AWS_AUTH)).status).toBe(200);
});

it("lets an entry shadow its row, within its scope, until the role is made anew", async () => {
  const bed = await startBed();
  const rolearn = bed.scene.addRole("dev");
  const dev = clientAs(bed, rolearn);
  bed.prod.setAwsAuth({ mapRoles: [{ rolearn, groups: ["system:masters"] }] });
  bed.prod.addEntry(rolearn, { policies: [{ name: "AmazonEKSViewPolicy", namespaces: ["sh*"] }] });
  const replies = [await dev("GET", ACCOUNTS), await dev("POST", ACCOUNTS, {}), await dev("GET", AWS_AUTH)];
  expect(replies.map(({ status }) => status)).toEqual([200, 403, 403]);
  bed.scene.removeRole("dev");
  bed.scene.addRole("dev");
  expect(bed.sandbox.access(rolearn)).toMatchObject({ via: "aws-auth", admin: true });
});

it("grants what a RoleBinding gives to an entry's group", async () => {
  const bed = await startBed();
  const arn = bed.scene.addRole("dev");
  const metadata = { namespace: "shop", name: "reader" };
  bed.prod.addEntry(arn, { groups: ["readers"] });
  bed.prod.putObject("roles", { metadata, rules: [{ resources: ["serviceaccounts"], verbs: ["list"] }] });
  expect((await clientAs(bed, arn)("GET", ACCOUNTS)).status).toBe(403);
  const binding = {
    metadata,
    roleRef: { kind: "Role", name: "reader" },
    subjects: [{ kind: "Group", name: "readers" }],
  };
  await client(bed)("POST", "apis/rbac.authorization.k8s.io/v1/namespaces/shop/rolebindings", binding);
  expect((await clientAs(bed, arn)("GET", ACCOUNTS)).status).toBe(200);
});
