import { STACK_READ_OPERATIONS } from "./cfn/read-api.ts";
import { STACK_WRITE_OPERATIONS } from "./cfn/write-api.ts";
import { ApiError, invalidParameter, validationError } from "./core/errors.ts";
import { Params } from "./core/params.ts";
import type { Document } from "./core/state.ts";
import type { ApiRequest, Operations } from "./core/world.ts";
import { ADDON_OPERATIONS } from "./eks/addon-api.ts";
import { ASSOCIATION_OPERATIONS } from "./eks/associations.ts";
import { CLUSTER_OPERATIONS } from "./eks/clusters.ts";
import { COMPUTE_OPERATIONS } from "./eks/compute.ts";
import { ENTRY_OPERATIONS } from "./eks/entry-api.ts";
import { OTHER_ACCESS_OPERATIONS } from "./eks/other-access.ts";
import { TAG_OPERATIONS } from "./eks/tags.ts";
import { ACCOUNT_OPERATIONS } from "./iam/account-api.ts";
import { ROLE_OPERATIONS } from "./iam/role-api.ts";
import { STS_OPERATIONS } from "./iam/sts.ts";

export type AwsService = "sts" | "iam" | "eks" | "cloudformation";

const SERVICES: Record<AwsService, Operations> = {
  sts: STS_OPERATIONS,
  iam: { ...ROLE_OPERATIONS, ...ACCOUNT_OPERATIONS },
  cloudformation: { ...STACK_READ_OPERATIONS, ...STACK_WRITE_OPERATIONS },
  eks: {
    ...CLUSTER_OPERATIONS,
    ...COMPUTE_OPERATIONS,
    ...ASSOCIATION_OPERATIONS,
    ...ENTRY_OPERATIONS,
    ...ADDON_OPERATIONS,
    ...OTHER_ACCESS_OPERATIONS,
    ...TAG_OPERATIONS,
  },
};

export function isAwsWrite(service: AwsService, operation: string): boolean {
  return service !== "sts" && !/^(Get|List|Describe|Simulate)/.test(operation);
}

export function unsupported(what: string): ApiError {
  return new ApiError(400, "UnsupportedOperation", `The idrecon sandbox does not model ${what}.`);
}

export function runOperation(
  service: AwsService,
  operation: string,
  raw: Document,
  request: Omit<ApiRequest, "params">,
): Document {
  const handler = Object.hasOwn(SERVICES[service], operation) ? SERVICES[service][operation] : undefined;
  if (!handler) throw unsupported(`${service}:${operation}`);
  return handler({
    ...request,
    params: new Params(raw, service === "eks" ? invalidParameter : validationError),
  });
}
