import { randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { ApiError, reasonOf, SandboxError } from "./core/errors.ts";
import type { World } from "./core/world.ts";
import type { Faults, Verdict } from "./faults.ts";
import { advance } from "./jobs.ts";
import { awsExchange } from "./wire/aws.ts";
import type { Call, Exchange, HttpReply } from "./wire/exchange.ts";
import { kubernetesExchange } from "./wire/kubernetes.ts";

export interface ServerParts {
  world: World;
  faults: Faults;
  record(call: Call): void;
  /** Told of an exception that is no API error: a fault in the sandbox or in a hook. */
  crashed(error: unknown): void;
}

async function decode(world: World, incoming: IncomingMessage): Promise<Exchange> {
  const [path = "/", ...query] = (incoming.url ?? "/").split("?");
  const request = {
    method: incoming.method ?? "GET",
    path,
    query: new URLSearchParams(query.join("?")),
    headers: incoming.headers,
    body: await text(incoming),
  };
  return (path.startsWith("/kubernetes/") ? kubernetesExchange : awsExchange)(world, request);
}

function authorize(world: World, call: Call, action: string): void {
  if (action !== call.action) call.alsoNeeds.push(action);
  if (!world.denies(action)) return;
  const code = call.service === "eks" ? "AccessDeniedException" : "AccessDenied";
  throw new ApiError(
    403,
    code,
    `User: ${call.caller} is not authorized to perform: ${action} on resource: *`,
  );
}

async function answer(parts: ServerParts, exchange: Exchange, call: Call): Promise<HttpReply | Verdict> {
  const { world, faults } = parts;
  const failed = (error: unknown) => {
    if (!(error instanceof ApiError)) parts.crashed(error);
    const failure = error instanceof ApiError ? error : new ApiError(500, "InternalFailure", reasonOf(error));
    call.error = failure.code;
    return exchange.fail(failure);
  };
  const run = () => {
    try {
      advance(world);
      const reply = exchange.run((action) => authorize(world, call, action));
      call.done = true;
      if (call.isWrite || call.operation === "AssumeRole") world.onChange();
      return reply;
    } catch (error) {
      return failed(error);
    }
  };
  try {
    const verdict = await faults.intercept("before", call);
    if (verdict) return verdict;
    const reply = run();
    return (await faults.intercept("after", call)) ?? reply;
  } catch (error) {
    return failed(error);
  }
}

async function serve(parts: ServerParts, incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const exchange = await decode(parts.world, incoming);
  const call: Call = { ...exchange.call, alsoNeeds: [], status: 0, done: false, at: Date.now() };
  parts.record(call);
  const reply = await answer(parts, exchange, call);
  if (reply === "drop") response.destroy();
  if (typeof reply === "string") return;
  call.status = reply.status;
  const date = new Date(Date.now() + parts.world.settings.clockAheadMs).toUTCString();
  const headers = { date, "x-amzn-requestid": randomUUID(), "content-length": Buffer.byteLength(reply.body) };
  response.writeHead(reply.status, { ...reply.headers, ...headers }).end(reply.body);
}

export function listen(parts: ServerParts, port: number): Promise<Server> {
  // Idle connections stay open, so that a client never races the server's closing of one.
  const server = createServer({ keepAliveTimeout: 0, noDelay: true }, (incoming, response) => {
    // This rejects only when the client goes away in the middle of its request.
    serve(parts, incoming, response).catch(() => response.destroy());
  });
  return new Promise((resolve, reject) => {
    server.once("error", (error) => {
      const message = `The sandbox cannot listen on 127.0.0.1:${port} (${error.message}). Choose another port.`;
      reject(new SandboxError("sandbox-port", message));
    });
    server.listen({ port, host: "127.0.0.1", backlog: 4096 }, () => resolve(server));
  });
}
