import { readFile } from "node:fs/promises";
import { loadSharedConfigFiles } from "@smithy/core/config";
import { getProxyForUrl } from "proxy-from-env";
import type { AwsSettings, Credentials, Service } from "../aws/connect.ts";
import type { Environment } from "../config/source.ts";
import { Failure, messageOf } from "../model/failure.ts";
import type { NetworkSettings } from "../net/agents.ts";

/* The SDK and the AWS CLI differ on each of these, and users expect the CLI's way. */

type Reach = Pick<AwsSettings, "network" | "profile" | "credentials" | "endpointOf">;

async function profileSettings(env: Environment, profile: string | undefined): Promise<Environment> {
  // The SDK would otherwise keep the files, with their keys, for as long as the process lives.
  const { configFile, credentialsFile } = await loadSharedConfigFiles({ ignoreCache: true });
  const chosen = profile ?? (env.AWS_PROFILE || "default");
  return { ...configFile[chosen], ...credentialsFile[chosen] };
}

export async function regionFromEnvironment(env: Environment, profile?: string): Promise<string | undefined> {
  return env.AWS_REGION || env.AWS_DEFAULT_REGION || (await profileSettings(env, profile)).region;
}

/**
 * For the process's own environment, in which the SDK looks for whatever is not settled here.
 * Keys win over `AWS_PROFILE`, though not over a profile that is named.
 */
export async function reachOfProcess(env: Environment, profile: string | undefined): Promise<Reach> {
  const settings = await profileSettings(env, profile);
  return {
    network: await networkWith(env.AWS_CA_BUNDLE || settings.ca_bundle),
    profile,
    credentials: profile === undefined ? keysIn(env) : undefined,
  };
}

/** For any other environment. The SDK cannot see it, and must not fall back on the process's. */
export async function reachOfEnvironment(
  env: Environment,
  credentials: Reach["credentials"] = keysIn(env),
): Promise<Reach> {
  if (!credentials) {
    throw new Failure(
      "usage",
      "The option env has no AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Add them, pass credentials, or leave env out to use the process's.",
    );
  }
  const endpointOf = (service: Service): ReturnType<NonNullable<Reach["endpointOf"]>> => ({
    endpoint: env[`AWS_ENDPOINT_URL_${service.toUpperCase()}`] || env.AWS_ENDPOINT_URL || undefined,
    useFipsEndpoint: env.AWS_USE_FIPS_ENDPOINT === "true",
    useDualstackEndpoint: env.AWS_USE_DUALSTACK_ENDPOINT === "true",
  });
  return { network: await networkWith(env.AWS_CA_BUNDLE), credentials, endpointOf };
}

function keysIn(env: Environment): Credentials | undefined {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  if (!accessKeyId || !secretAccessKey) return undefined;
  return { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN || undefined };
}

async function networkWith(caBundlePath: string | undefined): Promise<NetworkSettings> {
  try {
    return { proxyFor: getProxyForUrl, caBundle: caBundlePath && (await readFile(caBundlePath, "utf8")) };
  } catch (error) {
    throw new Failure("bad-ca-bundle", `The CA bundle ${caBundlePath} cannot be read: ${messageOf(error)}`);
  }
}
