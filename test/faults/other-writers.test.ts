import { expect, it } from "vitest";
import * as idrecon from "../../src/index.ts";
import {
  association,
  awsPolicy,
  type Bed,
  S3_READ,
  SQS_FULL,
  sandboxEnvironment,
  startBed,
} from "../support/index.ts";
import { runEngine } from "./support/host.ts";

const row = (arn: string) => ({ arn, username: "someone", groups: ["team"] });
const mapped = (bed: Bed): unknown[] => bed.prod.awsAuth().mapRoles.map(({ rolearn }) => rolearn);

it("puts back a declared row that another writer drops during the run", async () => {
  const bed = await startBed();
  const [old, added, theirs] = [
    bed.scene.addRole("old"),
    bed.scene.addRole("new"),
    bed.scene.addRole("theirs"),
  ];
  await runEngine(bed.sandbox, { name: "apply", file: { mappings: [row(old)] } });
  bed.faults.before("update configmaps", () =>
    bed.prod.setAwsAuth({ mapRoles: [{ rolearn: theirs, username: "theirs" }] }),
  );
  const run = await runEngine(bed.sandbox, { name: "apply", file: { mappings: [row(old), row(added)] } });
  expect(run.problems).toEqual([]);
  expect(run.changes.map(({ result }) => result)).toEqual(["applied", "applied"]);
  expect(new Set(mapped(bed))).toEqual(new Set([old, added, theirs]));
});

it("gives up, and says so, when another writer keeps dropping rows", async () => {
  const bed = await startBed();
  const mappings = [row(bed.scene.addRole("first")), row(bed.scene.addRole("second"))];
  await runEngine(bed.sandbox, { name: "apply", file: { mappings: mappings.slice(0, 1) } });
  let updates = 0;
  const dropAll = (): void => bed.prod.setAwsAuth({ mapRoles: [] });
  bed.faults.before((call) => call.operation === "update configmaps" && updates++ % 2 === 0, dropAll, {
    times: 99,
  });
  const run = await runEngine(bed.sandbox, { name: "apply", file: { mappings } });
  expect(run.problems).toEqual([expect.stringContaining("Something else is changing it")]);
});

it("names a policy that reaches a direct role during the run, beside one that the plan knew of", async () => {
  const bed = await startBed();
  const file = (policy: string) => ({
    associations: [association("apps/web", { roleName: "web", permissionPolicyARNs: [policy] })],
  });
  await runEngine(bed.sandbox, { name: "apply", roles: "iam", file: file(S3_READ) });
  const attach = (name: string): void =>
    void bed.scene.call("iam:AttachRolePolicy", { RoleName: "web", PolicyArn: awsPolicy(name) });
  attach("ReadOnlyAccess");
  const options = { env: sandboxEnvironment(bed.sandbox, bed.dir), roles: "iam" as const };
  const config = await idrecon.load(bed.write(file(SQS_FULL)));
  const planned = await idrecon.plan(config, options);
  bed.faults.before("TagRole", () => attach("AdministratorAccess"));
  const { clusters } = await idrecon.apply(config, planned, options);
  expect(clusters[0]?.findings.filter(({ code }) => code === "outside-policy")).toMatchObject([
    { severity: "warning", message: expect.stringMatching(/AdministratorAccess.*ReadOnlyAccess/) },
  ]);
});
