import fc from "fast-check";
import {
  allowActions,
  type ClusterScene,
  podTrust,
  roleArn,
  S3_READ,
  type Sandbox,
  type Scene,
  SQS_FULL,
} from "../support/index.ts";
import { addRows, recreate } from "./support.ts";

export const RUNS = Number(process.env.IDRECON_PROPERTY_RUNS ?? 40);

/** Text that YAML, the loader or a terminal could take for something else. */
const awkward = fc.oneof(
  fc.constantFrom(
    "yes",
    "007",
    "null",
    "1e3",
    "a: b",
    "# x",
    "${X}",
    "{{x}}",
    "a\nb",
    "\u2028",
    "\u001b[2J",
    " pad ",
    "<<",
    "=",
  ),
  fc.string({ minLength: 1, maxLength: 8 }),
);
const text = fc.oneof({ arbitrary: fc.constantFrom("dev", "ops"), weight: 2 }, awkward);
const marks = fc.oneof(
  { arbitrary: fc.constant({}), weight: 3 },
  fc.record({ team: text }),
  fc.constantFrom({ "idrecon/owner": "other" }, { "crossplane-kind": "x" }),
);

const role = fc.record({
  source: fc.constantFrom("stack", "stack", "plain", "pathed", "gone", "far"),
  harm: fc.constantFrom(
    "none",
    "none",
    "none",
    "none",
    "detached",
    "attached",
    "deleted",
    "distrusted",
    "rolled back",
    "stuck",
  ),
  inline: fc.boolean(),
});

const workload = fc.record({
  key: fc.constantFrom("a/web", "a/api", "a-b/c", "a/b-c", "kube-system/aws-node", "no/007"),
  irsa: fc.option(role, { freq: 2 }),
  pods: fc.option(fc.oneof(role, fc.constant("the IRSA role" as const)), { freq: 2 }),
  annotated: fc.boolean(),
  manager: fc.constantFrom("eksctl", "Helm", undefined),
  annotation: text,
  marks,
});

const person = fc.record({
  name: fc.constantFrom("dev", "ops", "ci", "admins"),
  state: fc.constantFrom("plain", "plain", "pathed", "gone", "recreated"),
  entry: fc.option(fc.record({ groups: fc.array(text, { maxLength: 2 }), scoped: fc.boolean(), marks }), {
    freq: 2,
  }),
  rows: fc.array(fc.array(text, { maxLength: 2 }), { maxLength: 2 }),
});

const compute = fc.option(fc.record({ entry: fc.boolean(), row: fc.boolean() }), { freq: 2 });

export const cluster = fc.record({
  mode: fc.constantFrom("API_AND_CONFIG_MAP", "API", "CONFIG_MAP"),
  oidc: fc.constantFrom(true, true, true, false),
  agent: fc.boolean(),
  workloads: fc.uniqueArray(workload, { selector: ({ key }) => key }),
  people: fc.uniqueArray(person, { selector: ({ name }) => name }),
  nodeGroup: compute,
  fargate: compute,
  addon: fc.constantFrom("none", "irsa", "pods", "both"),
});

type Generated<Of> = Of extends fc.Arbitrary<infer Value> ? Value : never;

interface Stage {
  scene: Scene;
  prod: ClusterScene;
}

function addRole(
  { scene, prod }: Stage,
  kind: "irsa" | "pod-identity",
  key: string,
  spec: Generated<typeof role>,
): string {
  const name = `${kind}-${key.replace("/", "_")}`;
  if (spec.source === "gone") return roleArn(name);
  if (spec.source === "far") return `arn:aws:iam::999988887777:role/${name}`;
  const infix = kind === "irsa" ? "addon-iamserviceaccount" : "podidentityrole";
  if (spec.source !== "stack" || scene.stack(`eksctl-prod-${infix}-${key.replace("/", "-")}`)) {
    const trust = [kind === "irsa" ? prod.irsaTrust(key) : podTrust()];
    scene.addRole(name, { trust, path: spec.source === "pathed" ? "/apps/" : "/" });
    return roleArn(name);
  }
  const policy = spec.inline ? allowActions("sqs:*") : undefined;
  const stack = prod.addEksctlStack(kind, key, { policyArns: [S3_READ], policy });
  const arn = stack.outputs.Role1 ?? "";
  const RoleName = scene.role(arn)?.name;
  const PolicyDocument = JSON.stringify({
    Statement: [{ Effect: "Allow", Principal: { Service: "ec2.amazonaws.com" }, Action: "sts:AssumeRole" }],
  });
  if (spec.harm === "detached") scene.call("iam:DetachRolePolicy", { RoleName, PolicyArn: S3_READ });
  if (spec.harm === "attached") scene.call("iam:AttachRolePolicy", { RoleName, PolicyArn: SQS_FULL });
  if (spec.harm === "distrusted") scene.call("iam:UpdateAssumeRolePolicy", { RoleName, PolicyDocument });
  if (spec.harm === "deleted") scene.removeRole(arn);
  if (spec.harm === "rolled back") scene.forceStackStatus(stack.name, "ROLLBACK_COMPLETE");
  if (spec.harm === "stuck") scene.forceStackStatus(stack.name, "UPDATE_ROLLBACK_FAILED");
  return arn;
}

/** Returns the addresses that nothing is wrong with, and that the export therefore has to hold. */
function addWorkload(stage: Stage, spec: Generated<typeof workload>, oidc: boolean): string[] {
  const { key, irsa, pods, annotated, manager } = spec;
  const irsaArn = irsa ? addRole(stage, "irsa", key, irsa) : undefined;
  const podArn = pods === "the IRSA role" ? irsaArn : pods && addRole(stage, "pod-identity", key, pods);
  stage.prod.addServiceAccount(key, {
    roleArn: annotated ? irsaArn : undefined,
    labels: manager && { "app.kubernetes.io/managed-by": manager },
    annotations: { note: spec.annotation },
  });
  if (podArn) stage.prod.addAssociation(key, { roleArn: podArn, tags: spec.marks });

  const isSound = (made: typeof pods): boolean =>
    typeof made === "object" && made?.harm === "none" && ["stack", "plain"].includes(made.source);
  if (podArn) return isSound(pods) && !("crossplane-kind" in spec.marks) ? [`pod-identity/${key}`] : [];
  return oidc && annotated && isSound(irsa) ? [`service-account/${key}`] : [];
}

function addPerson(stage: Stage, { name, state, entry, rows }: Generated<typeof person>): string[] {
  const { scene, prod } = stage;
  const arn = scene.addRole(name, { path: state === "pathed" ? "/teams/" : "/" });
  const hasEntry = entry && prod.state.mode !== "CONFIG_MAP";
  if (hasEntry) {
    const policies = [
      entry.scoped ? { name: "AmazonEKSEditPolicy", namespaces: ["b", "a*"] } : "AmazonEKSViewPolicy",
    ];
    prod.addEntry(arn, { groups: entry.groups, policies, tags: entry.marks });
  }
  for (const groups of rows) addRows(stage, [arn, ...groups]);
  if (state === "gone") scene.removeRole(arn);
  if (state === "recreated" && hasEntry) recreate(stage, arn);
  const isPlain =
    hasEntry && entry.groups.every((group) => /^[a-z]+$/.test(group)) && !("crossplane-kind" in entry.marks);
  return isPlain && (state === "plain" || state === "pathed") ? [`access-entry/${arn}`] : [];
}

export function build({ scene }: Sandbox, spec: Generated<typeof cluster>): string[] {
  const prod = scene.addCluster("prod", spec);
  const stage = { scene, prod };
  if (spec.nodeGroup) prod.addNodeGroup("general", spec.nodeGroup);
  if (spec.fargate) prod.addFargateProfile("batch", spec.fargate);
  if (spec.addon !== "none") {
    const arn = scene.addRole("ebs", { trust: [podTrust(), prod.irsaTrust()] });
    const associations = spec.addon === "irsa" ? undefined : { "ebs-csi-controller-sa": arn };
    prod.addAddon("aws-ebs-csi-driver", { roleArn: spec.addon === "pods" ? undefined : arn, associations });
  }
  return [
    ...spec.workloads.flatMap((each) => addWorkload(stage, each, spec.oidc)),
    ...spec.people.flatMap((each) => addPerson(stage, each)),
  ];
}
