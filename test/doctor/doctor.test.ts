import { expect, test } from "vitest";
import * as idrecon from "../../src/index.ts";
import { bind, rule } from "../access/rbac.ts";
import { permissionsFor } from "../permissions/support.ts";
import {
  accessEntry,
  association,
  type Bed,
  clusterConfig,
  type ConfigSpec,
  grant,
  irsa,
  REGION,
  roleArn,
  sandboxEnvironment,
  startBed,
} from "../support/index.ts";

const FILE: ConfigSpec = {
  serviceAccounts: [irsa("shop/orders")],
  associations: [association("data/spark")],
  accessEntries: [accessEntry(roleArn("developers"), { accessPolicies: [grant("View")] })],
};

/** The lines of the checklist that are not plainly fine, each as one text. */
async function faultsOn(
  bed: Bed,
  spec: ConfigSpec = FILE,
  options: idrecon.PlanOptions = {},
): Promise<string[]> {
  const config = await idrecon.load({ name: "cluster.yaml", text: clusterConfig(spec) });
  const report = await idrecon.doctor(config, { env: sandboxEnvironment(bed.sandbox, bed.dir), ...options });
  expect([report.errors, bed.sandbox.calls.filter(({ isWrite }) => isWrite)]).toEqual([[], []]);
  const links = report.clusters.flatMap((cluster) => cluster.links);
  expect(links.filter(({ status, fix }) => status === "broken" && !fix)).toEqual([]);
  return links
    .filter(({ status }) => status !== "ok")
    .map(({ name, status, code, details = [] }) => [`${name}: ${status} ${code}`, ...details].join("; "));
}

test("it exits with 0, with 2 on a missing right, and with 1 when rights cannot be checked", async () => {
  const bed = await startBed();
  const fine = await bed.run(["doctor", "--cluster", "prod", "-o", "json"]);
  expect([fine.code, fine.written, fine.findings.map(({ code }) => code)]).toEqual([0, [], ["no-file"]]);

  bed.faults.deny("eks:AssociateAccessPolicy", "kubernetes:create:selfsubjectaccessreviews");
  const lacking = await bed.command("doctor", FILE, "-o", "text");
  expect(lacking.code).toBe(2);
  expect(lacking.stdout).toMatch(
    /✗ AWS rights .*\n +- eks:AssociateAccessPolicy on .*\n +Fix: .*idrecon permissions/,
  );

  bed.faults.deny("iam:SimulatePrincipalPolicy");
  const unchecked = await bed.command("doctor", FILE, "-o", "markdown");
  expect([unchecked.code, unchecked.callsTo("SimulatePrincipalPolicy").length]).toEqual([1, 1]);
  expect(unchecked.stdout).toContain("2 items not checked: Kubernetes rights, AWS rights.");
});

test("a caller under a path, with only what permissions prints, passes", async () => {
  const bed = await startBed();
  const arn = bed.scene.addRole("ci", { path: "/team/" });
  const { kubernetes, kubernetesGroup = "", iam } = permissionsFor(FILE, "apply");
  bed.prod.addEntry(arn, { groups: [kubernetesGroup] });
  for (const object of kubernetes) bed.prod.putObject(`${object.kind.toLowerCase()}s`, { ...object });
  const granted = [iam, permissionsFor(FILE, "doctor").iam].flatMap(({ Statement }) =>
    Statement.flatMap(({ Action }) => Action),
  );
  bed.faults.deny((action) => !action.startsWith("kubernetes:") && !granted.includes(action));
  const credentials = bed.scene.credentialsFor(arn);
  expect(await faultsOn(bed, FILE, { credentials })).toEqual([]);
  expect(await faultsOn(bed, FILE, { credentials, prune: true })).toEqual([
    "Kubernetes rights: broken missing-right; delete serviceaccounts; patch serviceaccounts",
    expect.stringMatching(/^AWS rights: broken missing-right; eks:DeletePodIdentityAssociation on [^;]*$/),
    expect.stringMatching(/^AWS rights: warning missing-right; eks:ListClusters/),
  ]);
});

test("rights in the file's own namespaces are enough, and the one that lacks them is named", async () => {
  const bed = await startBed();
  const arn = bed.scene.addRole("team");
  bed.prod.addEntry(arn, { groups: ["team"] });
  bind(bed, "team", [rule(["get", "create"], ["namespaces"])]);
  bind(bed, "team", [rule(["*"], ["serviceaccounts"])], "shop");
  const spec = { serviceAccounts: [irsa("shop/orders"), irsa("bank/ledger")] };
  expect(await faultsOn(bed, spec, { credentials: bed.scene.credentialsFor(arn) })).toEqual([
    "Kubernetes rights: broken missing-right; create serviceaccounts in bank; get serviceaccounts ledger in bank; patch serviceaccounts ledger in bank",
    "Kubernetes rights: warning missing-right; list pods; list serviceaccounts",
  ]);
});

test("CloudFormation's role is asked about what stacks do", async () => {
  const bed = await startBed();
  bed.faults.deny("iam:CreateRole", "iam:GetPolicyVersion");
  expect(await faultsOn(bed, FILE, { cfnRoleArn: bed.scene.addRole("stacks") })).toEqual([
    expect.stringMatching(/^AWS rights: warning missing-right; iam:GetPolicyVersion/),
    expect.stringMatching(/^CloudFormation's rights: broken missing-right; iam:CreateRole/),
  ]);
  expect(await faultsOn(bed, FILE, { cfnRoleArn: roleArn("absent") })).toContain(
    "CloudFormation's rights: broken missing-principal",
  );
});

test.each([
  [120_000, "warning"],
  [-600_000, "broken"],
])("a clock that is %i ms off is %s", async (clockAheadMs, status) => {
  const bed = await startBed({ settings: { clockAheadMs } });
  expect(await faultsOn(bed, {})).toEqual([`clock: ${status} clock-skew`]);
});

test("nothing is asked of the wrong account, or with credentials that do not work", async () => {
  const bed = await startBed();
  expect(await faultsOn(bed, FILE, { expectAccount: "444455556666" })).toContain(
    "account: broken wrong-account",
  );
  bed.faults.fail("GetCallerIdentity", { code: "InvalidClientTokenId" });
  const faults = await faultsOn(bed);
  expect(faults.filter((fault) => !fault.endsWith("not-checked"))).toEqual(["caller: broken credentials"]);
  expect(new Set(bed.sandbox.calls.map(({ service }) => service))).toEqual(new Set(["sts"]));
});

test("a cluster that cannot be described does not hide the missing rights", async () => {
  const bed = await startBed();
  bed.faults.deny("eks:*");
  const faults = await faultsOn(bed);
  expect([faults[0], faults.at(-1)]).toEqual([
    "cluster: broken unreadable",
    expect.stringContaining("eks:CreateAccessEntry"),
  ]);
  bed.faults.clear();
  expect(await faultsOn(bed, { ...FILE, region: REGION, name: "other" })).toContain(
    "cluster: broken cluster-not-found",
  );
});

test("a closed Kubernetes fails only a file that has to write there", async () => {
  const bed = await startBed();
  const arn = bed.scene.addRole("stranger");
  const options = { credentials: bed.scene.credentialsFor(arn) };
  const first = async (spec: ConfigSpec): Promise<string | undefined> =>
    (await faultsOn(bed, spec, options))[0];
  expect(await first(FILE)).toBe("Kubernetes: broken no-access");
  expect(await first({ associations: FILE.associations })).toMatch(/^Kubernetes: warning/);
  const admitted = [accessEntry(arn, { accessPolicies: [grant("ClusterAdmin")] })];
  expect(await first({ ...FILE, accessEntries: admitted })).toMatch(/^Kubernetes: warning.*gives the caller/);
});
