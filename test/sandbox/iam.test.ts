import { expect, it } from "vitest";
import { sdkClients } from "../support/clients.ts";
import {
  allowActions,
  awsPolicy,
  podTrust,
  policyDocument,
  roleArn,
  S3_READ,
  startBed,
} from "../support/index.ts";

const TRUST = JSON.stringify(policyDocument(podTrust()));

it("keeps role names unique whatever their case, and hands documents back encoded", async () => {
  const { iam } = sdkClients((await startBed()).sandbox);
  const given = { Description: "a <b> & c", Tags: [{ Key: "note", Value: "a + b" }] };
  await iam.createRole({ RoleName: "App", AssumeRolePolicyDocument: TRUST, ...given });
  const again = iam.createRole({ RoleName: "app", AssumeRolePolicyDocument: TRUST });
  await expect(again).rejects.toMatchObject({ name: "EntityAlreadyExistsException" });
  expect((await iam.getRole({ RoleName: "app" })).Role).toMatchObject({
    ...given,
    AssumeRolePolicyDocument: encodeURIComponent(TRUST),
  });
});

it("deletes a role only once it has no policies", async () => {
  const { scene, sandbox } = await startBed();
  const { iam } = sdkClients(sandbox);
  scene.addRole("app", { policyArns: [S3_READ] });
  await expect(iam.deleteRole({ RoleName: "app" })).rejects.toMatchObject({
    name: "DeleteConflictException",
  });
  await iam.detachRolePolicy({ RoleName: "app", PolicyArn: S3_READ });
  await iam.deleteRole({ RoleName: "app" });
  await expect(iam.getRole({ RoleName: "app" })).rejects.toMatchObject({ name: "NoSuchEntityException" });
});

it("reads roles in bulk, in pages", async () => {
  const { scene, sandbox } = await startBed({ settings: { pageSize: 2 } });
  const { iam } = sdkClients(sandbox);
  scene.addRole("app", { policyArns: [S3_READ], inline: { own: allowActions("s3:*") }, boundary: S3_READ });
  const { Marker } = await iam.getAccountAuthorizationDetails({ Filter: ["Role"], MaxItems: 1000 });
  expect(await iam.getAccountAuthorizationDetails({ Filter: ["Role"], Marker })).toMatchObject({
    IsTruncated: false,
    RoleDetailList: [
      {
        AttachedManagedPolicies: [{ PolicyArn: S3_READ }],
        RolePolicyList: [{ PolicyName: "own" }],
        PermissionsBoundary: { PermissionsBoundaryArn: S3_READ },
      },
    ],
  });
});

it("has every AWS managed policy that is not marked missing", async () => {
  const { scene, sandbox } = await startBed();
  const { iam } = sdkClients(sandbox);
  const PolicyArn = awsPolicy("service-role/Anything");
  expect((await iam.getPolicy({ PolicyArn })).Policy?.Path).toBe("/service-role/");
  scene.removePolicy(PolicyArn);
  await expect(iam.getPolicy({ PolicyArn })).rejects.toMatchObject({ name: "NoSuchEntityException" });
});

it("makes an OIDC provider once", async () => {
  const { prod, sandbox } = await startBed();
  const { iam, eks } = sdkClients(sandbox);
  const Url = (await eks.describeCluster({ name: "prod" })).cluster?.identity?.oidc?.issuer;
  expect((await iam.createOpenIDConnectProvider({ Url })).OpenIDConnectProviderArn).toBe(
    prod.oidcProviderArn,
  );
  await expect(iam.createOpenIDConnectProvider({ Url })).rejects.toMatchObject({
    name: "EntityAlreadyExistsException",
  });
});

it("knows a caller by the keys that AssumeRole gave", async () => {
  const { scene, sandbox } = await startBed();
  const assume = (RoleArn: string) => sdkClients(sandbox).sts.assumeRole({ RoleArn, RoleSessionName: "ci" });
  const { Credentials } = await assume(scene.addRole("ops", { path: "/teams/" }));
  const credentials = { ...sandbox.credentials, accessKeyId: Credentials?.AccessKeyId ?? "" };
  const { Arn } = await sdkClients({ ...sandbox, credentials }).sts.getCallerIdentity({});
  expect(Arn).toBe("arn:aws:sts::111122223333:assumed-role/ops/ci");
  await expect(assume(roleArn("missing"))).rejects.toMatchObject({ name: "AccessDenied" });
});

it("names an operation that it does not model", async () => {
  const { iam, eks } = sdkClients((await startBed()).sandbox);
  await expect(iam.listGroups({})).rejects.toThrow("does not model iam:ListGroups");
  await expect(eks.deleteCluster({ name: "prod" })).rejects.toThrow(
    "does not model eks DELETE /clusters/prod",
  );
});
