import { ApiError, invalidParameter } from "../core/errors.ts";
import type { Document } from "../core/state.ts";
import { parseDocument } from "../core/values.ts";
import type { World } from "../core/world.ts";
import { callerOf } from "../iam/sts.ts";
import { type AwsService, isAwsWrite, runOperation, unsupported } from "../operations.ts";
import { routeEks } from "./eks-routes.ts";
import { type Exchange, type HttpReply, type HttpRequest, jsonReply, queryFields } from "./exchange.ts";
import { parseForm, queryError, queryReply } from "./query.ts";

const SERVICE_OF_VERSION = new Map<unknown, AwsService>([
  ["2011-06-15", "sts"],
  ["2010-05-08", "iam"],
  ["2010-05-15", "cloudformation"],
]);

interface Decoded {
  service: AwsService;
  operation: string;
  params: Document;
  /** Why the request cannot be run. */
  fault?: ApiError;
  reply: (result: Document) => HttpReply;
  fail: (error: ApiError) => HttpReply;
}

function decodeQuery(request: HttpRequest, signedFor: string): Decoded {
  const { Action, Version, ...params } = parseForm(
    request.body ? new URLSearchParams(request.body) : request.query,
  );
  const operation = typeof Action === "string" ? Action : "Unknown";
  const service = SERVICE_OF_VERSION.get(Version);
  return {
    service: service ?? "sts",
    operation,
    params,
    fault: service ? undefined : unsupported(`the service ${signedFor}`),
    reply: (result) => queryReply(operation, result),
    fail: queryError,
  };
}

function decodeRest({ method, path, query, body }: HttpRequest, signedFor: string): Decoded {
  const route = signedFor === "eks" ? routeEks(method, path) : undefined;
  const fields = body ? parseDocument(body) : {};
  const malformed = fields ? undefined : invalidParameter("The request body is not a JSON object.");
  return {
    service: "eks",
    operation: route?.operation ?? "Unknown",
    params: { ...queryFields(query), ...fields, ...route?.labels },
    fault: route ? malformed : unsupported(`${signedFor} ${method} ${path}`),
    reply: (result) => jsonReply(200, result),
    fail: ({ status, code, message }) =>
      jsonReply(status, { __type: code, message }, { "x-amzn-errortype": code }),
  };
}

export function awsExchange(world: World, request: HttpRequest): Exchange {
  const scope =
    request.query.get("X-Amz-Credential") ??
    /Credential=([^,\s]+)/.exec(request.headers.authorization ?? "")?.[1];
  const [accessKeyId = "", , region = "", signedFor = ""] = scope?.split("/") ?? [];
  const isQuery = request.path === "/" && !request.headers["x-amz-target"];
  const { service, operation, params, fault, reply, fail } = (isQuery ? decodeQuery : decodeRest)(
    request,
    signedFor,
  );
  const caller = callerOf(world, accessKeyId);
  const isWrite = !fault && isAwsWrite(service, operation);
  return {
    call: {
      service,
      operation,
      action: `${service}:${operation}`,
      isWrite,
      region,
      caller: caller.principalArn,
      accessKeyId,
      params,
    },
    run(needs) {
      if (!scope) {
        throw new ApiError(
          403,
          "MissingAuthenticationToken",
          "This is the idrecon sandbox, not AWS. Sign requests with any keys.",
        );
      }
      if (fault) throw fault;
      if (operation !== "GetCallerIdentity") needs(`${service}:${operation}`);
      return reply(runOperation(service, operation, params, { world, region, caller, needs }));
    },
    fail,
  };
}
