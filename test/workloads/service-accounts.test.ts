import { expect, it } from "vitest";
import {
  association,
  blocks,
  findingsAt,
  irsa,
  podTrust,
  roleArn,
  S3_READ,
  startBed,
} from "../support/index.ts";
import { addIrsaRole, annotation, converge, roleOf } from "./support.ts";

it("makes the provider, the namespace and the ServiceAccount with our mark, and honours roleOnly", async () => {
  const bed = await startBed();
  const serviceAccounts = [
    irsa("shop/cart", { labels: { team: "web" }, annotations: { note: "x" } }),
    irsa("charts/own", { roleOnly: true }),
  ];

  await converge(
    bed,
    {
      serviceAccounts,
      associations: [association("shop/jobs", { createServiceAccount: true }), association("shop/bare")],
    },
    "--owner",
    "red",
  );

  const mark = { "idrecon/owner": "red" };
  expect(bed.scene.state.oidcProviders.get(bed.prod.oidcProviderArn)).toMatchObject({
    clientIds: ["sts.amazonaws.com"],
    tags: mark,
  });
  expect(bed.prod.object("namespaces", "shop")?.metadata.labels).toMatchObject(mark);
  expect(bed.prod.serviceAccount("shop/cart")?.metadata).toMatchObject({
    labels: { ...mark, team: "web" },
    annotations: { note: "x", "idrecon/origin": "created" },
  });
  expect(bed.prod.serviceAccount("shop/jobs")?.metadata.annotations).toEqual({
    "idrecon/origin": "created",
    "idrecon/role": "none",
  });
  expect([bed.prod.serviceAccount("shop/bare"), bed.prod.object("namespaces", "charts")]).toEqual([
    undefined,
    undefined,
  ]);
});

it("adds the audience to a provider that lacks it", async () => {
  const bed = await startBed();
  bed.prod.addOidcProvider(["other"]);

  await bed.expectApplied({ withOIDC: true });

  expect(bed.scene.state.oidcProviders.get(bed.prod.oidcProviderArn)?.clientIds).toEqual([
    "other",
    "sts.amazonaws.com",
  ]);
});

it("patches a chart's ServiceAccount beside an existing stack, and names what to restart (eksctl#2665, #3912)", async () => {
  const bed = await startBed({ cluster: { oidc: true } });
  const { outputs } = bed.prod.addEksctlStack("irsa", "shop/cart", { policyArns: [S3_READ] });
  const metadata = { namespace: "shop", name: "cart", labels: { "app.kubernetes.io/managed-by": "Helm" } };
  const theirs = { metadata, imagePullSecrets: [{ name: "registry" }] };
  bed.prod.putObject("serviceaccounts", theirs);
  bed.prod.addPod("shop/cart-1", { serviceAccount: "cart", deployment: "cart" });
  bed.prod.addPod("shop/done", { serviceAccount: "cart", phase: "Succeeded" });

  const run = await converge(bed, { serviceAccounts: [irsa("shop/cart")] });

  expect(run.written).toEqual(["patch serviceaccounts"]);
  expect(annotation(bed, "shop/cart")).toBe(outputs.Role1);
  expect(bed.prod.serviceAccount("shop/cart")).toMatchObject(theirs);
  expect(bed.prod.serviceAccount("shop/cart")?.metadata.annotations?.["idrecon/origin"]).toBe("patched");
  expect(run.finding("restart-needed")?.message).toMatch(/: deployment\/cart\.$/);
});

it("guards an annotation that somebody else set, but not one that only lacks the role's path", async () => {
  const bed = await startBed({ cluster: { oidc: true } });
  addIrsaRole(bed, "theirs", "shop/cart");
  const withPath = bed.scene.addRole("pathed", {
    path: "/team/",
    trust: [bed.prod.irsaTrust("shop/pathed")],
  });
  bed.prod.addServiceAccount("shop/pathed", { roleArn: roleArn("pathed") });
  const file = { serviceAccounts: [irsa("shop/cart"), irsa("shop/pathed", { attachRoleARN: withPath })] };

  expect(blocks(await bed.apply(file))).toEqual({ "service-account/shop/cart": "foreign" });
  expect([annotation(bed, "shop/cart"), annotation(bed, "shop/pathed")]).toEqual([
    roleArn("theirs"),
    withPath,
  ]);

  await bed.expectApplied(file, "--override-existing-serviceaccounts");
  expect(roleOf(bed, "shop/cart").attached).toEqual([S3_READ]);
});

it("checks a role named by attachRoleARN, and blocks where an undeclared association overrides it", async () => {
  const bed = await startBed({ cluster: { oidc: true } });
  const forPods = bed.scene.addRole("for-pods", { trust: [podTrust()] });
  bed.prod.addAssociation("shop/overridden", { roleArn: forPods });
  const far = "arn:aws:iam::444455556666:role/far";

  const run = await bed.apply({
    serviceAccounts: [
      irsa("shop/overridden"),
      irsa("shop/missing", { attachRoleARN: roleArn("missing") }),
      irsa("shop/untrusted", { attachRoleARN: forPods }),
      irsa("shop/far", { attachRoleARN: far }),
    ],
  });

  expect(blocks(run)).toEqual({
    "service-account/shop/overridden": "association-overrides",
    "service-account/shop/missing": "missing-role",
  });
  expect(findingsAt(run, "trust-refuses-irsa")).toEqual(["service-account/shop/untrusted"]);
  expect(annotation(bed, "shop/far")).toBe(far);
});

it("settles a ServiceAccount that is listed under both sections", async () => {
  const bed = await startBed();

  const run = await converge(bed, {
    serviceAccounts: [irsa("shop/cart")],
    associations: [association("shop/cart")],
  });

  expect(findingsAt(run, "claimed-twice")).toEqual(["service-account/shop/cart"]);
  expect(annotation(bed, "shop/cart")).not.toBe(bed.prod.association("shop/cart")?.roleArn);
});
