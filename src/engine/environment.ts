import { getProxyForUrl } from "proxy-from-env";
import type { AwsSettings, Endpoint, Service } from "../aws/connect.ts";
import type { CredentialProvider, Credentials } from "../aws/credentials.ts";
import type { Environment } from "../config/source.ts";
import { MEBIBYTE, readText } from "../files/read.ts";
import { Failure, messageOf } from "../model/failure.ts";
import type { NetworkSettings } from "../net/agents.ts";
import { chosenProfile, NO_PROFILE, type Profile } from "./profile.ts";

/*
 * Resolves the region, credentials, endpoints and CA bundle as the AWS CLI does, which is not always as the SDK
 * does.
 */

type ResolvedSettings = Pick<AwsSettings, "network" | "source" | "endpointOf">;
type AwsSource = NonNullable<ResolvedSettings["source"]>;
type GivenCredentials = Credentials | CredentialProvider;

const MAX_BUNDLE_BYTES = 16 * MEBIBYTE;

/** A profile with any of these means to give credentials itself, even if the rest is missing. */
const SOURCE_SETTING =
  /^(aws_access_key_id|aws_secret_access_key|role_arn|web_identity_token_file|credential_process|login_session|sso_.+)$/;

export async function regionFromEnvironment(env: Environment, profile?: string): Promise<string | undefined> {
  return env.AWS_REGION || env.AWS_DEFAULT_REGION || (await chosenProfile(env, profile)).settings.region;
}

/** For the process's own environment, which is the only one that the SDK's providers can see. */
export async function settingsFromProcess(
  env: Environment,
  profileOption: string | undefined,
  given?: GivenCredentials,
): Promise<ResolvedSettings> {
  const profile = await chosenProfile(env, profileOption);
  // Keys win over `AWS_PROFILE`, though not over a profile that is named.
  const keys = givenSource(given) ?? (profileOption === undefined ? keysIn(env) : undefined);
  return resolveSettings(env, profile, keys ?? providedSource(env, profile));
}

/** For any other environment, which must not fall back on the process's. */
export async function settingsFromEnvironment(
  env: Environment,
  given?: GivenCredentials,
): Promise<ResolvedSettings> {
  const source = givenSource(given) ?? keysIn(env);
  if (!source) {
    throw new Failure(
      "usage",
      "The option env has no AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Add them, pass credentials, or leave env out to use the process's.",
    );
  }
  return resolveSettings(env, NO_PROFILE, source);
}

async function resolveSettings(
  env: Environment,
  profile: Profile,
  source: AwsSource,
): Promise<ResolvedSettings> {
  return {
    network: await networkWith(env.AWS_CA_BUNDLE || profile.settings.ca_bundle),
    source,
    endpointOf: (service) => endpointOf(service, env, profile),
  };
}

function givenSource(keys: GivenCredentials | undefined): AwsSource | undefined {
  return keys && { name: "the option credentials", keys };
}

function keysIn(env: Environment): AwsSource | undefined {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  if (!accessKeyId) return undefined;
  if (!secretAccessKey) {
    const message = "AWS_ACCESS_KEY_ID is set, and AWS_SECRET_ACCESS_KEY is not. Set both, or neither.";
    throw new Failure("credentials", message);
  }
  const sessionToken = env.AWS_SESSION_TOKEN || undefined;
  return { name: "the environment", keys: { accessKeyId, secretAccessKey, sessionToken } };
}

/** Chosen from the settings, never by trying one source after another. */
function providedSource(env: Environment, { name, settings }: Profile): AwsSource {
  const profile = `the profile "${name ?? "default"}"`;
  const common = { profile: name, region: settings.region };
  if (Object.keys(settings).some((setting) => SOURCE_SETTING.test(setting))) {
    const how = settings.credential_process ? " (credential_process)" : "";
    return { ...common, provider: "profile", name: profile + how };
  }
  const why = name === undefined ? "" : ` (${profile} names no keys)`;
  return { ...common, provider: "machine", name: machineRole(env) + why };
}

function machineRole(env: Environment): string {
  if (env.AWS_WEB_IDENTITY_TOKEN_FILE) return "the web identity in AWS_WEB_IDENTITY_TOKEN_FILE";
  const inContainer = env.AWS_CONTAINER_CREDENTIALS_FULL_URI || env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI;
  return inContainer ? "the container's role" : "this machine's role";
}

function endpointOf(service: Service, env: Environment, { settings, services }: Profile): Endpoint {
  const isOn = (setting: string): boolean =>
    (env[`AWS_${setting.toUpperCase()}`] || settings[setting])?.toLowerCase() === "true";
  const endpoint =
    env[`AWS_ENDPOINT_URL_${service.toUpperCase()}`] ||
    env.AWS_ENDPOINT_URL ||
    services[`${service}.endpoint_url`] ||
    settings.endpoint_url;
  if (endpoint && !isOn("ignore_configured_endpoint_urls")) {
    // The SDK refuses an endpoint together with either.
    return { endpoint, useFipsEndpoint: false, useDualstackEndpoint: false };
  }
  return { useFipsEndpoint: isOn("use_fips_endpoint"), useDualstackEndpoint: isOn("use_dualstack_endpoint") };
}

async function networkWith(caBundlePath: string | undefined): Promise<NetworkSettings> {
  // Plain HTTP leads only to a stand-in or a tunnel nearby.
  const proxyFor = (url: string): string => (url.startsWith("https:") ? getProxyForUrl(url) : "");
  try {
    return { proxyFor, caBundle: caBundlePath && (await readText(caBundlePath, MAX_BUNDLE_BYTES)) };
  } catch (error) {
    throw new Failure(
      "bad-ca-bundle",
      `The CA bundle ${caBundlePath} cannot be read: ${messageOf(error)}. Correct AWS_CA_BUNDLE, or the profile's ca_bundle.`,
    );
  }
}
