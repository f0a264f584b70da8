import { beforeEach, expect, test } from "vitest";
import * as idrecon from "../../src/index.ts";
import { bind, EVERYTHING } from "../access/rbac.ts";
import { auditOf, faultsIn, onlyCluster, optionsFor, PROD } from "../inspect/support.ts";
import { ACCOUNT, type Bed, podTrust, roleArn, startBed } from "../support/index.ts";
import { addPerson, addWorkload, allow, policy } from "./support.ts";

const DAY_MS = 86_400_000;

let bed: Bed;

beforeEach(async () => {
  bed = await startBed();
});

async function securityAudit() {
  return onlyCluster(await idrecon.audit(PROD, { ...optionsFor(bed), security: true })) as never;
}

const anyoneIf = (key: string, value: string) => ({
  Effect: "Allow",
  Principal: "*",
  Action: "sts:AssumeRole",
  Condition: { StringEquals: { [key]: value } },
});

function addTrusting(name: string, statement: object): void {
  const role = bed.scene.addRole(name, { trust: [podTrust(), { ...statement }] });
  bed.prod.addAssociation(`trust/${name}`, { roleArn: role });
}

test("a healthy cluster has no risk", async () => {
  bed.prod.addNodeGroup("general");
  const role = addWorkload(bed, "shop/app", allow("s3:*"));
  bed.prod.addAssociation("shop/worker", { roleArn: role });
  Object.assign(bed.scene.role(role)!, {
    createdAt: Date.now() - 400 * DAY_MS,
    lastUsedAt: Date.now() - 89 * DAY_MS,
  });
  addPerson(bed, "editor", "Edit", "shop");
  addTrusting("ours", anyoneIf("aws:PrincipalAccount", ACCOUNT));
  expect(faultsIn(await securityAudit())).toEqual([]);
});

test("each risk is found with the flag, and none without", async () => {
  addWorkload(bed, "a/admin", allow("*"));
  const passer = addWorkload(bed, "a/passer", allow("iam:PassRole"));
  const shared = addWorkload(bed, "a/default", allow("s3:GetObject"));
  bed.prod.addAssociation("b/other", { roleArn: shared });
  bed.scene.role(passer)!.createdAt = Date.now() - 91 * DAY_MS;
  addTrusting("org", anyoneIf("aws:PrincipalOrgID", "o-1"));
  bed.prod.addAddon("vpc-cni");
  const user = bed.scene.addUser("ana");
  bed.prod.addEntry(user, { policies: ["AmazonEKSViewPolicy"] });
  const system = addPerson(bed, "system", "Edit", "kube-*");
  const tools = addPerson(bed, "tools", "Edit", "tools");
  bind(bed, "user:system:serviceaccount:tools:deployer", [EVERYTHING]);
  bind(bed, "user:system:anonymous", [], "shop");
  bed.prod.addPod("c/old", { env: { AWS_SECRET_ACCESS_KEY: "not-to-be-shown" } });

  const plain = await auditOf(bed);
  expect(faultsIn(plain)).toEqual([]);
  expect(plain.findings).toContainEqual(
    expect.objectContaining({ code: "wide-trust", address: `trust/${roleArn("org")}` }),
  );
  const audit = await securityAudit();
  expect(faultsIn(audit)).toEqual([
    "warning anonymous-access",
    "warning aws-admin pod-identity/a/admin",
    "warning aws-escalation pod-identity/a/passer",
    "warning cni-on-node-role addon/vpc-cni",
    "warning default-service-account pod-identity/a/default",
    `warning iam-user access-entry/${user}`,
    `warning indirect-admin access-entry/${system}`,
    `warning indirect-admin access-entry/${tools}`,
    `warning role-shared-by-workloads trust/${shared}`,
    "warning static-keys service-account/c/default",
    `warning trusts-other-account trust/${roleArn("org")}`,
    `warning unused-role trust/${passer}`,
  ]);
  expect(JSON.stringify(audit)).not.toContain("not-to-be-shown");
});

test("a way to admin may lead through AWS, a trust alone, or a binding with a controller's name", async () => {
  addWorkload(bed, "a/admin", allow("*"));
  bed.prod.addOidcProvider();
  const inline = { own: policy(allow("eks:*")) };
  const loose = bed.scene.addRole("loose", { trust: [bed.prod.irsaTrust("b/unbound")], inline });
  const [first, second] = ["a", "b", "c"].map((name) => addPerson(bed, `edits-${name}`, "Edit", name));
  bed.prod.putObject("clusterrolebindings", {
    metadata: { name: "system:tool" },
    roleRef: { kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "ServiceAccount", namespace: "kube-system", name: "tool" }],
  });
  const audit = await securityAudit();
  expect(faultsIn(audit)).toEqual([
    "warning aws-admin pod-identity/a/admin",
    `warning aws-escalation trust/${loose}`,
    `warning indirect-admin access-entry/${first}`,
    `warning indirect-admin access-entry/${second}`,
  ]);
  expect(JSON.stringify(audit)).toContain("kube-system/tool is a cluster admin");
});

test("a read that only the flag needs fails closed", async () => {
  bed.faults.deny("kubernetes:list:rolebindings");
  expect(faultsIn(await securityAudit())).toEqual(["error not-checked"]);
});
