import { randomUUID } from "node:crypto";
import type { ApiError } from "../core/errors.ts";
import type { Document } from "../core/state.ts";
import { isDocument } from "../core/values.ts";
import type { HttpReply } from "./exchange.ts";

/* The query protocol of STS, IAM and CloudFormation: a form in, XML out. */

type Field = [path: string[], value: string];

function nest(fields: Field[]): unknown {
  const groups = new Map<string, Field[]>();
  for (const [[head, ...rest], value] of fields) {
    if (head === undefined) return value;
    const group = groups.get(head) ?? [];
    groups.set(head, group);
    group.push([rest, value]);
  }
  const nested = Object.fromEntries([...groups].map(([key, group]) => [key, nest(group)]));
  return isDocument(nested.member) ? Object.values(nested.member) : nested;
}

/** Turns `Tags.member.1.Key=a` into `{ Tags: [{ Key: "a" }] }`. */
export function parseForm(form: URLSearchParams): Document {
  const nested = nest([...form].map(([key, value]) => [key.split(".", 16), value]));
  return isDocument(nested) ? nested : {};
}

const ENTITIES: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "\r": "&#xD;",
};

function toXml(value: unknown): string {
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) return value.map((item) => `<member>${toXml(item)}</member>`).join("");
  if (!isDocument(value)) return String(value).replace(/[&<>"\r]/g, (mark) => ENTITIES[mark] ?? mark);
  return Object.entries(value)
    .map(([key, item]) => (item === undefined ? "" : `<${key}>${toXml(item)}</${key}>`))
    .join("");
}

function xmlReply(status: number, body: Document): HttpReply {
  return { status, headers: { "content-type": "text/xml" }, body: toXml(body) };
}

export function queryReply(operation: string, result: Document): HttpReply {
  const response = { [`${operation}Result`]: result, ResponseMetadata: { RequestId: randomUUID() } };
  return xmlReply(200, { [`${operation}Response`]: response });
}

export function queryError({ status, code, message }: ApiError): HttpReply {
  const error = { Type: status >= 500 ? "Receiver" : "Sender", Code: code, Message: message };
  return xmlReply(status, { ErrorResponse: { Error: error, RequestId: randomUUID() } });
}
