import type http from "node:http";
import { messageOf } from "../model/failure.ts";
import { agentFor, type NetworkSettings, type TlsSettings } from "../net/agents.ts";
import { CallError, type CallErrorKind, networkErrorKind, orAbsent, redact } from "../net/call-error.ts";
import { allPages, type CallerOptions, callWithRetries } from "../net/caller.ts";
import { exchange, type Reply } from "../net/exchange.ts";
import type { KubeObject } from "../model/kube-object.ts";

export const KUBERNETES = "kubernetes";

/** A private endpoint drops packets, so until it has answered once, patience is short. */
const FIRST_CONTACT_MS = 5000;
const PAGE_SIZE = 500;

export interface KubeConnection {
  server: string;
  proxy?: string;
  /** `renew` is set after the server refused the last answer. */
  authenticate(renew: boolean): Promise<{ token?: string; tls: TlsSettings }>;
}

const ADVICE: Partial<Record<CallErrorKind, string>> = {
  denied:
    "Give the caller access to the cluster; `idrecon permissions -f FILE` prints the RBAC that a run needs.",
  unreachable: "If the endpoint is private, run from its network or pass --kubeconfig for a tunnel.",
};

/** The few Kubernetes verbs that identity needs. */
export class KubeClient {
  private readonly connect: () => Promise<KubeConnection>;
  private readonly network: NetworkSettings;
  private readonly options: CallerOptions;
  private connection: Promise<KubeConnection> | undefined;
  private agent: { cert?: string; agent: Promise<http.Agent> } | undefined;
  private hasAnswered = false;
  private unreachable: CallError | undefined;

  constructor(connect: () => Promise<KubeConnection>, network: NetworkSettings, options: CallerOptions) {
    this.connect = connect;
    this.network = network;
    this.options = options;
  }

  get<T = KubeObject>(path: string): Promise<T | undefined> {
    return orAbsent(this.request<T>("GET", path));
  }

  /** `keep` reduces each item as its page arrives, as a large cluster's pods would fill the memory. */
  list<Item, Kept>(
    path: string,
    keep: (item: Item) => Kept,
    filter: Record<string, string> = {},
  ): Promise<Kept[]> {
    return allPages(async (token) => {
      const query = new URLSearchParams({ ...filter, limit: String(PAGE_SIZE) });
      if (token) query.set("continue", token);
      type Page = { items?: Item[]; metadata?: { continue?: string } };
      const page = await this.request<Page>("GET", `${path}?${query.toString()}`);
      return [page.items?.map(keep), page.metadata?.continue];
    });
  }

  create<T = KubeObject>(collection: string, body: object): Promise<T> {
    return this.request("POST", `${collection}?fieldManager=idrecon`, body);
  }

  /** A `metadata.resourceVersion` in the patch makes it conditional. */
  patch<T = KubeObject>(path: string, body: object): Promise<T> {
    return this.request("PATCH", `${path}?fieldManager=idrecon`, body);
  }

  replace<T = KubeObject>(path: string, body: object): Promise<T> {
    return this.request("PUT", `${path}?fieldManager=idrecon`, body);
  }

  async delete(path: string, resourceVersion: string | undefined): Promise<void> {
    await orAbsent(this.request("DELETE", path, { preconditions: { resourceVersion } }));
  }

  private async request<T>(method: string, path: string, body?: object): Promise<T> {
    const connection = await (this.connection ??= this.connect());
    const name = `Kubernetes ${method} ${path.split("?")[0]}`;
    const send = async (signal: AbortSignal): Promise<T> => {
      if (this.unreachable) throw this.unreachable;
      let reply = await this.send(connection, { method, path, body, signal }, false);
      if (reply.status === 401) reply = await this.send(connection, { method, path, body, signal }, true);
      if (reply.status >= 300) throw refusal(name, reply);
      return JSON.parse(reply.body.toString()) as T;
    };
    const classify = (error: unknown): CallError => this.classify(error, name, connection.server);
    try {
      // An exec plugin's time is not the endpoint's.
      await connection.authenticate(false);
      const limitMs = this.hasAnswered ? undefined : FIRST_CONTACT_MS;
      return await callWithRetries({ name, send, classify, limitMs }, this.options);
    } catch (error) {
      if (error instanceof CallError && error.kind === "unreachable") this.unreachable ??= error;
      throw error;
    }
  }

  private async send(
    connection: KubeConnection,
    { method, path, body, signal }: { method: string; path: string; body?: object; signal: AbortSignal },
    renew: boolean,
  ): Promise<Reply> {
    const { token, tls } = await connection.authenticate(renew);
    const { origin, pathname } = new URL(connection.server);
    if (!this.agent || this.agent.cert !== tls.cert) {
      const proxy = connection.proxy ?? this.network.proxyFor(origin);
      this.agent = { cert: tls.cert, agent: agentFor(origin, proxy, tls, this.network.caBundle) };
    }
    const text = body && JSON.stringify(body);
    const headers: http.OutgoingHttpHeaders = { accept: "application/json", "user-agent": "idrecon" };
    if (token) headers.authorization = `Bearer ${token}`;
    if (text) {
      headers["content-type"] = method === "PATCH" ? "application/merge-patch+json" : "application/json";
      headers["content-length"] = Buffer.byteLength(text);
    }
    const options = {
      method,
      path: pathname.replace(/\/$/, "") + path,
      headers,
      agent: await this.agent.agent,
    };
    const reply = await exchange(origin, options, text, signal);
    this.hasAnswered = true;
    return reply;
  }

  private classify(error: unknown, name: string, server: string): CallError {
    if (error instanceof CallError) return error;
    const cause = redact(messageOf(error) || String((error as NodeJS.ErrnoException).code));
    const broke = networkErrorKind(error) === "transient" || error instanceof SyntaxError;
    const silent = error instanceof Error && error.name === "TimeoutError";
    if (this.hasAnswered || (broke && !silent)) {
      return new CallError("transient", KUBERNETES, `${name} failed: ${cause}.`);
    }
    const message = `The Kubernetes API at ${redact(server)} is unreachable: ${cause}. ${ADVICE.unreachable}`;
    return new CallError("unreachable", KUBERNETES, message);
  }
}

function refusal(name: string, reply: Reply): CallError {
  const status = parseStatus(reply.body.toString());
  const kind = refusalKind(reply.status, status !== undefined);
  const cause = redact(status?.message ?? "the reply is not a Kubernetes status").replace(/\.$/, "");
  return new CallError(
    kind,
    KUBERNETES,
    `${name} failed: ${reply.status} ${cause}. ${ADVICE[kind] ?? ""}`.trim(),
  );
}

function refusalKind(status: number, fromKubernetes: boolean): CallErrorKind {
  if (status === 401 || status === 403) return "denied";
  // A 404 from a proxy or the wrong server says nothing about the object.
  if (status === 404 && fromKubernetes) return "not-found";
  if (status === 409) return "conflict";
  if (status === 429) return "throttled";
  return status >= 500 ? "transient" : "invalid";
}

function parseStatus(text: string): { message?: string } | undefined {
  try {
    const body = JSON.parse(text) as { kind?: string; message?: string };
    return body.kind === "Status" ? body : undefined;
  } catch {
    return undefined;
  }
}
