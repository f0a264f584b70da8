import { GetCallerIdentityCommand, type STSClient } from "@aws-sdk/client-sts";
import { CallError } from "../net/call-error.ts";
import { type CredentialProvider, type Credentials, memoized } from "./credentials.ts";

export interface Identity {
  account: string;
  callerArn: string;
}

export async function callerIdentity(sts: Pick<STSClient, "send">): Promise<Identity> {
  const { Account = "", Arn = "" } = await sts.send(new GetCallerIdentityCommand({}));
  return { account: Account, callerArn: Arn };
}

/** `--expect-account` and the guards judge the first caller, so renewed keys must be that caller's too. */
export class SameCaller {
  readonly credentials: CredentialProvider;
  private readonly identify: (keys: Credentials) => Promise<Identity>;
  private readonly checks = new Map<string, Promise<void>>();
  private first: Identity | undefined;

  constructor(source: CredentialProvider, identify: (keys: Credentials) => Promise<Identity>) {
    this.identify = identify;
    this.credentials = memoized(async (options) => {
      const keys = await source(options);
      const check = this.checks.get(keys.accessKeyId) ?? this.check(keys);
      this.checks.set(keys.accessKeyId, check);
      await check;
      return keys;
    });
  }

  /** Keys that are fetched after this must belong to the same identity. */
  pin(identity: Identity): Identity {
    this.first = identity;
    return identity;
  }

  private async check(keys: Credentials): Promise<void> {
    if (!this.first) return;
    const [before, now] = [this.first.callerArn, (await this.identify(keys)).callerArn];
    if (withoutSession(before) === withoutSession(now)) return;
    const message = `The run began as ${before}, and its renewed credentials are for ${now}, so they are not used. Check their source, then run again.`;
    throw new CallError("credentials", "sts", message);
  }
}

function withoutSession(arn: string): string {
  return arn.replace(/(:assumed-role\/[^/]+)\/.*/, "$1");
}
