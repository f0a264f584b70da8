import { chmodSync, readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, it, onTestFinished } from "vitest";
import { type Bed, irsa, roleArn, startBed } from "../support/index.ts";

const NO_KEYS = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
const MIGRATION = ["migrate", "access-entries", "--cluster", "prod", "-o", "json"];

function addProfile(bed: Bed): void {
  const { accessKeyId, secretAccessKey } = bed.scene.credentialsFor(bed.scene.addRole("by-profile"));
  bed.write(
    `[ops]\naws_access_key_id=${accessKeyId}\naws_secret_access_key=${secretAccessKey}\n`,
    ".aws/credentials",
  );
  bed.write("[profile ops]\nregion = us-west-2\n", ".aws/config");
}

it.each([
  ["--profile wins over keys in the environment", ["--profile", "ops"], {}, "by-profile"],
  ["keys in the environment win over AWS_PROFILE", [], { AWS_PROFILE: "ops" }, "deployer"],
  ["AWS_PROFILE serves when there are no keys", [], { ...NO_KEYS, AWS_PROFILE: "ops" }, "by-profile"],
])("%s, and the profile gives the region", async (_, flags, env, caller) => {
  const bed = await startBed();
  addProfile(bed);
  const run = await bed.run([...MIGRATION, ...flags], { env: { ...env, AWS_REGION: undefined } });
  expect(run.callsTo("DescribeCluster")).toMatchObject([{ caller: roleArn(caller), region: "us-west-2" }]);
  expect(run.stderr).not.toContain("@aws-sdk");
});

it.each([
  ["credentials", NO_KEYS, /Set or renew your AWS credentials/],
  ["a region", { AWS_REGION: undefined }, /--region, AWS_REGION or a profile/],
  ["the CA bundle", { AWS_CA_BUNDLE: "absent.pem" }, /absent\.pem/],
])("says what to do without %s", async (_, env, advice) => {
  const bed = await startBed();
  const run = await bed.run(MIGRATION, { env });
  expect(run.json.errors).toMatchObject([{ message: expect.stringMatching(advice) }]);
  expect([run.code, run.calls]).toEqual([1, []]);
});

/** Forwards to the cluster's endpoint, and gives the Authorization headers that it saw. */
async function startTunnel(bed: Bed): Promise<{ server: string; tokens: Set<string | undefined> }> {
  const { cluster } = bed.scene.call("eks:DescribeCluster", { name: "prod" }) as {
    cluster: { endpoint: string };
  };
  const tokens = new Set<string | undefined>();
  const tunnel = createServer((incoming, reply) => {
    const { method, headers, url } = incoming;
    tokens.add(headers.authorization);
    const forwarded = request(cluster.endpoint + url, { method, headers }, (answer) => {
      answer.pipe(reply.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    incoming.pipe(forwarded);
  });
  await new Promise<void>((resolve) => tunnel.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void tunnel.close());
  return { server: `http://127.0.0.1:${(tunnel.address() as AddressInfo).port}`, tokens };
}

function kubeconfig(bed: Bed, server: string, user: object = {}): string[] {
  const config = {
    "current-context": "elsewhere",
    contexts: [{ name: "tunnel", context: { cluster: "prod", user: "me" } }],
    clusters: [{ name: "prod", cluster: { server } }],
    users: [{ name: "me", user }],
  };
  return ["--kubeconfig", bed.write(JSON.stringify(config), "kubeconfig"), "--context", "tunnel"];
}

const READER = { serviceAccounts: [irsa("apps/reader")] };

it("reaches Kubernetes through a tunnel, with an EKS token when the context has no credentials", async () => {
  const bed = await startBed();
  const { server, tokens } = await startTunnel(bed);
  await bed.expectApplied(READER, ...kubeconfig(bed, server));
  expect(bed.prod.serviceAccount("apps/reader")).toBeDefined();
  expect([...tokens]).toEqual([expect.stringMatching(/^Bearer k8s-aws-v1\./)]);
});

it("sends the token of an exec plugin, and never prints it", async () => {
  const bed = await startBed();
  const { server, tokens } = await startTunnel(bed);
  chmodSync(bed.write(`#!/bin/sh\necho '{"status":{"token":"'$SECRET'"}}'\n`, "plugin"), 0o755);
  const exec = {
    apiVersion: "client.authentication.k8s.io/v1",
    command: "./plugin",
    env: [{ name: "SECRET", value: "s3cret" }],
  };
  const run = await bed.plan(READER, "-v", ...kubeconfig(bed, server, { exec }));
  expect([...tokens]).toEqual(["Bearer s3cret"]);
  expect(run.output).not.toContain("s3cret");
  expect(run.change("service-account/apps/reader").blocked?.code).toBe("unreadable");
});

it("ends an exec plugin that outlasts the run", async () => {
  const bed = await startBed();
  const note = bed.write("", "note");
  const args = ["-c", "trap 'echo ended > \"$0\"; kill $!' TERM; sleep 30 & wait", note];
  const exec = { apiVersion: "client.authentication.k8s.io/v1", command: "sh", args };
  const flags = kubeconfig(bed, bed.sandbox.endpoint, { exec });
  expect((await bed.plan(READER, "--timeout", "3s", ...flags)).output).toContain("Kubernetes token");
  await expect.poll(() => readFileSync(note, "utf8")).toBe("ended\n");
});

it("names a context that the kubeconfig lacks", async () => {
  const bed = await startBed();
  const run = await bed.plan(READER, ...kubeconfig(bed, bed.sandbox.endpoint).slice(0, 2));
  expect(run.json.errors).toMatchObject([
    { code: "bad-kubeconfig", message: expect.stringContaining("elsewhere") },
  ]);
});
