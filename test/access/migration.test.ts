import { expect, test } from "vitest";
import { type Bed, blocks, clusterConfig, findingsAt, roleArn, startBed, userArn } from "../support/index.ts";
import {
  actAs,
  BY_HOST,
  BY_SESSION,
  entryAt,
  expectExit,
  grantsOf,
  MASTERS,
  mapRole,
  migrate,
  migration,
  NODE_GROUPS,
  PRUNE,
  recreateRole,
  rowAt,
  SSO_PATH,
  TO_API,
  VIEW,
} from "./support.ts";

const OLD = { cluster: { mode: "CONFIG_MAP" as const } };

function addRow(bed: Bed, name: string, groups: string[], username?: string): string {
  return mapRole(bed, bed.scene.addRole(name), groups, username);
}

/** The caller is an SSO administrator who gets in by a row. */
function signInBySso(bed: Bed): string {
  const sso = bed.scene.addRole("AWSReservedSSO_Admin_0a1b", { path: SSO_PATH });
  mapRole(bed, roleArn("AWSReservedSSO_Admin_0a1b"), [...MASTERS, "ops"], "admin:{{SessionName}}");
  actAs(bed, sso);
  return sso;
}

test("each row becomes an unmarked entry with the same access, the caller's last (tf-eks#2915, karpenter#7558)", async () => {
  const bed = await startBed({ ...OLD, settings: { modeSwitchCreatesEntries: false } });
  const sso = signInBySso(bed);
  const twice = mapRole(
    bed,
    addRow(bed, "twice", MASTERS),
    ["dev-{{AccountID}}", "system:authenticated"],
    "new",
  );
  const nodes = {
    [addRow(bed, "linux", NODE_GROUPS, BY_HOST)]: "EC2_LINUX",
    [addRow(bed, "windows", [...NODE_GROUPS, "eks:kube-proxy-windows"], BY_HOST)]: "EC2_WINDOWS",
    [addRow(bed, "hybrid", NODE_GROUPS, BY_SESSION)]: "HYBRID_LINUX",
    [bed.prod.addFargateProfile("batch")]: "FARGATE_LINUX",
  };
  const [user, partner] = [
    bed.scene.addUser("sam", "/staff/"),
    mapRole(bed, "arn:aws:iam::444455556666:role/twice", ["guest"]),
  ];
  bed.prod.setAwsAuth({ mapUsers: [{ userarn: user, username: "sam", groups: ["dev"] }] });
  const before = bed.prod.object("configmaps", "kube-system/aws-auth");

  const run = expectExit(await migrate(bed, ...TO_API), 0);
  expect(run.callsTo("CreateAccessEntry").at(-1)?.params.principalArn).toBe(sso);
  expect([bed.prod.state.mode, bed.prod.object("configmaps", "kube-system/aws-auth")]).toEqual([
    "API",
    before,
  ]);
  expect(bed.prod.access(sso)).toMatchObject({
    admin: true,
    groups: ["ops"],
    username: "admin:{{SessionName}}",
  });
  expect(bed.prod.access(twice)).toMatchObject({
    admin: false,
    groups: ["dev-111122223333"],
    username: "new",
  });
  expect([user, partner].map((arn) => bed.prod.access(arn).groups)).toEqual([["dev"], ["guest"]]);
  for (const [arn, type] of Object.entries(nodes)) expect(bed.prod.entry(arn)?.type).toBe(type);
  expect([...bed.prod.state.entries.values()].flatMap(({ tags }) => Object.keys(tags))).toEqual([]);
  expect(expectExit(await migrate(bed, ...TO_API), 0).written).toEqual([]);
});

test("rows that never worked are listed and not woken, and do not hold up the switch", async () => {
  const bed = await startBed();
  const asleep = ["pathed", "elsewhere", "spaced"].map((name) => bed.scene.addRole(name, { path: "/org/" }));
  const user = bed.scene.addUser("sam", "/staff/");
  const rows = [
    roleArn("org/pathed"),
    roleArn("elsewhere").replace(":aws:", ":aws-cn:"),
    roleArn("spaced "),
    roleArn("deleted"),
    "<ARN of instance role>",
  ];
  for (const arn of rows) mapRole(bed, arn, MASTERS);
  bed.prod.setAwsAuth({ mapUsers: [{ userarn: userArn("sam"), groups: MASTERS }] });
  const run = expectExit(await migrate(bed, ...TO_API), 0);
  expect(findingsAt(run, "migration-skipped")).toHaveLength(6);
  expect(run.written).toEqual(["UpdateClusterConfig"]);
  expect([...asleep, user].map((arn) => bed.prod.access(arn).via)).toEqual(["none", "none", "none", "none"]);
});

test("rows that cannot move are listed, the rest move, and only the switch to API is refused", async () => {
  const bed = await startBed({ ...OLD, settings: { modeSwitchCreatesEntries: false } });
  const stuck = [
    addRow(bed, "reserved-group", ["system:monitoring"]),
    addRow(bed, "reserved-name", ["dev"], "system:deployer"),
    addRow(bed, "no-colon", ["dev"], "{{SessionName}}"),
    mapRole(bed, bed.prod.addNodeGroup("workers", { row: false }), [...NODE_GROUPS, "monitoring"], BY_HOST),
    mapRole(bed, roleArn("AWSServiceRoleForAmazonEMRContainers"), [], "emr-containers"),
    mapRole(bed, "arn:aws:iam::444455556666:role/AWSReservedSSO_Ops_0a1b", ["ops"]),
  ];
  const [team, misfiled] = [
    addRow(bed, "team", ["dev"]),
    mapRole(bed, bed.scene.addUser("misfiled"), MASTERS),
  ];
  bed.prod.setAwsAuth({ mapAccounts: ["777788889999"] });

  const run = expectExit(await migrate(bed, ...TO_API), 1);
  expect(findingsAt(run, "migration-skipped")).toEqual(
    [...stuck, misfiled, "777788889999"].map(rowAt).sort(),
  );
  expect([blocks(run), bed.prod.state.mode]).toEqual([{ "auth-mode": "one-way" }, "API_AND_CONFIG_MAP"]);
  expect(run.callsTo("CreateAccessEntry").map(({ params }) => params.principalArn)).toEqual([team]);
  expect(expectExit(await migrate(bed), 0).written).toEqual([]);
});

test("an entry that is there already is never widened, and a dead one is replaced only by force", async () => {
  const bed = await startBed();
  const [narrow, finished, dead] = [
    addRow(bed, "narrow", MASTERS),
    addRow(bed, "finished", MASTERS),
    addRow(bed, "dead", ["dev"]),
  ];
  bed.prod.addEntry(narrow, { policies: [VIEW] });
  bed.prod.addEntry(finished, { policies: [VIEW], tags: { "idrecon/migrated-admin": "pending" } });
  bed.prod.addEntry(dead, { policies: [VIEW] });
  recreateRole(bed, dead);
  const run = expectExit(await migrate(bed), 1);
  expect([blocks(run), run.written]).toEqual([{ [entryAt(dead)]: "replace" }, ["UntagResource"]]);
  expect(findingsAt(run, "row-shadowed")).toEqual([entryAt(finished), entryAt(narrow)]);
  expect([grantsOf(bed, narrow), grantsOf(bed, finished)]).toEqual([[VIEW], [VIEW]]);
});

test("a Fargate profile's role gets the type and the row that it needs, whatever its row looked like", async () => {
  const bed = await startBed();
  const pods = mapRole(
    bed,
    bed.prod.addFargateProfile("batch", { entry: false, row: false }),
    NODE_GROUPS,
    BY_SESSION,
  );
  expectExit(await migrate(bed), 0);
  expect(bed.prod.entry(pods)?.type).toBe("FARGATE_LINUX");
  expect(bed.prod.awsAuth().mapRoles[0]?.groups).toContain("system:node-proxier");
});

test("killed between the caller's entry and its policy, the rerun gets back in and finishes", async () => {
  const bed = await startBed(OLD);
  const sso = signInBySso(bed);
  const first = bed.start(migration(...TO_API));
  bed.faults.before("AssociateAccessPolicy", () => {
    first.child.kill("SIGKILL");
    return "drop";
  });
  await first.done;
  expect(bed.prod.access(sso)).toMatchObject({ via: "entry", admin: false });
  expectExit(await migrate(bed, ...TO_API), 0);
  expect([bed.prod.access(sso).admin, bed.prod.entry(sso)?.tags, bed.prod.state.mode]).toEqual([
    true,
    {},
    "API",
  ]);
});

test("a caller who may not attach policies shuts no administrator out", async () => {
  const bed = await startBed();
  const admins = [signInBySso(bed), addRow(bed, "admins", MASTERS)];
  bed.faults.deny("eks:AssociateAccessPolicy");
  expectExit(await migrate(bed, ...TO_API), 1);
  expect(admins.map((arn) => bed.prod.access(arn).admin)).toEqual([true, true]);
  expect(bed.prod.state.mode).toBe("API_AND_CONFIG_MAP");
});

test("a principal that cannot be looked up blocks its own row and the switch, and no other row", async () => {
  const bed = await startBed();
  const team = addRow(bed, "team", ["dev"]);
  bed.prod.setAwsAuth({ mapUsers: [{ userarn: bed.scene.addUser("sam"), groups: ["dev"] }] });
  bed.faults.deny("iam:GetUser");
  const run = expectExit(await migrate(bed, ...TO_API), 1);
  expect(blocks(run)).toEqual({ [entryAt(userArn("sam"))]: "unreadable", "auth-mode": "one-way" });
  expect(bed.prod.access(team).via).toBe("entry");
});

test("a row that is left out stops the switch, and one that is revoked during the run gets no entry", async () => {
  const bed = await startBed(OLD);
  const [excluded, revoked] = [addRow(bed, "excluded", ["dev"]), addRow(bed, "revoked", MASTERS)];
  bed.faults.after("UpdateClusterConfig", () =>
    bed.prod.setAwsAuth({ mapRoles: bed.prod.awsAuth().mapRoles.slice(0, 1) }),
  );
  const run = expectExit(await migrate(bed, ...TO_API, "--exclude", entryAt(excluded)), 1);
  expect(blocks(run)).toEqual({ [entryAt(revoked)]: "row-changed", "auth-mode": "one-way" });
  expect(run.written).toEqual(["UpdateClusterConfig"]);
});

test("nothing is written without aws-auth in view, or on a cluster where its rows no longer count", async () => {
  const old = await startBed(OLD);
  actAs(old, old.scene.addRole("outsider"));
  expect(expectExit(await migrate(old), 1).written).toEqual([]);
  const done = await startBed({ cluster: { mode: "API" } });
  addRow(done, "former-admin", MASTERS);
  expect(expectExit(await migrate(done), 0).written).toEqual([]);
});

test.for(["API_AND_CONFIG_MAP", "API"])(
  "--write-config to %s leaves a file with its comments and an empty plan",
  async (mode) => {
    const bed = await startBed(OLD);
    bed.prod.addFargateProfile("batch");
    const admins = mapRole(bed, roleArn("admins"), MASTERS, "admin");
    bed.scene.addRole("admins", { path: "/org/" });
    const spec = { mode: "CONFIG_MAP", mappings: [{ arn: admins, username: "admin", groups: MASTERS }] };
    const file = bed.write(`# ours\n${clusterConfig(spec)}vpc:   {cidr: 10.0.0.0/16}  # keep\n`);
    const flags = ["--approve", "--write-config", "--target-authentication-mode", mode];
    expectExit(await bed.command("utils migrate-to-access-entry", file, ...flags), 0);

    expect(bed.read(file)).toMatch(/^# ours\n[^]*\nvpc: {3}\{cidr: 10.0.0.0\/16\} {2}# keep\n$/);
    expect(bed.read(file)).toContain(`principalARN: ${roleArn("org/admins")}`);
    const plan = expectExit(await bed.plan(file, "--detailed-exitcode", ...PRUNE), 0);
    expect(plan.cluster.declared).toMatchObject({ accessEntries: 1, iamIdentityMappings: 0 });
  },
);
