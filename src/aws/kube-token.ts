import type { STSClient } from "@aws-sdk/client-sts";
import { queryString } from "./handler.ts";

/** EKS accepts a token for 15 minutes. */
const RENEW_AFTER_MS = 10 * 60_000;
const REFRESH_PAUSE_MS = 10_000;

const STS_DOMAINS: [regionPrefix: string, domain: string][] = [
  ["cn-", "amazonaws.com.cn"],
  ["us-iso-", "c2s.ic.gov"],
  ["us-isob-", "sc2s.sgov.gov"],
  ["us-isof-", "csp.hci.ic.gov"],
  ["eu-isoe-", "cloud.adc-e.uk"],
  ["eusc-", "amazonaws.eu"],
];

/** An EKS token is a presigned GetCallerIdentity request. Making one sends nothing. */
export function createTokenSource(
  sts: STSClient,
  region: string,
): (cluster: string, renew: boolean) => Promise<string> {
  const tokens = new Map<string, { madeAt: number; token: Promise<string> }>();
  let refresh: { at: number; done: Promise<unknown> } | undefined;

  /** Kubernetes may be the first to find that the keys have expired. */
  function refreshKeys(): Promise<unknown> {
    if (!refresh || Date.now() - refresh.at > REFRESH_PAUSE_MS) {
      refresh = { at: Date.now(), done: sts.config.credentials({ forceRefresh: true }).catch(() => {}) };
    }
    return refresh.done;
  }

  return async (cluster, renew) => {
    const cached = tokens.get(cluster);
    if (cached && !renew && Date.now() - cached.madeAt < RENEW_AFTER_MS) return cached.token;
    if (renew) await refreshKeys();
    const token = presign(sts, region, cluster);
    tokens.set(cluster, { madeAt: Date.now(), token });
    token.catch(() => tokens.delete(cluster));
    return token;
  };
}

interface Presigner {
  presign(request: object, options: { expiresIn: number }): Promise<{ query?: Record<string, string> }>;
}

async function presign(sts: STSClient, region: string, cluster: string): Promise<string> {
  const domain = STS_DOMAINS.find(([prefix]) => region.startsWith(prefix))?.[1] ?? "amazonaws.com";
  const hostname = `sts.${region}.${domain}`;
  const signer = (await sts.config.signer()) as unknown as Presigner;
  const request = {
    method: "GET",
    protocol: "https:",
    hostname,
    path: "/",
    query: { Action: "GetCallerIdentity", Version: "2011-06-15" },
    headers: { host: hostname, "x-k8s-aws-id": cluster },
  };
  const signed = await signer.presign(request, { expiresIn: 60 });
  const url = `https://${hostname}/${queryString(signed.query ?? {})}`;
  return `k8s-aws-v1.${Buffer.from(url).toString("base64url")}`;
}
