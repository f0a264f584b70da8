import {
  AssumeRoleCommand,
  type AssumeRoleCommandInput,
  AssumeRoleWithWebIdentityCommand,
  type Credentials as StsCredentials,
  type STSClient,
} from "@aws-sdk/client-sts";
import { CallError } from "../net/call-error.ts";
import { endingChildren } from "./child-processes.ts";
import type { CredentialSource, Credentials } from "./credentials.ts";

/** A source that one of the SDK's providers reads. */
export interface ProvidedSource {
  name: string;
  /** A profile's own source, or the role of the machine, the container or the pod that the run is on. */
  provider: "profile" | "machine";
  profile?: string;
  /** Where a profile's role is assumed, if not in the cluster's region. */
  region?: string;
}

export type MfaCodeProvider = (serial: string) => Promise<string>;

type Sts = Pick<STSClient, "send">;

/** The providers' own clients would miss the proxy, the CA bundle and the endpoints. */
interface ProviderClients {
  sts(credentials: Credentials): Sts;
  /** For the clients of SSO and of `aws login`. */
  clientConfig: object;
  mfaCodeProvider?: MfaCodeProvider;
}

export const UNATTENDED_LIMIT_MS = 60_000;
/** Time for a person to find a code, or to sign in with a browser. */
const ATTENDED_LIMIT_MS = 300_000;

/** AssumeRoleWithWebIdentity is not signed. */
const NO_KEYS: Credentials = { accessKeyId: "", secretAccessKey: "" };

export function sdkSource(source: ProvidedSource, clients: ProviderClients): CredentialSource {
  const init: object = {
    profile: source.profile,
    logger: SILENT,
    clientConfig: clients.clientConfig,
    // The code is asked for later, once the source profile is known to have keys.
    mfaCodeProvider: () => Promise.resolve(""),
    async roleAssumer(keys: Credentials, input: AssumeRoleCommandInput): Promise<Credentials> {
      const TokenCode = input.SerialNumber && (await mfaCode(input.SerialNumber, clients.mfaCodeProvider));
      return assumeRole(clients.sts(keys), { ...input, TokenCode });
    },
    async roleAssumerWithWebIdentity(input: AssumeRoleWithWebIdentityCommand["input"]): Promise<Credentials> {
      const reply = await clients.sts(NO_KEYS).send(new AssumeRoleWithWebIdentityCommand(input));
      return keysOf(reply.Credentials);
    },
  };
  return {
    name: source.name,
    limitMs: clients.mfaCodeProvider ? ATTENDED_LIMIT_MS : UNATTENDED_LIMIT_MS,
    // Each fetch has a new provider, as one that fails to renew gives its old keys and hides the cause.
    async fetch(_forceRefresh, signal) {
      if (source.provider === "machine") {
        const { defaultProvider } = await import("@aws-sdk/credential-provider-node");
        return defaultProvider(init)();
      }
      const { fromIni } = await import("@aws-sdk/credential-provider-ini");
      return endingChildren(signal, fromIni({ ...init, ignoreCache: true }));
    },
  };
}

/** With no logger, the SDK prints its own advice, as when it sees both a profile and keys. */
export const SILENT: object = { debug() {}, info() {}, warn() {}, error() {} };

export async function assumeRole(sts: Sts, input: AssumeRoleCommandInput): Promise<Credentials> {
  return keysOf((await sts.send(new AssumeRoleCommand(input))).Credentials);
}

function keysOf(credentials: StsCredentials | undefined): Credentials {
  return {
    accessKeyId: credentials?.AccessKeyId ?? "",
    secretAccessKey: credentials?.SecretAccessKey ?? "",
    sessionToken: credentials?.SessionToken,
    expiration: credentials?.Expiration,
  };
}

async function mfaCode(serial: string, ask: MfaCodeProvider | undefined): Promise<string> {
  const code = (await ask?.(serial))?.trim();
  if (code) return code;
  const advice = ask
    ? "None was given; run again."
    : "There is no terminal to ask on. Run on one, or sign in first and pass the keys in the environment, as `aws configure export-credentials --format env` prints them. The library takes `mfaCodeProvider`.";
  throw new CallError("credentials", "sts", `mfa_serial asks for an MFA code from ${serial}. ${advice}`);
}
