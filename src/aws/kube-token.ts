import type { STSClient } from "@aws-sdk/client-sts";
import { isCallError } from "../net/call-error.ts";
import { domainOfRegion } from "../model/arn.ts";
import { queryString } from "./handler.ts";

/** EKS accepts a token for 15 minutes. */
const RENEW_AFTER_MS = 10 * 60_000;
const CHECK_PAUSE_MS = 2000;

/** An EKS token is a presigned GetCallerIdentity request. Making one sends nothing. */
export function createTokenSource(
  sts: STSClient,
  region: string,
  askSts: () => Promise<unknown>,
): (cluster: string, renew: boolean) => Promise<string> {
  const tokens = new Map<string, { madeAt: number; token: Promise<string> }>();
  let check: { at: number; done: Promise<unknown> } | undefined;

  /** Kubernetes' 401 gives no reason. If the keys have expired, a call to STS renews them or says why not. */
  function checkKeys(): Promise<unknown> {
    if (!check || Date.now() - check.at > CHECK_PAUSE_MS) {
      const done = askSts().catch((error: unknown) => {
        if (isCallError(error, "credentials")) throw error;
      });
      check = { at: Date.now(), done };
    }
    return check.done;
  }

  return async (cluster, renew) => {
    const cached = tokens.get(cluster);
    if (cached && !renew && Date.now() - cached.madeAt < RENEW_AFTER_MS) return cached.token;
    if (renew) await checkKeys();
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
  const hostname = `sts.${region}.${domainOfRegion(region)}`;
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
