import type http from "node:http";
import { agentFor, type NetworkSettings } from "../net/agents.ts";
import { exchange } from "../net/exchange.ts";

interface SignedRequest {
  protocol: string;
  hostname: string;
  port?: number;
  method: string;
  path: string;
  query?: Record<string, string | string[] | null>;
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

export interface RequestHandler {
  handle(
    request: SignedRequest,
  ): Promise<{ response: { statusCode: number; headers: object; body: Uint8Array } }>;
  /** How far this machine's clock was ahead of the time in the last answer. */
  clockAheadMs(): number | undefined;
}

/**
 * The signal that ends a call, by the call's input and then by its request. Passed as an option of `send`,
 * it would have the SDK build its middleware afresh for every call.
 */
export const abortSignals: WeakMap<object, AbortSignal> = new WeakMap();

interface MiddlewareArgs {
  input: object;
  request: object;
}

/** Middleware for the last step before the handler. */
export function carrySignal<Reply>(next: (args: MiddlewareArgs) => Reply): (args: MiddlewareArgs) => Reply {
  return (args) => {
    const signal = abortSignals.get(args.input);
    if (signal) abortSignals.set(args.request, signal);
    return next(args);
  };
}

/** The SDK's own handler reads neither the proxy variables nor a CA bundle, and picks no agent by host. */
export function createRequestHandler(network: NetworkSettings): RequestHandler {
  const agents = new Map<string, Promise<http.Agent>>();
  const { caBundle } = network;
  let last: { date: string; at: number } | undefined;

  return {
    clockAheadMs() {
      const aheadMs = last ? last.at - Date.parse(last.date) : Number.NaN;
      return Number.isNaN(aheadMs) ? undefined : aheadMs;
    },
    async handle(request) {
      const origin = `${request.protocol}//${request.hostname}${request.port ? `:${request.port}` : ""}`;
      const agent =
        agents.get(origin) ?? agentFor(origin, network.proxyFor(origin), { ca: caBundle }, network);
      agents.set(origin, agent);
      const { method, body } = request;
      const headers = { "user-agent": "idrecon", ...request.headers };
      const path = request.path + queryString(request.query ?? {});
      const reply = await exchange(
        origin,
        { method, path, headers, agent: await agent },
        body,
        abortSignals.get(request),
      );
      last = { date: reply.headers.date ?? "", at: Date.now() };
      return { response: { statusCode: reply.status, headers: reply.headers, body: reply.body } };
    },
  };
}

export function queryString(query: NonNullable<SignedRequest["query"]>): string {
  const pairs = Object.entries(query).flatMap(([key, values]) =>
    [values ?? ""].flat().map((value) => `${escapeUri(key)}=${escapeUri(value)}`),
  );
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

/** RFC 3986, as request signing has it. */
function escapeUri(text: string): string {
  return encodeURIComponent(text).replace(
    /[!'()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}
