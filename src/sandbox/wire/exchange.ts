import type { IncomingHttpHeaders } from "node:http";
import type { ApiError } from "../core/errors.ts";
import type { Document } from "../core/state.ts";
import type { AwsService } from "../operations.ts";

export type Service = AwsService | "kubernetes";

/** One request in the call log. */
export interface Call {
  service: Service;
  /** `CreateStack`; for Kubernetes a verb and a resource, such as `patch serviceaccounts`. */
  operation: string;
  /** The IAM action, such as `eks:CreateAccessEntry`; for Kubernetes `kubernetes:patch:serviceaccounts`. */
  action: string;
  /** Other IAM actions that the call needed, such as `iam:PassRole`. */
  alsoNeeds: string[];
  isWrite: boolean;
  region: string;
  /** The caller's role or user ARN. */
  caller: string;
  /** The key that signed the request or its token. Empty if there is none, or the token has expired. */
  accessKeyId: string;
  /** As sent: values of the query protocol are all text. Kubernetes has `cluster`, `namespace`, `name` and `body`. */
  params: Document;
  /** The HTTP status, or 0 while there is none: the call is running, hangs or was dropped. */
  status: number;
  /** The error code, if it failed. */
  error?: string;
  /** Whether the operation ran and succeeded, whatever became of its reply. */
  done: boolean;
  at: number;
}

export interface HttpRequest {
  method: string;
  /** Still percent-encoded. */
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface HttpReply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/** A request that its protocol has decoded, ready to be run and answered. */
export interface Exchange {
  call: Pick<
    Call,
    "service" | "operation" | "action" | "isWrite" | "region" | "caller" | "accessKeyId" | "params"
  >;
  run(needs: (action: string) => void): HttpReply;
  fail(error: ApiError): HttpReply;
}

export function jsonReply(status: number, body: unknown, headers: Record<string, string> = {}): HttpReply {
  return { status, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) };
}

/** A parameter that repeats becomes a list. */
export function queryFields(query: URLSearchParams): Document {
  const fields = [...query.keys()].map((key) => [
    key,
    query.getAll(key).length > 1 ? query.getAll(key) : query.get(key),
  ]);
  return Object.fromEntries(fields);
}

/** Leaves a badly encoded segment as it is, so that it is reported as a name that does not exist. */
export function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
