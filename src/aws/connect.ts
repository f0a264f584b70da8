import { CloudFormationClient } from "@aws-sdk/client-cloudformation";
import { EKSClient } from "@aws-sdk/client-eks";
import { IAMClient } from "@aws-sdk/client-iam";
import { AssumeRoleCommand, GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import { parseArn } from "../model/arn.ts";
import type { NetworkSettings } from "../net/agents.ts";
import type { Lifetime } from "../net/lifetime.ts";
import { Pacer } from "../net/pacer.ts";
import { createRequestHandler, type RequestHandler } from "./handler.ts";
import { createTokenSource } from "./kube-token.ts";
import { pacedClient } from "./paced-client.ts";

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}

export type Service = "sts" | "eks" | "iam" | "cloudformation";

interface Endpoint {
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
  profile?: string;
  /** Keys that take the place of the SDK's own search for credentials. */
  credentials?: CredentialSource;
  /** Takes the place of the SDK's own search for endpoints. */
  endpointOf?: (service: Service) => Endpoint;
  /** Stands in for every endpoint and credential that the environment names. */
  sandbox?: { endpoint: string; credentials: Credentials };
  trace?: (line: string) => void;
}

export interface Identity {
  account: string;
  callerArn: string;
}

export interface Aws {
  /** Other calls need not wait for it. */
  identity: Promise<Identity>;
  eks: Pick<EKSClient, "send">;
  iam: Pick<IAMClient, "send">;
  cloudFormation: Pick<CloudFormationClient, "send">;
  kubeToken(cluster: string, renew: boolean): Promise<string>;
}

type CredentialSource = Credentials | (() => Promise<Credentials>);

/** With no logger, the SDK prints its own advice, as when it sees both a profile and keys. */
const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

/** Hands out clients. Clusters in one account and region share clients and pacing. */
export class AwsConnector {
  private readonly settings: AwsSettings;
  private readonly handler: RequestHandler;
  private readonly pacers = new Map<string, Pacer>();
  private readonly connections = new Map<string, Aws>();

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
    const sts = new STSClient(
      this.clientConfig("sts", region, assumeRoleArn && this.assume(region, assumeRoleArn)),
    );
    const account = parseArn(assumeRoleArn ?? "")?.account ?? "the caller's";
    const identity = this.paced(sts, "sts", `${account} ${region}`)
      .send(new GetCallerIdentityCommand({}))
      .then(({ Account = "", Arn = "" }) => ({ account: Account, callerArn: Arn }));
    // One provider for all, so that a profile's role is assumed, or its process run, only once.
    const config = (service: Service): object => this.clientConfig(service, region, sts.config.credentials);
    return {
      identity,
      eks: this.paced(new EKSClient(config("eks")), "eks", `${account} ${region}`),
      iam: this.paced(new IAMClient(config("iam")), "iam", account),
      cloudFormation: this.paced(
        new CloudFormationClient(config("cloudformation")),
        "cloudformation",
        `${account} ${region}`,
      ),
      kubeToken: createTokenSource(sts, region),
    };
  }

  private assume(region: string, roleArn: string): CredentialSource {
    const sts = this.paced(
      new STSClient(this.clientConfig("sts", region, undefined)),
      "sts",
      `${region} source`,
    );
    return async () => {
      const reply = await sts.send(new AssumeRoleCommand({ RoleArn: roleArn, RoleSessionName: "idrecon" }));
      return {
        accessKeyId: reply.Credentials?.AccessKeyId ?? "",
        secretAccessKey: reply.Credentials?.SecretAccessKey ?? "",
        sessionToken: reply.Credentials?.SessionToken,
        expiration: reply.Credentials?.Expiration,
      };
    };
  }

  private clientConfig(
    service: Service,
    region: string,
    credentials: CredentialSource | undefined | "",
  ): object {
    const { sandbox, profile, endpointOf } = this.settings;
    return {
      region,
      credentials: credentials || (sandbox?.credentials ?? this.settings.credentials),
      requestHandler: this.handler,
      // The SDK's retry budget runs out under sustained throttling, so retries are ours.
      maxAttempts: 1,
      retryMode: "standard",
      // "auto" would ask the instance metadata service.
      defaultsMode: "standard",
      cacheMiddleware: true,
      logger: SILENT,
      customUserAgent: "idrecon",
      ...(sandbox
        ? { endpoint: sandbox.endpoint, useFipsEndpoint: false, useDualstackEndpoint: false }
        : { profile }),
      ...(endpointOf && { ...endpointOf(service), ignoreConfiguredEndpointUrls: true }),
    };
  }

  private paced<Client extends { send: unknown }>(
    client: Client,
    service: Service,
    scope: string,
  ): Pick<Client, "send"> {
    const { lifetime, trace } = this.settings;
    return pacedClient(client, service, { lifetime, trace, pacer: this.pacer(`${service} ${scope}`) });
  }
}
