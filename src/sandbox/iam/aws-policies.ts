/* Abridged stand-ins for the AWS managed policies that the fixtures, the add-ons and the ready-made cluster name. */
import type { Document } from "../core/state.ts";
import { lastSegment } from "../core/values.ts";

const actions = (service: string, names: string): string[] =>
  names.split(" ").map((name) => `${service}:${name}`);

const GRANTS = new Map<string, Document>(
  Object.entries({
    AdministratorAccess: { Action: "*" },
    PowerUserAccess: { NotAction: ["iam:*", "organizations:*", "account:*"] },
    IAMFullAccess: { Action: "iam:*" },
    AmazonAthenaFullAccess: { Action: "athena:*" },
    AmazonDynamoDBFullAccess: { Action: "dynamodb:*" },
    AmazonDynamoDBReadOnlyAccess: { Action: actions("dynamodb", "Describe* List* GetItem Query Scan") },
    AmazonRoute53FullAccess: { Action: "route53:*" },
    AmazonS3FullAccess: { Action: "s3:*" },
    AmazonS3ReadOnlyAccess: { Action: actions("s3", "Describe* Get* List*") },
    AmazonSQSFullAccess: { Action: "sqs:*" },
    AmazonEBSCSIDriverPolicy: {
      Action: actions("ec2", "AttachVolume CreateSnapshot CreateVolume DescribeVolumes DetachVolume"),
    },
    AmazonEFSCSIDriverPolicy: {
      Action: actions("elasticfilesystem", "CreateAccessPoint DeleteAccessPoint DescribeFileSystems"),
    },
    AmazonEC2ContainerRegistryPowerUser: {
      Action: actions("ecr", "BatchGetImage GetAuthorizationToken PutImage UploadLayerPart"),
    },
    AmazonEKS_CNI_Policy: {
      Action: actions("ec2", "AssignPrivateIpAddresses AttachNetworkInterface CreateNetworkInterface"),
    },
    CloudWatchAgentServerPolicy: { Action: ["cloudwatch:PutMetricData", "logs:PutLogEvents"] },
    CloudWatchReadOnlyAccess: { Action: actions("cloudwatch", "Describe* Get* List*") },
  }),
);

export function awsPolicyDocument(arn: string): string | undefined {
  const grant = GRANTS.get(lastSegment(arn));
  const statement = { Effect: "Allow", ...grant, Resource: "*" };
  return grant && JSON.stringify({ Version: "2012-10-17", Statement: [statement] });
}
