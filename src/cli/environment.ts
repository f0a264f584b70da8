import { readFile } from "node:fs/promises";
import { loadSharedConfigFiles } from "@smithy/core/config";
import { getProxyForUrl } from "proxy-from-env";
import type { Credentials } from "../aws/connect.ts";
import { Failure, messageOf } from "../model/failure.ts";
import type { NetworkSettings } from "../net/agents.ts";

/* The SDK and the AWS CLI differ on each of these, and users expect the CLI's way. */

async function profileSetting(profile: string | undefined, name: string): Promise<string | undefined> {
  const { configFile, credentialsFile } = await loadSharedConfigFiles();
  const chosen = profile ?? (process.env.AWS_PROFILE || "default");
  return credentialsFile[chosen]?.[name] ?? configFile[chosen]?.[name];
}

export async function regionFromEnvironment(profile: string | undefined): Promise<string | undefined> {
  return process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || profileSetting(profile, "region");
}

/** Keys in the environment win over `AWS_PROFILE`, though not over `--profile`. */
export function keysFromEnvironment(profile: string | undefined): Credentials | undefined {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = process.env;
  if (profile !== undefined || !accessKeyId || !secretAccessKey) return undefined;
  return { accessKeyId, secretAccessKey, sessionToken: process.env.AWS_SESSION_TOKEN || undefined };
}

export async function networkFromEnvironment(profile: string | undefined): Promise<NetworkSettings> {
  const path = process.env.AWS_CA_BUNDLE || (await profileSetting(profile, "ca_bundle"));
  try {
    return { proxyFor: getProxyForUrl, caBundle: path && (await readFile(path, "utf8")) };
  } catch (error) {
    throw new Failure("bad-ca-bundle", `The CA bundle ${path} cannot be read: ${messageOf(error)}`);
  }
}
