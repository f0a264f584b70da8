import { CloudFormationClient } from "@aws-sdk/client-cloudformation";
import { DescribeClusterCommand, EKSClient } from "@aws-sdk/client-eks";
import { IAMClient } from "@aws-sdk/client-iam";
import { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import { type AwsClientStub, mockClient } from "aws-sdk-client-mock";
import { onTestFinished, vi } from "vitest";
import { AwsConnector } from "../../src/aws/connect.ts";
import { openCloud } from "../../src/engine/open-cloud.ts";
import type { Cloud } from "../../src/kinds/cloud.ts";
import { createWriter } from "../../src/kinds/registry.ts";
import { emptyConfig } from "../../src/model/config.ts";
import type { Write } from "../../src/model/goal.ts";
import { Lifetime } from "../../src/net/lifetime.ts";
import { ACCOUNT, REGION, roleArn } from "./config.ts";

export interface MockAws {
  eks: AwsClientStub<EKSClient>;
  iam: AwsClientStub<IAMClient>;
  cfn: AwsClientStub<CloudFormationClient>;
  cloud: Cloud;
  perform: <Known extends Write>(write: Known) => Promise<void>;
}

/** The cluster `prod` behind our own retries and error handling. A call that a test has not answered fails. */
export async function mockAws(): Promise<MockAws> {
  const [eks, iam] = [mockClient(EKSClient), mockClient(IAMClient)];
  const [cfn, sts] = [mockClient(CloudFormationClient), mockClient(STSClient)];
  for (const mock of [eks, iam, cfn, sts]) {
    mock.onAnyCommand().rejects(new Error("The test has no answer for this call"));
    onTestFinished(() => mock.restore());
  }
  sts.on(GetCallerIdentityCommand).resolves({ Account: ACCOUNT, Arn: roleArn("ci") });
  eks.on(DescribeClusterCommand).resolves({
    cluster: { name: "prod", status: "ACTIVE", arn: `arn:aws:eks:${REGION}:${ACCOUNT}:cluster/prod` },
  });

  const lifetime = new Lifetime(60_000);
  vi.spyOn(lifetime, "sleep").mockImplementation(() => new Promise((resolve) => setImmediate(resolve)));
  const settings = { network: { proxyFor: () => "" }, lifetime, concurrency: 4 };
  const sandbox = { endpoint: "http://127.0.0.1:9", credentials: { accessKeyId: "a", secretAccessKey: "b" } };
  const connector = new AwsConnector({ ...settings, sandbox });
  const cloud = await openCloud(emptyConfig("prod", REGION), { ...settings, connector });
  const writer = createWriter(cloud);
  return { eks, iam, cfn, cloud, perform: (write) => writer(write, () => {}) };
}

/** An error as the SDK throws it. */
export function awsError(httpStatusCode: number, name: string, message: string): Error {
  return Object.assign(new Error(message), { name, $metadata: { httpStatusCode } });
}
