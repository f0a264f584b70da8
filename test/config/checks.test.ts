import { expect, it } from "vitest";
import {
  ACCOUNT,
  accessEntry,
  addon,
  association,
  errorsOf,
  HEAD,
  mapping,
  POLICY,
  ROLE,
  serviceAccount,
  statement,
  VIEW,
} from "./support.ts";

const role = `roleARN: "${ROLE}"`;
const policies = `attachPolicyARNs: ["${POLICY}"]`;
const scope = (fields: string) =>
  accessEntry(`accessPolicies: [{policyARN: "${VIEW}", accessScope: {${fields}}}]`);
const ofAddon = `namespace: a, serviceAccountName: b`;

it.each([
  ["unknown-key", '"podIdentityAssociations"', `${HEAD}iam: {podIdentityAssociation: []}`],
  ["unknown-key", '"iamIdentityMappings"', `${HEAD}iamIdentityMapping: []`],
  ["unknown-key", '"permissionsBoundaryARN"', association(`${role}, permissionsBoundary: "${POLICY}"`)],
  ["unknown-key", '"attachPolicyARNs"', addon("attachPolicyARN: []")],
  ["misplaced-key", "under accessConfig", `${HEAD}accessEntries: []`],
  ["misplaced-key", "at the top level", `${HEAD}iam: {iamIdentityMappings: []}`],
  ["duplicate-key", "first on line 4", association(`${role}, roleArn: "${ROLE}"`)],
  ["missing-field", "metadata.name", serviceAccount(policies, "namespace: a")],
  ["missing-field", "is empty", accessEntry("kubernetesGroups: [null]")],
  ["missing-field", "username or groups", mapping(`arn: "${ROLE}"`)],
  ["missing-field", "namespace", mapping("serviceName: emr-containers")],
  ["wrong-type", "must be a list", serviceAccount(`attachPolicyARNs: "${POLICY}"`)],
  ["wrong-type", "true or false", serviceAccount(`${policies}, roleOnly: 1`)],
  ["wrong-type", "block of text", association(`${role}, policy: {Statement: []}`)],
  ["invalid-value", "Did you mean EC2_LINUX", accessEntry("type: ec2-linux")],
  ["invalid-name", "ServiceAccount name", serviceAccount(policies, "name: My_App")],
  ["invalid-name", "role name", serviceAccount(`${policies}, roleName: ${"r".repeat(65)}`)],
  ["invalid-name", "colon", accessEntry('kubernetesUsername: "{{SessionName}}"')],
  ["invalid-name", "\\u{200b}", serviceAccount(policies, "name: app\u200b")],
  ["invalid-arn", "IAM role", association(`roleARN: "${POLICY}"`)],
  ["invalid-arn", "12 digits", association('roleARN: "arn:aws:iam::123:role/a"')],
  ["invalid-arn", "access policy", scope("type: cluster").replace(VIEW, POLICY)],
  ["invalid-account", "12 digits", mapping("account: 1234")],
  ["invalid-label", "label value", serviceAccount(policies, "name: a, labels: {a: b c}")],
  ["invalid-tag", "IAM refuses", serviceAccount(`${policies}, tags: {a: "b,c"}`)],
  ["invalid-tag", "letter case", serviceAccount(`${policies}, tags: {a: b, A: c}`)],
  ["invalid-principal", "session", accessEntry("", `arn:aws:sts::${ACCOUNT}:assumed-role/a/b`)],
  [
    "invalid-principal",
    "service-linked",
    accessEntry("", `arn:aws:iam::${ACCOUNT}:role/aws-service-role/x/y`),
  ],
  ["invalid-principal", "IAM role", accessEntry("type: EC2_LINUX", `arn:aws:iam::${ACCOUNT}:user/a`)],
  ["invalid-scope", "no namespaces", scope("type: namespace")],
  ["invalid-scope", "cannot list", scope("type: cluster, namespaces: [a]")],
  ["invalid-policy", "no statement", serviceAccount('attachPolicy: {Version: "2012-10-17"}')],
  ["invalid-policy", "no Resource", statement("Sid: a")],
  ["invalid-policy", '"Resource"', statement('Resources: "*"')],
  ["invalid-policy", "JSON", association(`${role}, disableSessionTags: true, policy: "[1"`)],
  ["reserved-name", "AmazonEKSClusterAdminPolicy", accessEntry('kubernetesGroups: ["system:masters"]')],
  ["reserved-name", '"eks:"', accessEntry('kubernetesUsername: "eks:me"')],
  ["reserved-name", "idrecon", association(`${role}, tags: {idrecon/owner: me}`)],
  ["reserved-name", "idrecon", serviceAccount(policies, "name: a, labels: {idrecon/owner: me}")],
  ["incompatible-fields", "EC2_LINUX", accessEntry("type: EC2_LINUX, kubernetesGroups: [a]")],
  [
    "incompatible-fields",
    "CONFIG_MAP",
    accessEntry("").replace("{accessE", "{authenticationMode: CONFIG_MAP, accessE"),
  ],
  ["incompatible-fields", "roleARN", association(`${role}, permissionPolicyARNs: ["${POLICY}"]`)],
  [
    "incompatible-fields",
    "disableSessionTags",
    association(`${role}, policy: '{"Statement": {"Effect": "Deny", "Action": "*", "Resource": "*"}}'`),
  ],
  ["incompatible-fields", "account", mapping(`account: ${ACCOUNT}, username: a`)],
  ["incompatible-fields", "one way", addon(`${policies}, useDefaultPodIdentityAssociations: true`)],
  [
    "incompatible-fields",
    "wellKnownPolicies",
    addon(`podIdentityAssociations: [{${ofAddon}, wellKnownPolicies: {autoScaler: true}}]`),
  ],
  ["missing-role", "attachRoleARN", serviceAccount("wellKnownPolicies: {autoScaler: false}")],
  ["missing-role", "roleARN", association("roleName: a")],
  ["duplicate-entry", "twice", accessEntry(`}, {principalARN: "arn:aws:iam::${ACCOUNT}:role/team/APP"`)],
])("gives %s, saying %s", (code, words, text) => {
  expect(errorsOf(text)).toEqual([
    {
      code,
      message: expect.stringContaining(words),
      file: "cluster.yaml",
      line: 4,
      column: expect.any(Number),
    },
  ]);
});

it("lets an Auto Mode node entry have an access policy", () => {
  expect(errorsOf(scope("type: cluster").replace("accessPolicies", "type: EC2, accessPolicies"))).toEqual([]);
});

it("gives all errors at once, in the file's order", () => {
  const text = `${HEAD}iamIdentityMappings:
  - arn: ${ROLE}
  - account: 12
iam:
  withOIDC: maybe
  other: 1
`;
  expect(errorsOf(text).map(({ code, line, column }) => [code, line, column])).toEqual([
    ["missing-field", 5, 5],
    ["invalid-account", 6, 14],
    ["wrong-type", 8, 13],
    ["unknown-key", 9, 3],
  ]);
});
