import { describe, expect, it, vi } from "vitest";
import type { Lifetime } from "../../src/net/lifetime.ts";
import { ALWAYS, type Bed, type ConfigSpec, irsa, roleArn, startBed } from "../support/index.ts";
import { type EngineRun, FastLifetime, runEngine } from "./support/host.ts";

const account = (name: string) => irsa(`apps/${name}`, { attachRoleARN: roleArn("reader") });
const READER = { serviceAccounts: [account("reader")] };
const EMR = { mappings: [{ serviceName: "emr-containers", namespace: "apps" }] };
const row = (name: string) => ({ arn: roleArn(name), username: name, groups: ["team"] });
const HOLD = "example.com/hold";

const apply = (bed: Bed, file: ConfigSpec, lifetime?: Lifetime): Promise<EngineRun> =>
  runEngine(bed.sandbox, { name: "apply", file }, { lifetime });

async function bedWith(file?: ConfigSpec): Promise<Bed> {
  const bed = await startBed();
  bed.prod.addOidcProvider();
  bed.scene.addRole("reader", { trust: [bed.prod.irsaTrust()] });
  if (file) expect((await apply(bed, file)).problems).toEqual([]);
  return bed;
}

function amend(bed: Bed, resource: string, key: string, metadata: object, rest: object = {}): void {
  const object = bed.prod.object(resource, key);
  if (!object) throw new Error(`There is no ${key}`);
  bed.prod.putObject(resource, { ...object, ...rest, metadata: { ...object.metadata, ...metadata } });
}

describe("an object that is being deleted", () => {
  it.each<[string, string, ConfigSpec]>([
    ["serviceaccounts", "apps/reader", READER],
    ["rolebindings", "apps/emr-containers", EMR],
    ["configmaps", "kube-system/aws-auth", { mappings: [row("reader")] }],
  ])("does not match, and its finalizer is named: %s", async (resource, key, file) => {
    const bed = await bedWith(file);
    amend(bed, resource, key, { finalizers: [HOLD], deletionTimestamp: "2026-01-01T00:00:00Z" });
    const run = await apply(bed, file);
    expect(run.changes.flatMap(({ blocked }) => blocked ?? [])).toEqual([
      { code: "being-deleted", message: expect.stringContaining(HOLD) },
    ]);
    expect(run.writes).toEqual([]);
  });

  it.each<[string, ConfigSpec]>([
    ["service-account/apps/new", { serviceAccounts: [account("new"), account("reader")] }],
    ["service-account/apps/new", { serviceAccounts: [account("reader"), account("new")] }],
    ["rbac/apps/emr-containers", { ...READER, ...EMR }],
  ])("blocks %s in its namespace, whatever else is there", async (address, file) => {
    const bed = await bedWith(READER);
    amend(bed, "namespaces", "apps", { deletionTimestamp: "2026-01-01T00:00:00Z" });
    const { changes } = await apply(bed, file);
    expect(changes.find((change) => change.address === address)?.blocked?.code).toBe("namespace-terminating");
  });

  it("is deleted once and waited for", async () => {
    const bed = await bedWith(READER);
    amend(bed, "serviceaccounts", "apps/reader", { finalizers: [HOLD] });
    bed.faults.after("delete serviceaccounts", () => {
      bed.faults.before(
        "get serviceaccounts",
        () => bed.prod.removeObject("serviceaccounts", "apps/reader"),
        { nth: 3 },
      );
    });
    const run = await runEngine(bed.sandbox, { name: "delete", file: READER });
    expect([run.problems, run.writes.length]).toEqual([[], 1]);
  });

  it.each<[string, string, ConfigSpec]>([
    ["serviceaccounts", "apps/reader", READER],
    ["roles", "apps/emr-containers", EMR],
  ])("fails a removal with its finalizer's name if the run ends first: %s", async (resource, key, file) => {
    const bed = await bedWith(file);
    amend(bed, resource, key, { finalizers: [HOLD] });
    const lifetime = new FastLifetime();
    bed.faults.after(`delete ${resource}`, () => {
      bed.faults.before(`get ${resource}`, () => lifetime.stop("Time is up"), { nth: 3 });
    });
    const run = await runEngine(bed.sandbox, { name: "delete", file }, { lifetime });
    expect(run.problems).toContainEqual(expect.stringContaining(HOLD));
  });
});

it("blocks a change to an immutable aws-auth before any write, and accepts the rows that match", async () => {
  const bed = await bedWith({ mappings: [row("reader")] });
  bed.scene.addRole("writer");
  amend(bed, "configmaps", "kube-system/aws-auth", {}, { immutable: true });
  const run = await apply(bed, { mappings: [row("reader"), row("writer")] });
  expect(run.changes.map(({ blocked }) => blocked?.code)).toEqual([undefined, "aws-auth-immutable"]);
  const removal = await runEngine(bed.sandbox, { name: "delete", file: { mappings: [row("reader")] } });
  expect(removal.changes.map(({ blocked }) => blocked?.code)).toEqual(["aws-auth-immutable"]);
  expect([...run.writes, ...removal.writes]).toEqual([]);
});

it.each([
  [403, 'admission webhook "validation.gatekeeper.sh" denied the request: no owner', /admission control/],
  [409, 'admission webhook "kyverno.svc" denied the request: no owner', /admission control/],
  [
    403,
    `serviceaccounts "reader" is forbidden: ValidatingAdmissionPolicy 'own' with binding 'own' denied request`,
    /admission control/,
  ],
  [403, 'serviceaccounts "reader" is forbidden: exceeded quota: objects', /ResourceQuota/],
  [403, "unable to create new content in namespace apps because it is being terminated", /namespace is gone/],
  [
    500,
    'Internal error occurred: failed calling webhook "kyverno.svc": no endpoints',
    /Repair that admission webhook/,
  ],
  [401, "Unauthorized", /credentials have expired, or its access entry/],
])("gives the cause of a %i that says %s", async (status, message, advice) => {
  const bed = await bedWith();
  bed.faults.fail("create serviceaccounts", { code: "Refused", status, message, ...ALWAYS });
  const { problems } = await apply(bed, READER);
  expect(problems).toEqual([expect.stringMatching(advice)]);
  expect(problems[0]).toContain(message);
  expect(problems[0]).not.toMatch(/RBAC|idrecon permissions/);
});

it.each([1, Infinity])("lists again from the start after a 410, which comes %d times", async (times) => {
  const file = { serviceAccounts: ["a", "b", "c", "d", "e"].map(account) };
  const bed = await startBed({ settings: { pageSize: 2 } });
  bed.prod.addOidcProvider();
  bed.scene.addRole("reader", { trust: [bed.prod.irsaTrust()] });
  await apply(bed, file);
  const expiry = bed.faults.fail((call) => Boolean(call.params.continue), {
    code: "Expired",
    status: 410,
    times,
  });
  const firstCall = bed.sandbox.calls.length;
  const run = await apply(bed, file);
  expect([run.problems, run.writes, expiry.hits > 0]).toEqual([[], [], true]);
  // A listing that had failed would be made up for by reading each one.
  expect(bed.sandbox.calls.slice(firstCall).map(({ operation }) => operation)).not.toContain(
    "get serviceaccounts",
  );
});

it("waits for as long as Retry-After says", async () => {
  const bed = await bedWith();
  const lifetime = new FastLifetime();
  const sleep = vi.spyOn(lifetime, "sleep");
  bed.faults.fail("create serviceaccounts", { code: "TooManyRequests", times: 2 });
  expect((await apply(bed, READER, lifetime)).problems).toEqual([]);
  expect(sleep.mock.calls).toEqual([[1000], [1000]]);
});

it.each(["* serviceaccounts", "create serviceaccounts", "DescribeCluster"])(
  "names throttling of %s that outlasts the run",
  async (operation) => {
    const bed = await bedWith();
    const lifetime = new FastLifetime();
    bed.faults.before(operation, () => lifetime.expire(), { nth: 3 });
    bed.faults.fail(operation, { code: "TooManyRequests", ...ALWAYS });
    const { problems } = await apply(bed, READER, lifetime);
    expect(problems).toContainEqual(expect.stringMatching(/--timeout.*being throttled.*--concurrency/));
    expect(problems.join()).not.toContain("idrecon permissions");
  },
);
