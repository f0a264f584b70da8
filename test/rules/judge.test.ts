import { expect, test } from "vitest";
import * as idrecon from "../../src/index.ts";
import { podTrust } from "../../src/sandbox/index.ts";
import { bind, EVERYTHING, rule } from "../access/rbac.ts";
import {
  accessEntry,
  allowActions,
  association,
  awsPolicy,
  grant,
  irsa,
  isWrite,
  REGION,
  S3_READ,
  startBed,
} from "../support/index.ts";
import { apply, findings, load, NO_ADMIN, optionsFor, plan, refusals, rulesText } from "./support.ts";

const ADMINISTRATOR = awsPolicy("AdministratorAccess");
const NO_PASS_ROLE = { name: "no-pass-role", deny: "grant.allows('iam:PassRole')" };
const AT_HOME = { name: "at-home", deny: "grant.namespace != 'shop'" };

test("RBAC is judged by what it gives, and a refusal names the rule, the object and its line", async () => {
  const bed = await startBed();
  bind(bed, "ops", [EVERYTHING]);
  bind(bed, "shop", [rule(["get"], ["secrets"])], "shop");
  const [ops, shop] = ["ops", "shop"].map((name) => bed.scene.addRole(name));
  const accessEntries = [
    accessEntry(ops!, { kubernetesGroups: ["ops"] }),
    accessEntry(shop!, { kubernetesGroups: ["shop", "later"] }),
  ];
  const secrets = { name: "secrets", warn: "grant.allows('get', 'secrets') && !grant.allows('delete')" };
  const report = await apply(bed, { accessEntries }, rulesText([NO_ADMIN, AT_HOME, secrets]), {
    force: ["*"],
  });
  expect(refusals(report)).toEqual({ [`access-entry/${ops}`]: "no-admin,at-home" });
  expect(report.clusters[0]?.changes[0]?.blocked?.message).toMatch(
    /^The rule no-admin denies access-entry\/\S+role\/ops \(team.yaml:8\): .* gains the ClusterRole ops .*\. Ask first\./,
  );
  expect(findings(report, "rule")).toEqual([`warning secrets access-entry/${shop}`]);
  expect([ops, shop].map((arn) => Boolean(bed.prod.entry(arn!)))).toEqual([false, true]);
});

test("a prune that revives a row is judged in the file that has the section", async () => {
  const bed = await startBed();
  const arn = bed.scene.addRole("former");
  bed.prod.setAwsAuth({ mapRoles: [{ rolearn: arn, username: "former", groups: ["system:masters"] }] });
  bed.prod.addEntry(arn, { tags: { "idrecon/owner": "default" } });
  const text = rulesText([{ ...NO_ADMIN, deny: `${NO_ADMIN.deny} && grant.file == 'team.yaml'` }]);
  const config = await load({ "platform.yaml": {}, "./team.yaml": { accessEntries: [] } });
  const report = await idrecon.plan(config, {
    ...optionsFor(bed, text),
    prune: true,
    owner: "default",
    force: ["*"],
  });
  expect(refusals(report)).toEqual({ [`access-entry/${arn}`]: "no-admin" });
});

test.each(["pod-identity/shop/api", "role/pod-identity/shop/api"])(
  "a waiver on %s lifts that item alone",
  async (address) => {
    const bed = await startBed();
    const associations = ["shop/api", "shop/web"].map((key) =>
      association(key, { permissionPolicyARNs: [ADMINISTRATOR] }),
    );
    const waivers = [address, "addon/*"].map((glob) => ({
      rule: "no-pass-role",
      address: glob,
      reason: "Agreed",
    }));
    const report = await apply(bed, { associations }, rulesText([NO_PASS_ROLE], waivers));
    expect(refusals(report)).toEqual({
      "pod-identity/shop/web": "no-pass-role",
      "role/pod-identity/shop/web": "no-pass-role",
    });
    expect(bed.prod.association("shop/api")).toBeDefined();
    expect(findings(report, "waived", "unused-waiver")).toEqual([
      "info waived pod-identity/shop/api",
      "info waived role/pod-identity/shop/api",
      "info unused-waiver",
    ]);
  },
);

test("a role that is widened after the plan is judged before it is bound", { timeout: 20_000 }, async () => {
  const bed = await startBed();
  const roleARN = bed.scene.addRole("shared", { trust: [podTrust()], policyArns: [S3_READ] });
  const config = await load({ "team.yaml": { associations: [association("shop/api", { roleARN })] } });
  const options = optionsFor(bed, rulesText([NO_PASS_ROLE]));
  const reviewed = await idrecon.plan(config, options);
  expect(refusals(reviewed)).toEqual({});
  const widen = () =>
    void bed.scene.call("iam:AttachRolePolicy", { RoleName: "shared", PolicyArn: ADMINISTRATOR });
  bed.faults.before("iam:GetPolicyVersion", widen);
  expect(refusals(await idrecon.apply(config, reviewed, options))).toEqual({
    "pod-identity/shop/api": "no-pass-role",
  });
  expect(bed.sandbox.calls.filter(isWrite)).toEqual([]);
});

test("an entry that takes the place of an admin's row gains nothing", async () => {
  const bed = await startBed();
  const arn = bed.scene.addRole("admin");
  bed.prod.setAwsAuth({ mapRoles: [{ rolearn: arn, username: "admin", groups: ["system:masters"] }] });
  const run = await bed.command(
    "migrate access-entries",
    {},
    "--approve",
    "--rules",
    bed.write(rulesText([NO_ADMIN])),
  );
  expect(run.code, run.output).toBe(0);
  expect(bed.prod.entry(arn)).toBeDefined();
});

test("only an unfinished entry may get back what its row gave", async () => {
  const bed = await startBed();
  const tags = { "idrecon/owner": "default" };
  const [unfinished, narrowed, others, plain] = ["unfinished", "narrowed", "others", "plain"].map((name) =>
    bed.scene.addRole(name),
  );
  const admins = [unfinished!, narrowed!, others!];
  bed.prod.setAwsAuth({
    mapRoles: admins.map((rolearn) => ({ rolearn, username: "admin", groups: ["system:masters"] })),
  });
  for (const arn of [unfinished!, plain!]) bed.prod.addEntry(arn, { tags });
  bed.prod.addEntry(narrowed!, { tags, groups: ["dev"] });
  bed.prod.addEntry(others!);
  const accessEntries = [...admins, plain!].map((arn) =>
    accessEntry(arn, { accessPolicies: [grant("ClusterAdmin")] }),
  );
  const refused = refusals(await plan(bed, { accessEntries }, rulesText([NO_ADMIN])));
  expect(Object.keys(refused)).toEqual([narrowed, others, plain].map((arn) => `access-entry/${arn}`));
});

test("a mapped account gains what is bound to its members' ARNs", async () => {
  const bed = await startBed();
  bind(bed, "user:arn:aws:iam::444455556666:user/root-cause", [EVERYTHING]);
  const mappings = [{ account: "444455556666" }, { account: "777788889999" }];
  expect(refusals(await plan(bed, { mappings }, rulesText([NO_ADMIN])))).toEqual({
    "aws-auth/444455556666": "no-admin",
  });
  bind(bed, "user:arn:aws:sts::777788889999:assumed-role/ops/jo", [EVERYTHING]);
  bed.prod.setAwsAuth({ mapAccounts: ["777788889999"] });
  const audit = await idrecon.audit({ name: "prod", region: REGION }, optionsFor(bed, rulesText([NO_ADMIN])));
  expect(findings(audit, "rule")).toContain("error no-admin aws-auth/777788889999");
});

test.each([
  ["role", "system:{{SessionName}}", true],
  ["role", "{{SessionNameRaw}}", true],
  ["role", "ops-{{AccountID}}", true],
  ["role", "dev:{{SessionName}}", false],
  ["user", "system:masters{{SessionName}}", true],
  ["user", "system:{{SessionName}}", false],
])("a %s's row with the group %s can make an admin: %s", async (type, group, isAdmin) => {
  const bed = await startBed();
  bind(bed, "ops-111122223333", [EVERYTHING]);
  const arn = type === "role" ? bed.scene.addRole("team") : bed.scene.addUser("team");
  const report = await plan(
    bed,
    { mappings: [{ arn, username: "team", groups: [group] }] },
    rulesText([NO_ADMIN]),
  );
  expect([report.errors, refusals(report)]).toEqual([[], isAdmin ? { [`aws-auth/${arn}`]: "no-admin" } : {}]);
});

test("passing every role of two letters or more is passing any role", async () => {
  const bed = await startBed();
  const Statement = [{ Effect: "Allow", Action: "iam:PassRole", Resource: "arn:aws:iam::*:role/??*" }];
  const associations = [association("shop/api", { permissionPolicy: { Statement } })];
  const report = await plan(bed, { associations }, rulesText([]));
  expect(report.clusters[0]?.access[0]?.risks).toEqual(["escalation"]);
});

test("a required boundary may not go or be swapped, even while it withholds nothing", async () => {
  const bed = await startBed();
  const document = { Statement: [{ Effect: "Allow", Action: "*", Resource: "*" }] };
  const [required, other] = ["required", "other"].map((name) => bed.scene.addPolicy(name, { document }));
  const file = (permissionsBoundaryARN?: string) => ({
    associations: [association("shop/api", { permissionsBoundaryARN })],
  });
  const bounded = { name: "bounded", deny: `grant.boundary != '${required}'` };
  await apply(bed, file(required), rulesText([bounded]));
  const text = rulesText([bounded, { name: "frozen", deny: "true" }]);
  for (const boundary of [undefined, other])
    expect(refusals(await apply(bed, file(boundary), text))).toEqual({
      "role/pod-identity/shop/api": "bounded",
    });
});

test("EMR's row comes from the file that asks for it", async () => {
  const bed = await startBed();
  const mappings = [{ serviceName: "emr-containers", namespace: "jobs" }];
  const config = await load({ "platform.yaml": {}, "team.yaml": { mappings } });
  const text = rulesText([{ name: "teams", deny: "grant.file != 'platform.yaml'" }]);
  expect(Object.values(refusals(await idrecon.plan(config, optionsFor(bed, text))))).toEqual([
    "teams",
    "teams",
  ]);
});

test("a rule may name a resource as kubectl does", async () => {
  const bed = await startBed();
  const arn = bed.scene.addRole("team");
  const rules = ["Secrets", "secret", "deploy.apps", "nodes"].map((name, at) => ({
    name: `rule-${at}`,
    deny: `grant.allows('create', '${name}')`,
  }));
  const report = await plan(
    bed,
    { accessEntries: [accessEntry(arn, { accessPolicies: [grant("Edit", "shop")] })] },
    rulesText(rules),
  );
  expect(refusals(report)).toEqual({ [`access-entry/${arn}`]: "rule-0,rule-1,rule-2" });
});

test("taking a Deny off a role, or giving an add-on a role, is an escalation", async () => {
  const bed = await startBed();
  const actions = [
    "iam:DeleteRolePolicy",
    "iam:DetachRolePolicy",
    "eks:CreateAddon",
    "eks:UpdateAddon",
    "eks:DescribeAddon",
  ];
  const associations = actions.map((action, at) =>
    association(`shop/app-${at}`, { permissionPolicy: allowActions(action) }),
  );
  const report = await plan(
    bed,
    { associations },
    rulesText([{ name: "no", deny: "'escalation' in grant.risks" }]),
  );
  expect(Object.keys(refusals(report)).filter((address) => address.startsWith("pod-identity/"))).toEqual(
    [0, 1, 2, 3].map((at) => `pod-identity/shop/app-${at}`),
  );
});

test("a gain that cannot be read does not pass", async () => {
  const bed = await startBed();
  const arn = bed.scene.addRole("people");
  bed.faults.deny("kubernetes:list:clusterrolebindings");
  const spec = { accessEntries: [accessEntry(arn, { kubernetesGroups: ["ops"] })] };
  expect(refusals(await plan(bed, spec, rulesText([])))).toEqual({});
  expect(refusals(await plan(bed, spec, rulesText([NO_ADMIN])))).toEqual({
    [`access-entry/${arn}`]: "unreadable",
  });
});

test("a rule with no answer on one cluster stops every cluster", async () => {
  const bed = await startBed();
  bed.scene.addCluster("dev");
  const associations = [association("shop/api")];
  const tagged = bed.write({ associations, metadata: { tags: { env: "live" } } });
  const rules = bed.write(rulesText([{ name: "by-tag", deny: "grant.tags.env == 'frozen'" }]));
  const run = await bed.apply({ name: "dev", associations }, "-f", tagged, "--rules", rules);
  expect(run.json.errors).toMatchObject([{ code: "bad-rule", file: rules, line: 5 }]);
  expect([run.code, run.written]).toEqual([1, []]);
});

test("audit asks the rules of the access that exists", async () => {
  const bed = await startBed();
  await apply(bed, { serviceAccounts: [irsa("shop/api", { roleName: "api" })] }, rulesText([]));
  const Statement = [
    { Effect: "Allow", Principal: { AWS: "arn:aws:iam::999999999999:root" }, Action: "sts:AssumeRole" },
  ];
  const mighty = bed.scene.addRole("mighty", {
    trust: [...Statement, podTrust()],
    policyArns: [ADMINISTRATOR],
  });
  bed.prod.addAssociation("shop/web", { roleArn: mighty });
  const admin = bed.scene.addRole("admin");
  await apply(
    bed,
    { accessEntries: [accessEntry(admin, { accessPolicies: [grant("ClusterAdmin")] })] },
    rulesText([]),
  );
  const rules = [
    NO_ADMIN,
    { ...NO_PASS_ROLE, deny: `${NO_PASS_ROLE.deny} && grant.namespace != ''` },
    { name: "outsiders", warn: "'999999999999' in grant.accounts" },
  ];
  const waivers = [{ rule: "no-admin", address: "*role/deployer", reason: "It runs the pipeline" }];
  const report = await idrecon.audit(
    { name: "prod", region: REGION },
    optionsFor(bed, rulesText(rules, waivers)),
  );
  expect(findings(report, "rule", "not-checked", "unused-waiver")).toEqual([
    `error no-admin access-entry/${admin}`,
    "error no-pass-role pod-identity/shop/web",
    `warning outsiders trust/${mighty}`,
  ]);
  expect(report.clusters[0]?.summary.error).toBe(2);
});

test("a live node group may join whatever the rules say, and a role that only claims to be a node's may not", async () => {
  const bed = await startBed();
  const roles = [
    bed.prod.addNodeGroup("nodes", { entry: false, row: false }),
    bed.scene.addRole("not-nodes"),
  ];
  const accessEntries = roles.map((arn) => accessEntry(arn, { type: "EC2_LINUX" }));
  const report = await plan(bed, { accessEntries }, rulesText([AT_HOME]));
  expect(report.clusters[0]?.summary.create).toBe(2);
  expect(refusals(report)).toEqual({ [`access-entry/${roles[1]}`]: "at-home" });
});

test.each(["stack", "iam"] as const)(
  "what the plan allows, each step allows, with roles made by %s",
  async (roles) => {
    const bed = await startBed();
    bed.prod.addAddon("vpc-cni");
    const document = { Statement: [{ Effect: "Allow", Action: "*", Resource: "*" }] };
    const boundary = bed.scene.addPolicy("boundary", { document });
    const spec = (policy: string, roleName: string) => ({
      serviceAccounts: [irsa("shop/old", { attachPolicyARNs: [policy], permissionsBoundary: boundary })],
      associations: [
        association("shop/new", {
          permissionPolicyARNs: [policy],
          permissionsBoundaryARN: boundary,
          roleName,
        }),
      ],
      addons: [{ name: "vpc-cni", attachPolicyARNs: [policy], permissionsBoundary: boundary }],
    });
    const deny = `grant.boundary != '${boundary}' || !(grant.namespace in ['shop', 'kube-system']) || grant.file != 'team.yaml'`;
    const text = rulesText([{ name: "bounded", deny }]);
    for (const file of [spec(S3_READ, "first"), spec(awsPolicy("AmazonSQSFullAccess"), "second")]) {
      const report = await apply(bed, file, text, { roles, force: ["replace:*"] });
      expect(idrecon.isComplete(report), JSON.stringify(report.clusters[0]?.changes)).toBe(true);
    }
    // The same role by another way in is no gain.
    const rules = bed.write(rulesText([{ name: "frozen", deny: "grant.namespace == 'shop'" }]));
    const run = await bed.command(
      "migrate pod-identity",
      {},
      "--approve",
      "--include",
      "shop/*",
      "--rules",
      rules,
    );
    expect(run.code, run.output).toBe(0);
    expect(bed.prod.association("shop/old")).toBeDefined();
  },
);

test("a tag may have a name that every object has", async () => {
  const bed = await startBed();
  const tags = Object.fromEntries(["constructor", "__proto__"].map((name) => [name, "x"]));
  const deny = "grant.tags.constructor == grant.tags['__proto__'] && !has(grant.tags.toString)";
  const config = await load({
    "cluster.yaml": { associations: [association("shop/api")], metadata: { tags } },
  });
  const { errors, clusters } = await idrecon.plan(
    config,
    optionsFor(bed, rulesText([{ name: "odd", deny }])),
  );
  expect([errors, clusters[0]?.changes[0]?.blocked?.code]).toEqual([[], "rule"]);
});
