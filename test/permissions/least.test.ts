import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { COMMANDS } from "../../src/permissions/commands.ts";
import type { ClusterPermissions, Permissions } from "../../src/permissions/types.ts";
import {
  ACCOUNT,
  accessEntry,
  association,
  type ConfigSpec,
  irsa,
  roleArn,
  startBed,
} from "../support/index.ts";
import { allows } from "./judge.ts";
import { permissionsFor } from "./support.ts";

const WIDE: ConfigSpec = {
  serviceAccounts: [irsa("shop/orders")],
  associations: [association("data/spark")],
  mode: "API",
  accessEntries: [accessEntry(roleArn("developers"))],
  mappings: [{ serviceName: "emr-containers", namespace: "emr" }],
  addons: [{ name: "eks-pod-identity-agent" }, { name: "vpc-cni", useDefaultPodIdentityAssociations: true }],
};

const actionsOf = ({ iam }: Permissions): string[] => iam.Statement.flatMap(({ Action }) => Action);
const verbsOf = ({ kubernetes }: Permissions): string[] =>
  kubernetes.flatMap(({ rules = [] }) => rules.flatMap(({ verbs }) => verbs));
const isWrite = (action: string): boolean => !/:(Get|List|Describe)[A-Za-z]+$/.test(action);

test.each(["plan", "export", "audit", "explain"] as const)(
  "the permissions for %s allow no write",
  (command) => {
    const permissions = permissionsFor(WIDE, command, { prune: true, cfnRoleArn: roleArn("stacks") });
    expect(actionsOf(permissions).filter(isWrite)).toEqual([]);
    expect(new Set(verbsOf(permissions))).toEqual(new Set(["get", "list"]));
    expect(permissions.cloudFormationRole).toBeUndefined();
  },
);

test("associations with existing roles need no IAM write, no stack and no Kubernetes write", () => {
  const permissions = permissionsFor(
    { associations: [association("a/b", { roleARN: roleArn("pods") })] },
    "apply",
  );
  expect(actionsOf(permissions).filter(isWrite).toSorted()).toEqual([
    "eks:CreatePodIdentityAssociation",
    "eks:TagResource",
    "eks:UpdatePodIdentityAssociation",
    "iam:PassRole",
  ]);
  const rules = permissions.kubernetes.flatMap((object) => object.rules ?? []);
  expect(new Set(rules.flatMap(({ verbs }) => verbs))).toEqual(new Set(["get", "list"]));
});

test("only a prune may delete associations and ServiceAccounts", () => {
  const spec = { serviceAccounts: WIDE.serviceAccounts, associations: WIDE.associations };
  const deletes = (prune: boolean): boolean[] => {
    const permissions = permissionsFor(spec, "apply", { prune });
    return [
      actionsOf(permissions).includes("eks:DeletePodIdentityAssociation"),
      verbsOf(permissions).includes("delete"),
    ];
  };
  expect([deletes(false), deletes(true)]).toEqual([
    [false, false],
    [true, true],
  ]);
});

const stack = (name: string): string => `arn:aws:cloudformation:us-west-2:${ACCOUNT}:stack/${name}/id`;

test.each([
  ["cloudformation:DeleteStack", stack("eksctl-prod-cluster")],
  ["cloudformation:UpdateStack", stack("eksctl-prod-nodegroup-general")],
  ["cloudformation:CreateStack", stack("eksctl-staging-addon-iamserviceaccount-shop-orders")],
  ["eks:CreateAccessEntry", `arn:aws:eks:us-west-2:${ACCOUNT}:cluster/prod-2`],
  ["eks:CreateAccessEntry", `arn:aws:eks:eu-west-1:${ACCOUNT}:cluster/prod`],
  ["eks:UpdateAddon", `arn:aws:eks:us-west-2:${ACCOUNT}:addon/prod/coredns/id`],
  ["iam:AttachRolePolicy", roleArn("deployer")],
  ["iam:DeleteRole", roleArn("eksctl-prod-cluster-ServiceRole-ABCDEFGHIJKL")],
  ["iam:PassRole", roleArn("deployer")],
])("apply may not %s on %s", (action, resource) => {
  const permissions = permissionsFor(WIDE, "apply", { prune: true });
  expect(actionsOf(permissions)).toContain(action);
  const context = {
    "iam:PassedToService": "pods.eks.amazonaws.com",
    "aws:ResourceTag/alpha.eksctl.io/cluster-name": "prod",
  };
  expect(allows(permissions.iam, { action, resource, context })).toBe(false);
});

test("every AWS call in the source is in some command's policy", () => {
  const sharing = { ...WIDE, metadata: { annotations: { "idrecon/share-roles-with": "blue" } } };
  const granted = COMMANDS.flatMap((command) => actionsOf(permissionsFor(sharing, command, { prune: true })));
  const operations = new Set(granted.map((action) => action.split(":")[1]));
  const sent = readdirSync("src", { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".ts") && !/^(aws|sandbox)/.test(path))
    .flatMap((path) => [...readFileSync(join("src", path), "utf8").matchAll(/new (\w+)Command\(/g)])
    .map(([, operation]) => operation);
  expect(sent.length).toBeGreaterThan(50);
  expect(sent.filter((operation) => !operations.has(operation))).toEqual([]);
});

test("the command calls nobody, and its text holds the documents that its JSON does", async () => {
  const bed = await startBed();
  const file = bed.write({
    ...WIDE,
    region: "cn-north-1",
    accessEntries: undefined,
    serviceAccounts: undefined,
    associations: undefined,
  });
  const flags = ["--for", "apply", "--prune", "--owner", "platform", "--expect-account", ACCOUNT];
  const json = await bed.command("permissions", file, ...flags);
  const { apply, plan } = json.cluster as unknown as ClusterPermissions;
  expect([json.code, json.calls, plan]).toEqual([0, [], undefined]);
  expect(apply?.kubernetesGroup).toBe("idrecon-platform-apply");
  expect(json.stdout).toContain(`arn:aws-cn:eks:cn-north-1:${ACCOUNT}:cluster/prod`);

  const text = await bed.command("permissions", file, ...flags, "-o", "text");
  const [, policy = "", manifests = ""] = text.stdout.split(/^# .*\n/m);
  expect(JSON.parse(policy)).toEqual(apply?.iam);
  expect(parseAllDocuments(manifests).map((document) => document.toJS())).toEqual(apply?.kubernetes);
});

test("a file with an error gives no policy", async () => {
  const bed = await startBed();
  const run = await bed.command("permissions", {
    associations: [association("a/b", { roleARN: "${ROLE}" })],
  });
  expect([run.code, run.json.clusters, run.json.errors[0]?.code]).toEqual([1, [], "placeholder"]);
});
