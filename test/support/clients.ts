import { CloudFormation } from "@aws-sdk/client-cloudformation";
import { EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { STS } from "@aws-sdk/client-sts";
import type { Credentials } from "../../src/sandbox/index.ts";
import { REGION } from "./config.ts";

interface Target {
  endpoint: string;
  credentials: Credentials;
}

export interface SdkClients {
  cfn: CloudFormation;
  eks: EKS;
  iam: IAM;
  sts: STS;
}

/** Real SDK clients that talk to a sandbox and never retry. */
export function sdkClients({ endpoint, credentials }: Target, region: string = REGION): SdkClients {
  const config = () => ({ endpoint, region, credentials: { ...credentials }, maxAttempts: 1 });
  return {
    cfn: new CloudFormation(config()),
    eks: new EKS(config()),
    iam: new IAM(config()),
    sts: new STS(config()),
  };
}

/** An EKS token with all that the sandbox reads. It is only ever decoded, and has no signature. */
export function kubernetesToken({ accessKeyId }: Credentials, signedAt: Date = new Date()): string {
  const stamp = signedAt.toISOString().replace(/[-:]|\.\d+/g, "");
  const query = new URLSearchParams({
    Action: "GetCallerIdentity",
    "X-Amz-Credential": `${accessKeyId}/${stamp.slice(0, 8)}/${REGION}/sts/aws4_request`,
    "X-Amz-Date": stamp,
    "X-Amz-Expires": "60",
    "X-Amz-SignedHeaders": "host;x-k8s-aws-id",
  });
  return `k8s-aws-v1.${Buffer.from(`https://sts.${REGION}.amazonaws.com/?${query.toString()}`).toString("base64url")}`;
}
