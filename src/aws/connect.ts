import { CloudFormationClient } from "@aws-sdk/client-cloudformation";
import { EKSClient } from "@aws-sdk/client-eks";
import { IAMClient } from "@aws-sdk/client-iam";
import { STSClient } from "@aws-sdk/client-sts";
import { parseArn } from "../model/arn.ts";
import type { NetworkSettings } from "../net/agents.ts";
import type { Lifetime } from "../net/lifetime.ts";
import { Pacer } from "../net/pacer.ts";
import { callerIdentity, type Identity, SameCaller } from "./caller-identity.ts";
import { type CredentialProvider, type Credentials, sharedCredentials } from "./credentials.ts";
import { createRequestHandler, type RequestHandler } from "./handler.ts";
import { createTokenSource } from "./kube-token.ts";
import { pacedClient } from "./paced-client.ts";
import {
  assumeRole,
  type MfaCodeProvider,
  type ProvidedSource,
  SILENT,
  sdkSource,
  UNATTENDED_LIMIT_MS,
} from "./sdk-providers.ts";

export type { Identity };

export type Service = "sts" | "eks" | "iam" | "cloudformation" | "sso" | "sso_oidc";

export interface Endpoint {
  /** AWS's own, if there is none. */
  endpoint?: string;
  useFipsEndpoint: boolean;
  useDualstackEndpoint: boolean;
}

export interface AwsSettings {
  network: NetworkSettings;
  lifetime: Lifetime;
  /** The most calls in flight to one service in one account. */
  concurrency: number;
  /** Where the credentials come from, for the whole run. */
  source?: ProvidedSource | { name: string; keys: Credentials | CredentialProvider };
  mfaCodeProvider?: MfaCodeProvider;
  endpointOf?: (service: Service) => Endpoint;
  /** Stands in for every endpoint and credential that the environment names. `endpoints`: of further accounts. */
  sandbox?: { endpoint: string; credentials: Credentials; endpoints?: Map<string, string> };
  trace?: (line: string) => void;
}

export interface Aws {
  /** Other calls need not wait for it. */
  identity: Promise<Identity>;
  eks: Pick<EKSClient, "send">;
  iam: Pick<IAMClient, "send">;
  cloudFormation: Pick<CloudFormationClient, "send">;
  kubeToken(cluster: string, renew: boolean): Promise<string>;
}

type Sts = Pick<STSClient, "send">;

/** Hands out clients. Clusters in one account and region share clients and pacing. */
export class AwsConnector {
  private readonly settings: AwsSettings;
  private readonly handler: RequestHandler;
  private readonly pacers = new Map<string, Pacer>();
  private readonly connections = new Map<string, Aws>();
  private credentials: Credentials | CredentialProvider | undefined;

  constructor(settings: AwsSettings) {
    this.settings = settings;
    this.handler = createRequestHandler(settings.network);
  }

  connect(region: string, assumeRoleArn?: string): Aws {
    const key = `${region} ${assumeRoleArn ?? ""}`;
    const connection = this.connections.get(key) ?? this.open(region, assumeRoleArn);
    this.connections.set(key, connection);
    return connection;
  }

  /** For a part of the run that has a time limit of its own. Credentials are not asked for again. */
  derive(changes: Pick<AwsSettings, "lifetime" | "trace">): AwsConnector {
    const derived = new AwsConnector({ ...this.settings, ...changes });
    derived.credentials = this.credentials;
    return derived;
  }

  /** How far this machine's clock is ahead of AWS's, once AWS has answered. */
  clockAheadMs(): number | undefined {
    return this.handler.clockAheadMs();
  }

  pacer(key: string): Pacer {
    let pacer = this.pacers.get(key);
    if (!pacer) {
      const created = new Pacer(this.settings.concurrency);
      this.settings.lifetime.onStop(() => created.close());
      this.pacers.set(key, created);
      pacer = created;
    }
    return pacer;
  }

  private open(region: string, assumeRoleArn: string | undefined): Aws {
    const source = (this.credentials ??= this.credentialsFor(region));
    const renewed = typeof source === "function" && !assumeRoleArn;
    const caller = renewed
      ? new SameCaller(source, (keys) => callerIdentity(this.sideSts(region, keys)))
      : undefined;
    const credentials = assumeRoleArn
      ? this.assume(region, source, assumeRoleArn)
      : (caller?.credentials ?? source);
    const signer = new STSClient(this.clientConfig("sts", region, credentials, assumeRoleArn));
    const account = parseArn(assumeRoleArn ?? "")?.account ?? "the caller's";
    const sts = this.paced(signer, "sts", `${account} ${region}`);
    const identity = callerIdentity(sts).then((found) => caller?.pin(found) ?? found);
    // One provider for all, so that a role is assumed only once.
    const config = (service: Service): object =>
      this.clientConfig(service, region, signer.config.credentials, assumeRoleArn);
    return {
      identity,
      eks: this.paced(new EKSClient(config("eks")), "eks", `${account} ${region}`),
      iam: this.paced(new IAMClient(config("iam")), "iam", account),
      cloudFormation: this.paced(
        new CloudFormationClient(config("cloudformation")),
        "cloudformation",
        `${account} ${region}`,
      ),
      kubeToken: createTokenSource(signer, region, () => callerIdentity(sts)),
    };
  }

  private credentialsFor(region: string): Credentials | CredentialProvider {
    const { sandbox, source, lifetime, mfaCodeProvider } = this.settings;
    if (sandbox) return sandbox.credentials;
    if (!source) throw new Error("The run has no source of credentials");
    if ("provider" in source) {
      const sts = (keys: Credentials): Sts => this.sideSts(source.region ?? region, keys);
      return sharedCredentials(
        sdkSource(source, { sts, clientConfig: this.ssoConfig(), mfaCodeProvider }),
        lifetime,
      );
    }
    const { name, keys } = source;
    // The SDK writes a note of its own on the keys that it is given.
    if (typeof keys !== "function") return { ...keys };
    const fetch = (forceRefresh: boolean): Promise<Credentials> => keys({ forceRefresh });
    return sharedCredentials({ name, fetch, limitMs: UNATTENDED_LIMIT_MS }, lifetime);
  }

  private assume(
    region: string,
    source: Credentials | CredentialProvider,
    RoleArn: string,
  ): CredentialProvider {
    const sts = this.paced(
      new STSClient(this.clientConfig("sts", region, source, RoleArn)),
      "sts",
      `${region} source`,
    );
    return () => assumeRole(sts, { RoleArn, RoleSessionName: "idrecon" });
  }

  /** For getting and checking keys. It is paced apart, as the calls that wait for the keys may fill their own pacer. */
  private sideSts(region: string, keys: Credentials): Sts {
    return this.paced(new STSClient(this.clientConfig("sts", region, keys)), "sts", `${region} keys`);
  }

  /** One config serves both of SSO's services. Where their endpoints differ, the SDK finds each. */
  private ssoConfig(): object {
    const [sso, oidc] = [this.settings.endpointOf?.("sso"), this.settings.endpointOf?.("sso_oidc")];
    const apart = { useFipsEndpoint: false, useDualstackEndpoint: false };
    const endpoint = sso?.endpoint === oidc?.endpoint ? sso : apart;
    return { ...endpoint, requestHandler: this.handler, defaultsMode: "standard", logger: SILENT };
  }

  private clientConfig(
    service: Service,
    region: string,
    credentials: Credentials | CredentialProvider,
    roleArn: string = "",
  ): object {
    const { sandbox, endpointOf } = this.settings;
    const simulated = sandbox?.endpoints?.get(parseArn(roleArn)?.account ?? "") ?? sandbox?.endpoint;
    return {
      region,
      credentials,
      requestHandler: this.handler,
      // The SDK's retry budget runs out under sustained throttling, so retries are ours.
      maxAttempts: 1,
      retryMode: "standard",
      // "auto" would ask the instance metadata service.
      defaultsMode: "standard",
      cacheMiddleware: true,
      logger: SILENT,
      ...(sandbox && { endpoint: simulated, useFipsEndpoint: false, useDualstackEndpoint: false }),
      ...(endpointOf && { ...endpointOf(service), ignoreConfiguredEndpointUrls: true }),
    };
  }

  private paced<Client extends { send: unknown }>(
    client: Client,
    service: Service,
    scope: string,
  ): Pick<Client, "send"> {
    const { lifetime, trace, source } = this.settings;
    return pacedClient(client, service, {
      lifetime,
      trace,
      pacer: this.pacer(`${service} ${scope}`),
      sourceName: source?.name,
    });
  }
}
