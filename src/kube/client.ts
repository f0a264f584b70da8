import type http from "node:http";
import { messageOf } from "../model/failure.ts";
import { agentFor, type NetworkSettings, type TlsSettings } from "../net/agents.ts";
import { CallError, isCallError, networkErrorKind, orAbsent, redact } from "../net/call-error.ts";
import { allPages, type CallerOptions, callWithRetries } from "../net/caller.ts";
import { exchange, type Reply } from "../net/exchange.ts";
import type { KubeObject } from "../model/kube-object.ts";
import { ExpiredListing, KUBERNETES, refusal, TransientRefusal } from "./refusals.ts";

/** A private endpoint drops packets, so until it has answered once, there is little time to connect. */
const FIRST_CONNECTION_MS = 5000;
/** A server that has accepted the connection may still be slow, as it checks a new token with STS. */
const FIRST_ANSWER_MS = 20_000;
const AUTHENTICATION_LIMIT_MS = 90_000;
const PAGE_SIZE = 500;
const PAGED_ATTEMPTS = 3;

export interface KubeConnection {
  server: string;
  proxy?: string;
  /** `renew` is set after the server refused the last answer, and `signal` aborts when the wait is given up. */
  authenticate(renew: boolean, signal: AbortSignal): Promise<{ token?: string; tls: TlsSettings }>;
}

/** The few Kubernetes verbs that identity needs. */
export class KubeClient {
  /** Whether a call has been denied. */
  hasRefused = false;
  private readonly connect: () => Promise<KubeConnection>;
  private readonly network: NetworkSettings;
  private readonly options: CallerOptions;
  private connection: Promise<KubeConnection> | undefined;
  private agent: { cert?: string; agent: Promise<http.Agent> } | undefined;
  private hasAnswered = false;
  private hasAdmitted = false;
  private accessIsChanging = false;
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
  async list<Item, Kept>(
    path: string,
    keep: (item: Item) => Kept,
    filter: Record<string, string> = {},
  ): Promise<Kept[]> {
    for (let attempt = 0; attempt < PAGED_ATTEMPTS; attempt++) {
      try {
        return await this.pages(path, keep, { ...filter, limit: String(PAGE_SIZE) });
      } catch (error) {
        if (!(error instanceof ExpiredListing)) throw error;
      }
    }
    // A listing in one piece cannot expire.
    return this.pages(path, keep, filter);
  }

  private pages<Item, Kept>(
    path: string,
    keep: (item: Item) => Kept,
    parameters: Record<string, string>,
  ): Promise<Kept[]> {
    return allPages(async (token) => {
      const query = new URLSearchParams(parameters);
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

  /** The caller's own access is changing, and the API server may refuse it for a while, so denials are retried. */
  expectRefusals(): void {
    this.accessIsChanging = true;
  }

  private async request<T>(method: string, path: string, body?: object): Promise<T> {
    const connection = await (this.connection ??= this.connect());
    const name = `Kubernetes ${method} ${path.split("?")[0]}`;
    const send = async (signal: AbortSignal): Promise<T> => {
      if (this.unreachable) throw this.unreachable;
      let reply = await this.send(connection, { method, path, body, signal }, false);
      if (reply.status === 401) reply = await this.send(connection, { method, path, body, signal }, true);
      this.hasAdmitted ||= reply.status < 300 || reply.status === 404;
      if (reply.status < 300) return JSON.parse(reply.body.toString()) as T;
      const error = refusal(name, reply, this.hasAdmitted);
      const mayPass = error.kind === "denied" && (reply.status === 401 || this.accessIsChanging);
      throw mayPass && this.hasAdmitted ? new TransientRefusal(error) : error;
    };
    const classify = (error: unknown): CallError => this.classify(error, name, connection);
    try {
      // An exec plugin's time is not the endpoint's.
      await this.authenticate(connection, false);
      const limitMs = this.hasAnswered ? undefined : FIRST_ANSWER_MS;
      return await callWithRetries({ name, send, classify, limitMs, reads: method === "GET" }, this.options);
    } catch (caught) {
      const error = caught instanceof TransientRefusal ? caught.lasting : caught;
      if (isCallError(error, "unreachable")) this.unreachable ??= error;
      this.hasRefused ||= isCallError(error, "denied");
      throw error;
    }
  }

  /** Ends with the run, even if a plugin or a credential process does not. */
  private async authenticate(
    connection: KubeConnection,
    renew: boolean,
  ): ReturnType<KubeConnection["authenticate"]> {
    const { lifetime } = this.options;
    if (!lifetime.mayRead) throw lifetime.stoppedError();
    try {
      return await lifetime.bound(AUTHENTICATION_LIMIT_MS, (signal) =>
        connection.authenticate(renew, signal),
      );
    } catch (error) {
      if (error instanceof CallError) throw error;
      if (lifetime.stopped) throw lifetime.stoppedError("the making of a Kubernetes token");
      const cause = redact(messageOf(error).split("\n")[0] ?? "").replace(/\.$/, "");
      const message = `No Kubernetes token could be made: ${cause}. Renew your credentials, then run again.`;
      throw new CallError("credentials", KUBERNETES, message);
    }
  }

  private async send(
    connection: KubeConnection,
    { method, path, body, signal }: { method: string; path: string; body?: object; signal: AbortSignal },
    renew: boolean,
  ): Promise<Reply> {
    const { token, tls } = await this.authenticate(connection, renew);
    const { origin, pathname } = new URL(connection.server);
    if (!this.agent || this.agent.cert !== tls.cert) {
      const proxy = connection.proxy ?? this.network.proxyFor(origin);
      this.agent = { cert: tls.cert, agent: agentFor(origin, proxy, tls, this.network) };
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
    const connectMs = this.hasAnswered ? undefined : FIRST_CONNECTION_MS;
    const reply = await exchange(origin, options, text, signal, connectMs);
    this.hasAnswered = true;
    return reply;
  }

  private classify(error: unknown, name: string, { server, proxy }: KubeConnection): CallError {
    if (error instanceof CallError) return error;
    const cause = redact(messageOf(error) || String((error as NodeJS.ErrnoException).code));
    const broke = networkErrorKind(error) === "transient" || error instanceof SyntaxError;
    const silent = error instanceof Error && error.name === "TimeoutError";
    if (this.hasAnswered || (broke && !silent)) {
      return new CallError("transient", KUBERNETES, `${name} failed: ${cause}.`);
    }
    const advice = proxy
      ? `Check that the kubeconfig's proxy-url, ${redact(proxy)}, is up and leads there.`
      : "If the endpoint is private, run from its network or pass --kubeconfig for a tunnel.";
    const message = `The Kubernetes API at ${redact(server)} is unreachable: ${cause}. ${advice}`;
    return new CallError("unreachable", KUBERNETES, message);
  }
}
