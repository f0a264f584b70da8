import type { JsonObject, StringMap } from "../../model/json.ts";

export type IamWrite = { role: string } & (
  | { op: "CreateRole"; trust: JsonObject[]; boundary?: string; tags: StringMap }
  | { op: "DeleteRole" }
  | { op: "SetTrust"; trust: JsonObject[] }
  | { op: "AttachPolicy"; arn: string }
  | { op: "DetachPolicy"; arn: string }
  | { op: "PutInlinePolicy"; name: string; document: JsonObject }
  | { op: "DeleteInlinePolicy"; name: string }
  | { op: "SetBoundary"; arn: string }
  | { op: "RemoveBoundary" }
  | { op: "TagRole"; tags: StringMap }
  | { op: "UntagRole"; keys: string[] }
);
