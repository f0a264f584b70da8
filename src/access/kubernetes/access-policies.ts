import { CLUSTER_ADMIN_POLICY } from "../../model/access.ts";
import type { PolicyRule } from "../../model/rbac.ts";
import { ALL_RULES } from "./rules.ts";

/*
 * What EKS's access policies allow, as documented in the Amazon EKS User Guide, "Review access policy
 * permissions" (December 2025). EKS has no API that gives the rules.
 */

export const READ = "get list watch";
const WRITE = "create update patch delete deletecollection";
export const CORE = "core";

/** Each argument is a list of words. */
export function rule(verbs: string, groups: string, resources: string): PolicyRule {
  const words = (text: string): string[] => text.trim().split(/\s+/);
  const apiGroups = words(groups).map((group) => (group === CORE ? "" : group));
  return { verbs: words(verbs), apiGroups, resources: words(resources) };
}

const VIEW = [
  rule(READ, CORE, "bindings configmaps endpoints events limitranges serviceaccounts"),
  rule(READ, CORE, "namespaces namespaces/status pods pods/log pods/status services services/status"),
  rule(
    READ,
    CORE,
    "persistentvolumeclaims persistentvolumeclaims/status resourcequotas resourcequotas/status",
  ),
  rule(READ, CORE, "replicationcontrollers replicationcontrollers/scale replicationcontrollers/status"),
  rule(
    READ,
    "apps extensions",
    "daemonsets daemonsets/status deployments deployments/scale deployments/status",
  ),
  rule(READ, "apps extensions", "replicasets replicasets/scale replicasets/status"),
  rule(READ, "apps", "controllerrevisions statefulsets statefulsets/scale statefulsets/status"),
  rule(READ, "extensions", "replicationcontrollers/scale"),
  rule(READ, "extensions networking.k8s.io", "ingresses ingresses/status networkpolicies"),
  rule(READ, "autoscaling", "horizontalpodautoscalers horizontalpodautoscalers/status"),
  rule(READ, "batch", "cronjobs cronjobs/status jobs jobs/status"),
  rule(READ, "discovery.k8s.io", "endpointslices"),
  rule(READ, "policy", "poddisruptionbudgets poddisruptionbudgets/status"),
];

const EDIT = [
  ...VIEW,
  rule(`${READ} ${WRITE}`, CORE, "secrets pods/attach pods/exec pods/portforward pods/proxy services/proxy"),
  rule(WRITE, CORE, "configmaps events persistentvolumeclaims pods serviceaccounts services"),
  rule(WRITE, CORE, "replicationcontrollers"),
  rule(WRITE, "core extensions", "replicationcontrollers/scale"),
  rule(WRITE, "apps extensions", "daemonsets deployments deployments/rollback deployments/scale"),
  rule(WRITE, "apps extensions", "replicasets replicasets/scale"),
  rule(WRITE, "apps", "statefulsets statefulsets/scale"),
  rule(WRITE, "extensions networking.k8s.io", "ingresses networkpolicies"),
  rule(WRITE, "autoscaling", "horizontalpodautoscalers"),
  rule(WRITE, "batch", "cronjobs jobs"),
  rule(WRITE, "policy", "poddisruptionbudgets"),
  rule("impersonate", CORE, "serviceaccounts"),
];

const ADMIN = [
  ...EDIT,
  rule(`${READ} ${WRITE}`, "rbac.authorization.k8s.io", "roles rolebindings"),
  rule("create", "authorization.k8s.io", "localsubjectaccessreviews"),
];

/** Stands for the objects that the guide limits a rule to and does not name. No object can have this name. */
export const UNLISTED_NAME = "%unlisted";

function onUnlistedNames(limited: PolicyRule): PolicyRule {
  return { ...limited, resourceNames: [UNLISTED_NAME] };
}

const CONTROLLER = [
  rule(`${READ} create`, "coordination.k8s.io", "leases"),
  onUnlistedNames(rule("update patch delete", "coordination.k8s.io", "leases")),
  rule("create patch", CORE, "events"),
  rule("*", "apiextensions.k8s.io", "customresourcedefinitions"),
];

const ACK_SERVICES = `
  acm acmpca apigateway apigatewayv2 applicationautoscaling athena bedrock bedrockagent
  bedrockagentcorecontrol cloudfront cloudtrail cloudwatch cloudwatchlogs codeartifact
  cognitoidentityprovider documentdb dynamodb ec2 ecr ecrpublic ecs efs eks elasticache elbv2
  emrcontainers eventbridge iam kafka keyspaces kinesis kms lambda memorydb mq networkfirewall
  opensearchservice organizations pipes prometheusservice ram rds recyclebin route53 route53resolver
  s3 s3control sagemaker secretsmanager ses sfn sns sqs ssm wafv2`;

const RULES_BY_NAME = new Map<string, PolicyRule[]>(
  Object.entries({
    [CLUSTER_ADMIN_POLICY]: ALL_RULES,
    AmazonEKSAdminPolicy: ADMIN,
    AmazonEKSEditPolicy: EDIT,
    AmazonEKSViewPolicy: VIEW,
    AmazonEKSAdminViewPolicy: [rule(READ, "*", "*")],
    AmazonEKSSecretReaderPolicy: [rule(READ, CORE, "secrets")],
    AmazonEKSHybridPolicy: [rule("list", "*", "nodes")],
    AWSBackupFullAccessPolicyForBackup: [rule("get list", "*", "*")],
    AWSBackupFullAccessPolicyForRestore: [rule("get list create", "*", "*")],
    AmazonEKSKROPolicy: [...CONTROLLER, rule("*", "kro.run", "*")],
    AmazonEKSACKPolicy: [
      ...CONTROLLER,
      rule(READ, CORE, "namespaces"),
      rule("*", `services.k8s.aws ${ACK_SERVICES.replace(/\w+/g, "$&.services.k8s.aws")}`, "*"),
    ],
    AmazonEKSArgoCDClusterPolicy: [
      rule("get create update patch delete", CORE, "namespaces"),
      rule("create", "apiextensions.k8s.io", "customresourcedefinitions"),
      onUnlistedNames(rule("get update patch delete", "apiextensions.k8s.io", "customresourcedefinitions")),
    ],
    AmazonEKSArgoCDPolicy: [
      rule("*", CORE, "secrets"),
      rule(READ, CORE, "configmaps events"),
      rule("create patch", CORE, "events"),
      ...["applications", "applicationsets", "appprojects"].map((name) =>
        rule("*", "argoproj.io", `${name} ${name}/finalizers ${name}/status`),
      ),
    ],
  }),
);

/** Undefined for a policy whose rules AWS has not published. That is unknown, and not empty. */
export function accessPolicyRules(name: string): PolicyRule[] | undefined {
  return RULES_BY_NAME.get(name);
}
