import { ApiError, validationError } from "../core/errors.ts";
import type { Caller } from "../core/state.ts";
import { digest, parsePrincipal, randomText } from "../core/values.ts";
import type { Operations, World } from "../core/world.ts";
import { trustAllows } from "./documents.ts";
import { findPrincipal, findRole } from "./roles.ts";

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
}

/** Signatures are not checked, so one secret serves every key. */
export const DEFAULT_CREDENTIALS: Readonly<Credentials> = {
  accessKeyId: "SANDBOXDEPLOYER",
  secretAccessKey: "sandbox-secret-not-for-aws",
};

export const DEFAULT_CALLER_ROLE = "deployer";

/** A key that the sandbox did not issue belongs to the default caller, so any dummy keys work. */
export function callerOf(world: World, accessKeyId: string): Caller {
  const fallback = { principalArn: world.iamArn(`role/${DEFAULT_CALLER_ROLE}`), session: "sandbox" };
  return world.state.callers.get(accessKeyId) ?? fallback;
}

export function issueCredentials(world: World, caller: Caller): Credentials {
  const accessKeyId = `SANDBOX${randomText(13)}`;
  world.state.callers.set(accessKeyId, caller);
  return { ...DEFAULT_CREDENTIALS, accessKeyId };
}

/** The ARN by which STS knows the caller. */
export function sessionArn({ principalArn, session }: Caller): string {
  return principalArn.replace(/:iam::(\d+):role\/(?:.*\/)?(.+)$/, `:sts::$1:assumed-role/$2/${session}`);
}

function userId(world: World, { principalArn, session }: Caller): string {
  const id =
    findPrincipal(world, principalArn)?.id ?? `AROA${digest(principalArn).slice(0, 17).toUpperCase()}`;
  return principalArn.includes(":role/") ? `${id}:${session}` : id;
}

function mayAssume(world: World, caller: Caller, roleArn: string): boolean {
  const target = parsePrincipal(roleArn);
  if (target?.type !== "role") return false;
  // Other accounts are not modelled: their roles are taken to exist and to trust the caller.
  if (target.account !== world.state.account) return true;
  const role = findRole(world, target.name);
  const names = [caller.principalArn, world.iamArn("root"), world.state.account];
  return role?.arn === roleArn && trustAllows(role.trust, "AWS", names, "sts:AssumeRole");
}

export const STS_OPERATIONS: Operations = {
  GetCallerIdentity: ({ world, caller }) => ({
    UserId: userId(world, caller),
    Account: parsePrincipal(caller.principalArn)?.account ?? world.state.account,
    Arn: sessionArn(caller),
  }),
  AssumeRole({ world, caller, params }) {
    const assumed = { principalArn: params.text("RoleArn"), session: params.text("RoleSessionName") };
    if (!/^[\w+=,.@-]{2,64}$/.test(assumed.session))
      throw validationError("The roleSessionName is not valid.");
    if (!mayAssume(world, caller, assumed.principalArn)) {
      const message = `User: ${sessionArn(caller)} is not authorized to perform: sts:AssumeRole on resource: ${assumed.principalArn}`;
      throw new ApiError(403, "AccessDenied", message);
    }
    const seconds = params.integer("DurationSeconds", 900, 43_200) ?? 3600;
    const credentials = issueCredentials(world, assumed);
    return {
      Credentials: {
        AccessKeyId: credentials.accessKeyId,
        SecretAccessKey: credentials.secretAccessKey,
        SessionToken: `sandbox-session-token-${randomText(24)}`,
        Expiration: new Date(Date.now() + seconds * 1000),
      },
      AssumedRoleUser: { AssumedRoleId: userId(world, assumed), Arn: sessionArn(assumed) },
    };
  },
};
