import http from "node:http";
import https from "node:https";
import { checkServerIdentity, type PeerCertificate } from "node:tls";

const SOCKS = /^socks(4a?|5h?)?:/i;

export interface NetworkSettings {
  /** The proxy for a URL, or the empty string. */
  proxyFor(url: string): string;
  /** PEM certificates that stand in for the system's when talking to AWS or to a proxy. */
  caBundle?: string;
  /** Closes every connection when it aborts. */
  closing?: AbortSignal;
}

export interface TlsSettings {
  ca?: string;
  cert?: string;
  key?: string;
  servername?: string;
  rejectUnauthorized?: boolean;
}

/** A keep-alive agent for one endpoint, through the proxy if that endpoint has one. */
export async function agentFor(
  url: string,
  proxy: string,
  tls: TlsSettings,
  { caBundle, closing }: NetworkSettings,
): Promise<http.Agent> {
  const agent = await newAgent(url, proxy, tls, caBundle);
  closing?.addEventListener("abort", () => agent.destroy());
  return agent;
}

async function newAgent(url: string, proxy: string, tls: TlsSettings, proxyCa?: string): Promise<http.Agent> {
  if (!url.startsWith("https:") && !SOCKS.test(proxy)) return new http.Agent({ keepAlive: true });
  if (!proxy) return new https.Agent({ keepAlive: true, ...tls });

  const agent = await proxyAgent(proxy, proxyCa);
  // The agent's own options secure the hop to the proxy; the endpoint's go with each connection.
  // It does not pass on a host that is an IP address, which would then be checked as "localhost".
  const host = tls.servername ?? new URL(url).hostname.replace(/^\[|\]$/g, "");
  const endpointTls = {
    ...tls,
    checkServerIdentity: (_name: string, certificate: PeerCertificate) =>
      checkServerIdentity(host, certificate),
  };
  const connect = agent.connect.bind(agent);
  agent.connect = (request, options) => connect(request, { ...options, ...endpointTls });
  return agent;
}

interface ProxyAgent extends http.Agent {
  connect(request: http.ClientRequest, options: object): Promise<unknown>;
}

async function proxyAgent(proxy: string, ca: string | undefined): Promise<ProxyAgent> {
  if (SOCKS.test(proxy)) {
    const { SocksProxyAgent } = await import("socks-proxy-agent");
    // As with kubectl, the proxy looks the name up: a private endpoint's may resolve only in its own network.
    return new SocksProxyAgent(proxy.replace(/^socks5:/i, "socks5h:"), { keepAlive: true });
  }
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  return new HttpsProxyAgent(proxy, { keepAlive: true, ca });
}
