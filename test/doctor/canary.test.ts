import { expect, test } from "vitest";
import type { RedactedRun } from "../../src/doctor/canary-report.ts";
import { podTrust } from "../../src/sandbox/index.ts";
import { blocksOf } from "../docs/examples.ts";
import { permissionsFor } from "../permissions/support.ts";
import { ACCOUNT, type Bed, type Run, startBed } from "../support/index.ts";

const CANARY = ["doctor", "--cluster", "prod", "--canary", "--approve", "-o", "json"];

const reportOf = (run: Run): RedactedRun => run.cluster as unknown as RedactedRun;
const faultsOf = (run: Run): string[] =>
  reportOf(run).steps.flatMap(({ name, status, code }) => (status === "ok" ? [] : [`${name}: ${code}`]));
const yesOf = (run: Run): string[] =>
  reportOf(run).questions.flatMap(({ id, answer }) => (answer === "yes" ? [id] : []));

/** Runs the canary, and requires that the account ends as it began. */
async function leavesNothing(bed: Bed, args: string[] = CANARY): Promise<Run> {
  const before = bed.sandbox.snapshot();
  const run = await bed.run(args);
  expect(bed.sandbox.snapshot(), run.output).toEqual(before);
  return run;
}

test("the README's canary passes with the printed rights, grants nothing and leaves nothing", async () => {
  const bed = await startBed();
  bed.prod.addOidcProvider();
  const granted = permissionsFor({}, "canary").iam.Statement.flatMap(({ Action }) => Action);
  bed.faults.deny((action) => !action.startsWith("kubernetes:") && !granted.includes(action));
  const [, ...words] =
    blocksOf("README.md", "sh")
      .find((block) => block.includes("--canary"))
      ?.trim()
      .split(" ") ?? [];
  const run = await leavesNothing(bed, [...words, "-o", "json"]);
  expect([run.code, faultsOf(run)], run.output).toEqual([0, []]);

  const written = run.written.filter((operation) => operation !== "UpdateTerminationProtection");
  expect([...new Set(written)].toSorted()).toEqual([
    ...["CreateAccessEntry", "CreatePodIdentityAssociation", "CreateRole", "CreateStack"],
    ...["DeleteAccessEntry", "DeletePodIdentityAssociation", "DeleteRole", "DeleteRolePolicy", "DeleteStack"],
    ...["PutRolePolicy", "UpdateAccessEntry", "UpdatePodIdentityAssociation", "UpdateStack"],
    ...["create serviceaccounts", "delete serviceaccounts", "patch serviceaccounts"],
  ]);
  const conflicts = run.writes.filter(({ error }) => /AlreadyExists|InUse/.test(error ?? ""));
  expect(new Set(conflicts.map(({ operation }) => operation))).toEqual(
    new Set(written.filter((operation) => /^create/i.test(operation))),
  );
  const policies = JSON.stringify(run.callsTo("PutRolePolicy").map(({ params }) => params.PolicyDocument));
  expect([policies.includes("Deny"), policies.includes("Allow")]).toEqual([true, false]);
  expect(yesOf(run)).toEqual([
    "omitted-policy-kept",
    "omitted-session-tags-kept",
    "empty-policy-clears",
    "replay-returns-deleted",
  ]);
  expect(run.stdout).not.toMatch(new RegExp(`${ACCOUNT}|prod|deployer|arn:|127\\.0`));
});

test("an account that answers every question the other way passes too", async () => {
  const bed = await startBed({
    cluster: { mode: "CONFIG_MAP" },
    settings: {
      eksReadLagMs: 700,
      replayReturnsDeleted: false,
      replayIgnoresParameters: true,
      emptyPolicyClears: false,
      omittedFieldsKept: false,
      noOpUpdateFails: true,
      stackReplaySucceeds: true,
    },
  });
  bed.faults.fail("CreateRole", { code: "Throttling" });
  const run = await leavesNothing(bed);
  expect([run.code, faultsOf(run)], run.output).toEqual([0, ["names: not-tried", "names: not-tried"]]);
  // Whether the first reads come within the lag depends on the machine's load.
  expect(yesOf(run).filter((id) => !id.endsWith("-lags"))).toEqual([
    "no-op-update-fails",
    "replay-ignores-parameters",
    "stack-replay-succeeds",
    "throttled",
  ]);
  expect(reportOf(run).questions.filter(({ answer }) => answer === "unknown")).toEqual([]);
});

test("a failure is cleaned up after, and told without the names in its message", async () => {
  const bed = await startBed();
  const message = `User acme-admin of ${ACCOUNT} is not authorized to perform: eks:UpdateAccessEntry under the policy acme-guard`;
  bed.faults.fail("UpdateAccessEntry", { code: "AccessDeniedException", message });
  const run = await leavesNothing(bed);
  expect(run.code).toBe(2);
  expect(reportOf(run).steps.slice(-2)).toMatchObject([
    {
      name: "update",
      status: "broken",
      faults: [
        "eks:UpdateAccessEntry failed: AccessDeniedException",
        "not authorized to perform: eks:UpdateAccessEntry",
      ],
    },
    { name: "clean up", status: "ok" },
  ]);
  expect(run.stdout).not.toMatch(new RegExp(`${ACCOUNT}|acme|prod`));
});

test("a run that is out of time still cleans up", async () => {
  const bed = await startBed();
  bed.faults.hang("CreateAccessEntry", { afterWrite: true, times: Number.POSITIVE_INFINITY });
  const run = await leavesNothing(bed, [...CANARY, "--timeout", "15s"]);
  expect([run.code, faultsOf(run).at(-1)], run.output).toEqual([2, "create: canary-failed"]);
});

test("what a kill leaves is cleared by the next run, which says what it cannot remove", async () => {
  const bed = await startBed();
  const before = bed.sandbox.snapshot();
  const killed = bed.start(CANARY);
  const isProbe = ({ operation, params }: Run["calls"][number]): boolean =>
    operation === "CreatePodIdentityAssociation" && params.serviceAccount === "idrecon-canary-probe";
  bed.faults.after(isProbe, () => killed.child.kill("SIGKILL"));
  expect((await killed.done).signal).toBe("SIGKILL");

  const denial = bed.faults.deny("eks:DeleteAccessEntry");
  const stuck = await bed.run(CANARY.slice(0, -2));
  expect(stuck.code).toBe(2);
  expect(stuck.stdout).toMatch(/✗ clean up .*\n +- access-entry\/.*DeleteAccessEntry/);
  denial.remove();
  expect((await bed.run(CANARY)).code).toBe(0);
  expect(bed.sandbox.snapshot()).toEqual(before);
});

test("it writes nothing unapproved, beside a namesake of somebody else's, or where it cannot read", async () => {
  const bed = await startBed();
  const unapproved = await bed.run(CANARY.filter((word) => word !== "--approve"));
  expect([unapproved.code, unapproved.written]).toEqual([2, []]);
  expect(unapproved.stderr).toContain("--approve");

  bed.prod.addAssociation("default/idrecon-canary-direct", {
    roleArn: bed.scene.addRole("theirs", { trust: [podTrust()] }),
  });
  const taken = await bed.run(CANARY);
  expect([taken.code, taken.written, faultsOf(taken)]).toEqual([2, [], ["names: foreign"]]);

  bed.faults.deny("kubernetes:*");
  const blind = await bed.run(CANARY);
  expect([blind.code, blind.written, faultsOf(blind)]).toEqual([2, [], ["names: unreadable"]]);
});

test.each([
  ["--profile", "acme"],
  ["-f", "acme.yaml"],
])("a fault in %s is named on standard error only", async (...flag) => {
  const { code, json, stdout, stderr } = await (await startBed()).run([...CANARY, ...flag]);
  expect([code, json.errors.length]).toEqual([1, 1]);
  expect([stdout.includes("acme"), stderr.includes("acme")]).toEqual([false, true]);
});
