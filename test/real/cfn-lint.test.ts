import { expect, test } from "vitest";
import { COMMANDS } from "../../src/permissions/commands.ts";
import { WELL_KNOWN_FLAGS } from "../../src/iam/well-known.ts";
import { allowActions } from "../../src/sandbox/index.ts";
import { permissionsFor } from "../permissions/support.ts";
import {
  accessEntry,
  association,
  type Bed,
  type ConfigSpec,
  customerPolicy,
  irsa,
  REGION,
  roleArn,
  S3_READ,
  startBed,
} from "../support/index.ts";
import { runPart } from "./parts.ts";

/** Gives each finding as `<rule> <message>`. The launcher of conda-forge's package does not work. */
async function lint(bed: Bed, templates: string[], ...flags: string[]): Promise<string[]> {
  const files = templates.map((template, index) => bed.write(template, `template-${index}.json`));
  const main = "from cfnlint.runner import main; main()";
  const args = ["-c", main, "--format", "json", "--regions", REGION, ...flags, "--template", ...files];
  const { stdout, stderr } = await runPart("python", args);
  expect(stdout, stderr).toMatch(/^\[/);
  const findings = JSON.parse(stdout) as { Rule: { Id: string }; Message: string }[];
  return findings.map(({ Rule, Message }) => `${Rule.Id} ${Message.slice(0, 200)}`);
}

const EVERY_FORM: ConfigSpec = {
  serviceAccounts: [
    ...WELL_KNOWN_FLAGS.map((flag) =>
      irsa(`system/${flag.toLowerCase()}`, { wellKnownPolicies: { [flag]: true } }),
    ),
    irsa("shop/inline", { attachPolicy: allowActions("sqs:SendMessage") }),
    irsa("shop/named", { roleName: "named", permissionsBoundary: customerPolicy("boundary") }),
    irsa("shop/runner", { subjectPattern: "runner-*" }),
  ],
  associations: [
    association("data/spark"),
    association("data/inline", {
      permissionPolicy: allowActions("s3:GetObject"),
      permissionPolicyName: "read-only",
    }),
  ],
  addons: [
    { name: "aws-ebs-csi-driver", attachPolicyARNs: [S3_READ] },
    { name: "vpc-cni", useDefaultPodIdentityAssociations: true },
  ],
};

test("every form of template that is sent to CloudFormation passes cfn-lint", async () => {
  const bed = await startBed({ cluster: { ipFamily: "ipv6" } });
  bed.scene.addPolicy("boundary");
  for (const addon of ["vpc-cni", "aws-ebs-csi-driver"]) bed.prod.addAddon(addon);
  await bed.expectApplied(EVERY_FORM);
  await bed.expectApplied({
    associations: [association("data/spark", { permissionPolicy: allowActions("s3:PutObject") })],
  });
  const migration = await bed.command("migrate pod-identity", {}, "--approve");
  expect(migration.callsTo("UpdateStack").length, migration.output).toBeGreaterThan(WELL_KNOWN_FLAGS.length);

  const templates = bed.sandbox.calls.flatMap(
    ({ params }) => (params.TemplateBody as string | undefined) ?? [],
  );
  expect(templates.length).toBeGreaterThan(20);
  expect(await lint(bed, templates)).toEqual([]);
  expect(await lint(bed, [templates[0]!.replace("AssumeRolePolicyDocument", "Trust")])).not.toEqual([]);
});

test("the printed policies name real actions, each on a type of resource that AWS lists for it", async () => {
  const bed = await startBed();
  const spec = {
    ...EVERY_FORM,
    mode: "API",
    accessEntries: [accessEntry(roleArn("nodes"), { type: "EC2_LINUX" })],
    addons: [...EVERY_FORM.addons!, { name: "eks-pod-identity-agent" }],
  };
  const policies = COMMANDS.flatMap((command) => {
    const { iam, cloudFormationRole } = permissionsFor(spec, command, {
      prune: true,
      cfnRoleArn: roleArn("stacks"),
    });
    return [
      iam,
      ...(cloudFormationRole ? [cloudFormationRole] : []),
      permissionsFor(spec, command, { roles: "iam" }).iam,
    ];
  });
  const templates = policies.map((PolicyDocument) =>
    JSON.stringify({
      Resources: {
        Policy: {
          Type: "AWS::IAM::Policy",
          Properties: { PolicyName: "test", Roles: ["test"], PolicyDocument },
        },
      },
    }),
  );
  const checkResources = ["--include-checks", "I3510"];
  expect(await lint(bed, templates, ...checkResources)).toEqual([]);

  const wrong = [
    templates[0]!.replace("eks:DescribeCluster", "eks:DescribeNothing"),
    templates[0]!.replaceAll(":access-entry/", ":addon/"),
  ];
  const rules = (await lint(bed, wrong, ...checkResources)).map((finding) => finding.split(" ")[0]);
  expect(new Set(rules)).toEqual(new Set(["W3037", "I3510"]));
});
