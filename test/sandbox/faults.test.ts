import { expect, it } from "vitest";
import { sdkClients } from "../support/clients.ts";
import { startBed } from "../support/index.ts";

async function setUp() {
  const bed = await startBed();
  const clients = sdkClients(bed.sandbox);
  const principalArn = bed.scene.addRole("ops");
  return {
    ...clients,
    bed,
    create: (type?: string) => clients.eks.createAccessEntry({ clusterName: "prod", principalArn, type }),
    exists: () => bed.prod.entry(principalArn) !== undefined,
  };
}

it("fails only the nth matching call", async () => {
  const { bed, iam } = await setUp();
  const fault = bed.faults.fail("iam:Get*", { code: "ServiceFailure", nth: 2 });
  for (let round = 0; round < 3; round++) await iam.getRole({ RoleName: "ops" }).catch(() => {});
  expect([bed.sandbox.calls.map(({ status }) => status), fault.hits]).toEqual([[200, 500, 200], 1]);
});

it("drops a reply after the write", async () => {
  const { bed, create, exists } = await setUp();
  bed.faults.dropReply("CreateAccessEntry");
  await expect(create()).rejects.toMatchObject({ code: "ECONNRESET" });
  expect(exists()).toBe(true);
  expect(bed.sandbox.calls).toMatchObject([
    { action: "eks:CreateAccessEntry", isWrite: true, done: true, status: 0 },
  ]);
});

it("drops a call before the write", async () => {
  const { bed, create, exists } = await setUp();
  bed.faults.before(
    (call) => call.isWrite,
    () => "drop",
  );
  await expect(create()).rejects.toMatchObject({ code: "ECONNRESET" });
  expect(exists()).toBe(false);
});

it("hangs until the client gives up", async () => {
  const { bed, sts } = await setUp();
  bed.faults.hang("GetCallerIdentity");
  await expect(sts.getCallerIdentity({}, { abortSignal: AbortSignal.timeout(300) })).rejects.toThrow(
    "aborted",
  );
});

it("throttles one service once its bucket is empty", async () => {
  const { bed, eks, iam } = await setUp();
  bed.faults.throttle("eks", 0.0001, 1);
  await eks.listClusters({});
  await expect(eks.listClusters({})).rejects.toMatchObject({ name: "TooManyRequestsException" });
  expect((await iam.getRole({ RoleName: "ops" })).Role?.RoleName).toBe("ops");
});

it("denies an action that a call needs on the side", async () => {
  const { bed, create, exists } = await setUp();
  const denial = bed.faults.deny("iam:PassRole");
  await expect(create("EC2_LINUX")).rejects.toMatchObject({ name: "AccessDeniedException" });
  expect([exists(), bed.sandbox.calls[0]?.alsoNeeds]).toEqual([false, ["iam:PassRole"]]);
  denial.remove();
  await create("EC2_LINUX");
  expect(exists()).toBe(true);
});
