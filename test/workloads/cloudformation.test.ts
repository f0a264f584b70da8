import { describe, expect, it } from "vitest";
import { type Command, runEngine } from "../faults/support/host.ts";
import {
  ALWAYS,
  association,
  type Bed,
  type BedOptions,
  type ConfigSpec,
  type Document,
  irsa,
  podTrust,
  policyDocument,
  roleTemplate,
  S3_READ,
  SQS_FULL,
  startBed,
} from "../support/index.ts";
import { CI_TRUST, CLUSTER_TAGS, FORMS, roleOf, setTrust, trustOf } from "./support.ts";

const APP = "shop/app";
const start = (settings: BedOptions["settings"] = {}): Promise<Bed> => startBed({ settings });
const pod = (fields = {}): ConfigSpec => ({ associations: [association(APP, fields)] });
const reads = (...paths: string[]): Document =>
  policyDocument(
    ...paths.map((path) => ({ Effect: "Allow", Action: "s3:GetObject", Resource: `arn:aws:s3:::${path}` })),
  );
const inlineOf = (bed: Bed): unknown[] =>
  [...roleOf(bed, APP).inline.values()].map((text) => JSON.parse(text));

/** Requires success, and gives the operations that wrote. */
async function run(bed: Bed, file: ConfigSpec, command: Partial<Command> = {}): Promise<string[]> {
  const { problems, writes } = await runEngine(bed.sandbox, { name: "apply", file, ...command });
  expect(problems).toEqual([]);
  return writes.map(({ operation }) => operation);
}

async function expectBlocked(bed: Bed, file: ConfigSpec, code: string, command: Partial<Command> = {}) {
  const { changes, writes } = await runEngine(bed.sandbox, { name: "apply", file, ...command });
  expect(changes.map(({ blocked }) => blocked?.code)).toContain(code);
  expect(writes).toEqual([]);
}

/** An IRSA role as eksctl makes it, with its text not escaped. */
function addEksctlRole(bed: Bed, template: Document | string): void {
  const tags = { ...CLUSTER_TAGS, "alpha.eksctl.io/iamserviceaccount-name": APP };
  const { outputs } = bed.scene.addStack({
    name: "eksctl-prod-addon-iamserviceaccount-shop-app",
    template,
    tags,
  });
  bed.prod.addServiceAccount(APP, { roleArn: outputs.Role1 });
}
const startWithIrsa = (): Promise<Bed> => startBed({ cluster: { oidc: true } });

describe("stack operations", () => {
  it.each([true, false])("wait out stale reads (operations shown: %s)", async (stacksShowOperations) => {
    const bed = await start({ stacksShowOperations, stackMs: 300, stackReadLagMs: 120 });
    const statuses = () => bed.scene.stacks().map(({ status }) => status);
    expect(await run(bed, pod())).toEqual(["CreateStack", "CreatePodIdentityAssociation"]);
    const wider = pod({ permissionPolicyARNs: [S3_READ, SQS_FULL] });
    expect(await run(bed, wider)).toEqual(["UpdateStack"]);
    expect(statuses()).toEqual(["UPDATE_COMPLETE"]);
    await run(bed, wider, { name: "delete" });
    expect(statuses()).toEqual([]);
  });

  it("are tried again after IAM's throttling, but not for ever", async () => {
    const bed = await start({ stackThrottles: 1 });
    expect((await run(bed, pod())).filter((name) => name === "CreateStack")).toHaveLength(2);
    const wider = pod({ permissionPolicyARNs: [S3_READ, SQS_FULL] });
    bed.sandbox.settings.stackThrottles = 1;
    expect(await run(bed, wider)).toEqual(["UpdateStack", "UpdateStack"]);

    bed.sandbox.settings.stackThrottles = 1000;
    const file = { associations: [association("shop/other")] };
    const { problems, writes } = await runEngine(bed.sandbox, { name: "apply", file });
    expect(problems.join()).toMatch(/ROLLBACK_COMPLETE.*Rate exceeded/);
    expect(writes.filter(({ operation }) => operation === "CreateStack")).toHaveLength(5);
  });

  it("are in flight up to half of the concurrency", async () => {
    const bed = await start({ stackMs: 200 });
    let most = 0;
    const busy = () => bed.scene.stacks().filter(({ status }) => status.endsWith("IN_PROGRESS"));
    bed.faults.after("CreateStack", () => void (most = Math.max(most, busy().length)), ALWAYS);
    await run(bed, { associations: Array.from({ length: 20 }, (_, at) => association(`shop/app-${at}`)) });
    expect(most).toBeGreaterThan(1);
    expect(most).toBeLessThanOrEqual(8);
  });
});

describe("text that GetTemplate loses", () => {
  const policy = reads("données/*", "開発/*", "営業/*", "log-202?/*");

  it("is no drift, and survives a migration", async () => {
    const bed = await startWithIrsa();
    addEksctlRole(bed, roleTemplate("rôle", bed.prod.irsaTrust(APP), { policy }));
    expect(await run(bed, { serviceAccounts: [irsa(APP, { attachPolicy: policy })] })).toEqual([]);
    expect(await run(bed, {}, { name: "migrate pod-identity" })).toContain("UpdateStack");
    expect(inlineOf(bed)).toEqual([policy]);
  });

  it("blocks a migration if IAM cannot vouch for it, and is repaired from the file", async () => {
    const bed = await startWithIrsa();
    addEksctlRole(bed, roleTemplate("role", bed.prod.irsaTrust(APP), { policy }));
    roleOf(bed, APP).inline.clear();
    await expectBlocked(bed, {}, "template-text-lost", { name: "migrate pod-identity" });
    expect(await run(bed, { serviceAccounts: [irsa(APP, { attachPolicy: policy })] })).toEqual([
      "PutRolePolicy",
    ]);
    expect(inlineOf(bed)).toEqual([policy]);
  });

  it("is told from a wildcard that is really there", async () => {
    const bed = await startWithIrsa();
    addEksctlRole(bed, roleTemplate("role", bed.prod.irsaTrust(APP), { policy: reads("donn?es/*") }));
    await run(bed, { serviceAccounts: [irsa(APP, { attachPolicy: reads("données/*") })] });
    expect(inlineOf(bed)).toEqual([reads("données/*")]);
  });

  it.each(FORMS)("reaches IAM escaped and then matches, with --roles %s", async (roles) => {
    const bed = await start({ templateEscapesSurvive: false });
    await run(bed, pod({ permissionPolicy: policy }), { roles });
    expect(inlineOf(bed)).toEqual([policy]);
    expect(await run(bed, pod({ permissionPolicy: policy }), { roles })).toEqual([]);
  });
});

it("reads a YAML template with short tags, and keeps its parameters in an update", async () => {
  const bed = await startWithIrsa();
  addEksctlRole(
    bed,
    `AWSTemplateFormatVersion: 2010-09-09
Parameters:
  Seconds: { Type: Number, Default: 7200 }
Resources:
  Role1:
    Type: AWS::IAM::Role
    Properties:
      MaxSessionDuration: !Ref Seconds
      AssumeRolePolicyDocument: ${JSON.stringify(policyDocument(bed.prod.irsaTrust(APP)))}
      ManagedPolicyArns:
        - !Sub arn:\${AWS::Partition}:iam::aws:policy/AmazonS3ReadOnlyAccess
  Policy1:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: !Join ["-", [!Ref "AWS::StackName", Policy1]]
      Roles: [!Ref Role1]
      PolicyDocument: ${JSON.stringify(reads("a/*"))}
Outputs:
  Role1:
    Value: !GetAtt Role1.Arn
`,
  );
  for (const stack of bed.scene.stacks()) stack.parameters = { Seconds: "9000" };
  const file = (...attachPolicyARNs: string[]): ConfigSpec => ({
    serviceAccounts: [irsa(APP, { attachPolicyARNs, attachPolicy: reads("a/*") })],
  });
  expect(await run(bed, file(S3_READ))).toEqual([]);
  expect(await run(bed, file(S3_READ, SQS_FULL))).toEqual(["UpdateStack"]);
  expect(roleOf(bed, APP)).toMatchObject({ attached: [S3_READ, SQS_FULL], maxSessionDuration: 9000 });
});

it.each(FORMS)("shortens only the inline policy names that overflow, with --roles %s", async (roles) => {
  const bed = await start();
  const fields = { permissionPolicy: reads("a/*"), permissionPolicyName: "Long".repeat(35) };
  const file = pod({ ...fields, wellKnownPolicies: { autoScaler: true } });
  await run(bed, file, { roles });
  const [short, long] = [...roleOf(bed, APP).inline.keys()].sort((left, right) => left.length - right.length);
  expect(short).toBe(
    `${roles === "iam" ? "idrecon" : "eksctl-prod-podidentityrole-shop-app"}-PolicyAutoScaling`,
  );
  expect(long).toHaveLength(128);
  expect(await run(bed, file, { roles })).toEqual([]);
  await run(bed, pod(), { roles });
  expect(inlineOf(bed)).toEqual([]);
});

describe("users' text", () => {
  const REFERENCE = "{{resolve:ssm:/prod/db}}";
  const withVariable = (bed: Bed, Resource: unknown, VALUE: string) => {
    const permissionPolicy = policyDocument({ Effect: "Allow", Action: "s3:GetObject", Resource });
    bed.runOptions.env = { VALUE };
    return bed.apply(pod({ permissionPolicy }), "--expand-env");
  };

  it("is no dynamic reference when it comes from live trust", async () => {
    const bed = await start();
    await run(bed, pod());
    setTrust(bed, roleOf(bed, APP), podTrust(), {
      ...CI_TRUST,
      Condition: { StringEquals: { team: REFERENCE } },
    });
    expect(await run(bed, pod())).toEqual([]);
    await expectBlocked(bed, pod({ permissionPolicyARNs: [SQS_FULL] }), "dynamic-reference");
    expect(JSON.stringify(trustOf(roleOf(bed, APP)))).toContain(REFERENCE);
  });

  it("is no dynamic reference when it comes from a variable", async () => {
    const { output, written } = await withVariable(await start(), "arn:aws:s3:::${VALUE}", REFERENCE);
    expect(output).toContain("dynamic-reference");
    expect(written).toEqual([]);
  });

  it("is not evaluated under Fn::Sub", async () => {
    const bed = await start();
    const resource = { "Fn::Sub": "arn:${AWS::Partition}:s3:::${VALUE}/$$${VALUE}" };
    expect((await withVariable(bed, resource, "{AWS::Region}${AWS::AccountId}")).code).toBe(0);
    expect(inlineOf(bed)).toEqual([reads("{AWS::Region}${AWS::AccountId}/${AWS::Region}${AWS::AccountId}")]);
  });

  describe.each(FORMS)("with --roles %s", (roles) => {
    it.each(["__proto__", "constructor"])("may be the name %s", async (name) => {
      const bed = await start();
      const tags = Object.fromEntries([[name, "x"]]);
      const file = pod({ permissionPolicy: reads("a/*"), permissionPolicyName: name, tags });
      await run(bed, file, { roles });
      expect(inlineOf(bed)).toEqual([reads("a/*")]);
      expect(Object.entries(bed.prod.association(APP)?.tags ?? {})).toContainEqual([name, "x"]);
      roleOf(bed, APP).inline.set(name, JSON.stringify(reads("outside/*")));
      expect(await run(bed, file, { roles })).toEqual([]);
      await run(bed, file, { roles, prune: true });
      expect(inlineOf(bed)).toEqual([reads("a/*")]);
    });

    it("blocks a role whose tags IAM would refuse, before any write", async () => {
      const bed = await start();
      const tagged = (tags: object): ConfigSpec => ({ ...pod(), metadata: { tags } });
      await expectBlocked(bed, tagged({ owners: "search, payments" }), "tag-refused", { roles });
      await run(bed, pod(), { roles });
      await expectBlocked(bed, tagged({ owners: "search, payments" }), "tag-refused", { roles });
      const many = Object.fromEntries(Array.from({ length: 48 }, (_, at) => [`key${at}`, "x"]));
      await expectBlocked(bed, tagged(many), "tag-refused", { roles });
    });
  });

  it("blocks an association whose tags leave no room for the mark", async () => {
    const bed = await start();
    const tags = Object.fromEntries(Array.from({ length: 50 }, (_, at) => [`key${at}`, "x"]));
    await expectBlocked(
      bed,
      pod({ roleARN: bed.scene.addRole("app", { trust: [podTrust()] }), tags }),
      "tag-refused",
    );
  });
});
