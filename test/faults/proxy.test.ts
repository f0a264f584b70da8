import { createHash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { irsa, startBed } from "../support/index.ts";
import { makeCertificate, overTls, serve, startProxy, startSocksProxy } from "./support/tls.ts";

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

  it("signs in with SSO through the proxy and the CA bundle, renewing the token too", async () => {
    const { bed, env, proxy, awsAuthority } = await behindProxy();
    const keys = { ...bed.scene.credentialsFor(bed.scene.callerArn), sessionToken: "t", expiration: 4e12 };
    const portal = await serve(() => JSON.stringify({ roleCredentials: keys }));
    const oidc = await serve(() => JSON.stringify({ accessToken: "new", expiresIn: 3600 }));
    const [AWS_ENDPOINT_URL_SSO, AWS_ENDPOINT_URL_SSO_OIDC] = [
      await overTls(portal.origin, awsAuthority),
      await overTls(oidc.origin, awsAuthority),
    ];
    bed.write(
      `[profile sso]\nsso_session = work\nsso_account_id = 111122223333\nsso_role_name = Admin
[sso-session work]\nsso_region = us-east-1\nsso_start_url = https://example.test/start\n`,
      ".aws/config",
    );
    const token = {
      accessToken: "old",
      expiresAt: "2020-01-01T00:00:00Z",
      clientId: "c",
      clientSecret: "s",
      refreshToken: "r",
    };
    bed.write(
      JSON.stringify(token),
      `.aws/sso/cache/${createHash("sha1").update("work").digest("hex")}.json`,
    );
    bed.runOptions = { env: { ...env, AWS_ENDPOINT_URL_SSO, AWS_ENDPOINT_URL_SSO_OIDC } };
    const run = await bed.plan(FILE, "--profile", "sso");
    expect(run.code, run.output).toBe(0);
    expect([...proxy.tunnels]).toEqual(
      expect.arrayContaining([AWS_ENDPOINT_URL_SSO, AWS_ENDPOINT_URL_SSO_OIDC]),
    );
    expect(run.calls[0]?.accessKeyId).toBe(keys.accessKeyId);
  });

  it.each([
    ["127.0.0.1", 0],
    ["another.name.test", 1],
  ])(
    "reaches Kubernetes by a SOCKS proxy-url, which looks the name up, and verifies it as %s",
    async (name, code) => {
      const { bed } = await behindProxy();
      const socks = await startSocksProxy();
      const described = bed.scene.call("eks:DescribeCluster", { name: "prod" }) as {
        cluster: { endpoint: string };
      };
      const server = described.cluster.endpoint.replace("127.0.0.1", "localhost");
      const kubeconfig = {
        "current-context": "bastion",
        contexts: [{ name: "bastion", context: { cluster: "prod" } }],
        clusters: [{ name: "prod", cluster: { server, "proxy-url": socks.url, "tls-server-name": name } }],
      };
      const run = await bed.plan(FILE, "--kubeconfig", bed.write(JSON.stringify(kubeconfig), "kubeconfig"));
      expect(run.code, run.output).toBe(code);
      expect([...socks.tunnels]).toEqual([new URL(server).origin]);
      expect(run.calls.some(({ service }) => service === "kubernetes")).toBe(code === 0);
    },
  );

  it("says that the proxy refused, and does not print its password", async () => {
    const { bed, env, proxy } = await behindProxy();
    bed.runOptions = { env: { ...env, HTTPS_PROXY: proxy.url.replace(PASSWORD, "wrong-password") } };
    const run = await bed.plan(FILE, "-v");
    expect(run.code).toBe(1);
    expect(run.json.errors[0]?.message).toMatch(/407.*HTTPS_PROXY/);
    expect(run.output).not.toContain("wrong-password");
  });
});
