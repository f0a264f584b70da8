import { describe, expect, it } from "vitest";
import { irsa, startBed } from "../support/index.ts";
import { makeCertificate, overTls, startProxy } from "./support/tls.ts";

const FILE = { serviceAccounts: [irsa("apps/reader")] };
const PASSWORD = "proxy-password";

/** AWS and Kubernetes each have a TLS endpoint and an authority of their own. */
async function behindProxy() {
  const bed = await startBed();
  const [awsAuthority, clusterAuthority] = [
    await makeCertificate(bed.dir, "aws"),
    await makeCertificate(bed.dir, "cluster"),
  ];
  const aws = await overTls(bed.sandbox.endpoint, awsAuthority);
  const kubernetes = await overTls(bed.sandbox.endpoint, clusterAuthority);
  bed.prod.state.front = { origin: kubernetes, certificate: clusterAuthority.cert };
  const proxy = await startProxy(`me:${PASSWORD}`);
  const env = { AWS_ENDPOINT_URL: aws, AWS_CA_BUNDLE: awsAuthority.path, HTTPS_PROXY: proxy.url };
  bed.runOptions = { env };
  return { bed, env, proxy, aws, kubernetes, awsAuthority };
}

describe("behind a proxy", () => {
  it("tunnels to AWS, trusted by AWS_CA_BUNDLE, and to Kubernetes, trusted by the cluster's authority", async () => {
    const { bed, proxy, aws, kubernetes } = await behindProxy();
    const run = await bed.expectApplied(FILE, "-v");
    expect(proxy.tunnels).toEqual(new Set([aws, kubernetes]));
    expect(bed.prod.serviceAccount("apps/reader")).toBeDefined();
    expect(run.output).not.toContain(PASSWORD);
  });

  it("goes straight to a host that NO_PROXY names", async () => {
    const { bed, env, proxy, aws, kubernetes } = await behindProxy();
    bed.runOptions = { env: { ...env, NO_PROXY: `example.test,${new URL(kubernetes).host}` } };
    const run = await bed.plan(FILE);
    expect(run.code, run.output).toBe(0);
    expect(run.calls.some(({ service }) => service === "kubernetes")).toBe(true);
    expect(proxy.tunnels).toEqual(new Set([aws]));
  });

  it("sends nothing to an AWS endpoint that it cannot verify, and names the setting", async () => {
    const { bed, env } = await behindProxy();
    bed.runOptions = { env: { ...env, AWS_CA_BUNDLE: undefined } };
    const run = await bed.plan(FILE);
    expect(run.code).toBe(1);
    expect(run.json.errors[0]?.message).toMatch(/certificate.*AWS_CA_BUNDLE/);
    expect(run.calls).toEqual([]);
  });

  it("sends no token to a Kubernetes endpoint that the cluster's authority did not sign", async () => {
    const { bed, awsAuthority, kubernetes } = await behindProxy();
    bed.prod.state.front = { origin: kubernetes, certificate: awsAuthority.cert };
    const run = await bed.plan(FILE);
    expect(run.code).toBe(1);
    expect(run.change("service-account/apps/reader").blocked?.message).toContain("certificate");
    expect(run.calls.filter(({ service }) => service === "kubernetes")).toEqual([]);
  });

  it("says that the proxy refused, and does not print its password", async () => {
    const { bed, env, proxy } = await behindProxy();
    bed.runOptions = { env: { ...env, HTTPS_PROXY: proxy.url.replace(PASSWORD, "wrong-password") } };
    const run = await bed.plan(FILE, "-v");
    expect(run.code).toBe(1);
    expect(run.json.errors[0]?.message).toMatch(/407.*HTTPS_PROXY/);
    expect(run.output).not.toContain("wrong-password");
  });
});
