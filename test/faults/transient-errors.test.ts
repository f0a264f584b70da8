import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { Pacer } from "../../src/net/pacer.ts";
import {
  accessEntry,
  ALWAYS,
  association,
  type Bed,
  type Call,
  type ConfigSpec,
  grant,
  irsa,
  podTrust,
  roleArn,
  startBed,
} from "../support/index.ts";
import { type Command, type EngineRun, FastLifetime, runEngine } from "./support/host.ts";

const DEVELOPERS = roleArn("developers");
const ENTRY: ConfigSpec = { accessEntries: [accessEntry(DEVELOPERS, { accessPolicies: [grant("View")] })] };

const apply = (file: ConfigSpec, more: Partial<Command> = {}): Command => ({ name: "apply", file, ...more });
const operations = (calls: Call[]): string[] => calls.map((call) => call.operation);

async function bedWithDevelopers(): Promise<Bed> {
  const bed = await startBed();
  bed.scene.addRole("developers", { trust: [podTrust()] });
  return bed;
}

/** Returns a function that moves the engine's clock, and the sandbox's, forward. */
function movableClock(): (ms: number) => void {
  let aheadMs = 0;
  const elapsed = performance.now.bind(performance);
  vi.spyOn(performance, "now").mockImplementation(() => elapsed() + aheadMs);
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  return (ms) => {
    aheadMs += ms;
    vi.setSystemTime(Date.now() + ms);
  };
}

afterEach(() => void vi.restoreAllMocks());

describe("throttling", () => {
  it("by every service at once only slows a run", async () => {
    const bed = await bedWithDevelopers();
    const services = ["eks", "iam", "cloudformation", "kubernetes"] as const;
    const throttles = services.map((service) => bed.faults.throttle(service, 20, 1));
    const numbers = Array.from({ length: 6 }, (_, index) => index);
    const file = {
      serviceAccounts: numbers.map((number) => irsa(`apps/i${number}`)),
      associations: numbers.map((number) => association(`apps/p${number}`, { roleARN: DEVELOPERS })),
    };
    expect((await runEngine(bed.sandbox, apply(file))).problems).toEqual([]);
    expect(throttles.reduce((sum, { hits }) => sum + hits, 0)).toBeGreaterThan(0);
    expect([bed.prod.state.associations.size, bed.scene.stacks().length]).toEqual([6, 6]);
  });

  it("is outlasted far past the SDK's budget of about a hundred retries", async () => {
    const bed = await bedWithDevelopers();
    // Unpaced, the retries take a moment where they would take minutes.
    vi.spyOn(Pacer.prototype, "admit").mockResolvedValue(() => {});
    const throttle = bed.faults.fail("CreateAccessEntry", { code: "ThrottlingException", times: 300 });
    expect((await runEngine(bed.sandbox, apply(ENTRY))).problems).toEqual([]);
    expect(throttle.hits).toBe(300);
  });
});

describe("propagation", () => {
  it("waits until EKS can see a new role", async () => {
    const bed = await startBed({ settings: { iamPropagationMs: 600_000 } });
    const refused = (call: Call) => call.service === "eks" && call.isWrite && !call.done;
    bed.faults.after(refused, () => bed.scene.settle(), { nth: 6 });
    const file = {
      associations: [association("apps/worker", { roleName: "worker" })],
      accessEntries: [accessEntry(roleArn("worker"))],
    };
    const { problems, writes } = await runEngine(bed.sandbox, apply(file));
    expect(problems).toEqual([]);
    expect(writes.filter(refused).length).toBeGreaterThanOrEqual(6);
  });

  it("does not take the role for deleted when IAM lags behind a stack that another run made", async () => {
    const bed = await startBed({ settings: { stackMs: 600_000, iamReadLagMs: 600_000 } });
    const command = apply({ associations: [association("apps/worker")] });
    const other = new FastLifetime();
    bed.faults.after("CreateStack", () => other.stop("killed", 0));
    await runEngine(bed.sandbox, command, { lifetime: other });
    const finishStack = () => {
      for (const job of bed.sandbox.rawState.jobs) job.dueAt = 0;
      bed.sandbox.settings.stackMs = 0;
    };
    bed.faults.before((call) => String(call.params.StackName).startsWith("arn:"), finishStack);
    bed.faults.after(
      (call) => call.error === "NoSuchEntity",
      () => bed.scene.settle(),
      { nth: 12 },
    );

    const { problems, writes } = await runEngine(bed.sandbox, command);
    expect(problems).toEqual([]);
    expect(operations(writes)).toEqual(["CreatePodIdentityAssociation"]);
  });

  it("finishes what starts early on a new role while IAM's reads do not show that role", async () => {
    const bed = await startBed({ settings: { iamReadLagMs: 600_000, iamPropagationMs: 600_000 } });
    const unseen = (call: Call) => call.operation === "GetRole" && call.error === "NoSuchEntity";
    const lagEnds = bed.faults.after(unseen, () => bed.scene.settle(), { nth: 40 });
    const file = {
      associations: [
        association("apps/worker", { roleName: "worker" }),
        association("apps/twin", { roleARN: roleArn("worker") }),
      ],
      serviceAccounts: [irsa("apps/reader")],
      accessEntries: [accessEntry(roleArn("worker"))],
    };
    expect((await runEngine(bed.sandbox, apply(file, { roles: "iam" }))).problems).toEqual([]);
    expect(lagEnds.hits).toBe(1);
  });

  it("keeps trying for 30 s and more when a create conflicts with an object that no read shows", async () => {
    const bed = await bedWithDevelopers();
    const skip = movableClock();
    bed.faults.before("CreateAccessEntry", () => skip(2000), ALWAYS);
    bed.faults.fail("CreateAccessEntry", { code: "ResourceInUseException", ...ALWAYS });
    const startedAt = performance.now();
    expect((await runEngine(bed.sandbox, apply(ENTRY))).problems).toEqual([
      expect.stringContaining("ResourceInUse"),
    ]);
    expect(performance.now() - startedAt).toBeGreaterThan(30_000);
  });

  it("names what held a change up when time runs out", async () => {
    const bed = await bedWithDevelopers();
    const lifetime = new FastLifetime();
    bed.faults.before("CreateAccessEntry", () => lifetime.stop("Time ran out"), { nth: 3 });
    bed.faults.fail("CreateAccessEntry", {
      code: "InvalidParameterException",
      message: "invalid principal",
      ...ALWAYS,
    });
    const { problems } = await runEngine(bed.sandbox, apply(ENTRY), { lifetime });
    expect(problems).toEqual([expect.stringMatching(/Time ran out.*invalid principal.*Run again/)]);
  });

  it("does not give up on a conflict merely because one read was slow", async () => {
    const bed = await bedWithDevelopers();
    const skip = movableClock();
    bed.faults.before("CreateAccessEntry", () => skip(120_000), { times: 3 });
    bed.faults.fail("CreateAccessEntry", { code: "ResourceInUseException", times: 3 });
    expect((await runEngine(bed.sandbox, apply(ENTRY))).problems).toEqual([]);
  });
});

describe("an object that is deleted between its create and the next write", () => {
  it("is made again: an access entry", async () => {
    const bed = await bedWithDevelopers();
    const skip = movableClock();
    bed.faults.after("CreateAccessEntry", () => bed.prod.removeEntry(DEVELOPERS));
    bed.faults.before("AssociateAccessPolicy", () => skip(2000), ALWAYS);
    expect((await runEngine(bed.sandbox, apply(ENTRY))).problems).toEqual([]);
    expect(bed.prod.entry(DEVELOPERS)?.policies).toHaveLength(1);
  });

  it("is made again: a role with no stack", async () => {
    const bed = await startBed();
    const skip = movableClock();
    bed.faults.after("CreateRole", () => bed.scene.removeRole("worker"));
    bed.faults.before("AttachRolePolicy", () => skip(2000), ALWAYS);
    const command = apply(
      { associations: [association("apps/worker", { roleName: "worker" })] },
      { roles: "iam" },
    );
    expect((await runEngine(bed.sandbox, command)).problems).toEqual([]);
    expect((await runEngine(bed.sandbox, command)).writes).toEqual([]);
  });
});

describe("a call", () => {
  it.each(["CreateAccessEntry", "ListAccessEntries"])("that hangs is sent again: %s", async (operation) => {
    const bed = await bedWithDevelopers();
    const hang = bed.faults.hang(operation, { afterWrite: true });
    // A call may take a third of the run's time. This run claims a short one, and has plenty.
    const lifetime = Object.assign(new FastLifetime(), { timeoutMs: 3000 });
    expect((await runEngine(bed.sandbox, apply(ENTRY), { lifetime })).problems).toEqual([]);
    expect(hang.hits).toBe(1);
    expect(bed.prod.entry(DEVELOPERS)?.policies).toHaveLength(1);
  });

  it("that works but is never answered counts once it is read back", async () => {
    const bed = await bedWithDevelopers();
    bed.faults.dropReply("AssociateAccessPolicy", ALWAYS);
    expect((await runEngine(bed.sandbox, apply(ENTRY))).problems).toEqual([]);
  });

  it("that AWS rejects is reported, and not sent again", async () => {
    const bed = await bedWithDevelopers();
    bed.faults.fail("CreateAccessEntry", { code: "InvalidRequestException", ...ALWAYS });
    const { problems, writes } = await runEngine(bed.sandbox, apply(ENTRY));
    expect(problems).toEqual([expect.stringContaining("InvalidRequestException")]);
    expect(operations(writes)).toEqual(["CreateAccessEntry"]);
  });
});

describe("Kubernetes", () => {
  const command = apply({ serviceAccounts: [irsa("apps/reader")] });

  it.each([
    ["is due for renewal", 16 * 60_000, 15 * 60_000, 0],
    ["is refused sooner than expected", 5 * 60_000, 60_000, 1],
  ])("gets a new token when the old one %s", async (_title, waitMs, tokenLifetimeMs, refusals) => {
    const bed = await startBed({ settings: { tokenLifetimeMs } });
    const skip = movableClock();
    bed.prod.addServiceAccount("apps/other");
    bed.faults.after("CreateStack", () => skip(waitMs));
    expect((await runEngine(bed.sandbox, command)).problems).toEqual([]);
    expect(bed.sandbox.calls.filter((call) => call.status === 401)).toHaveLength(refusals);
  });

  it("is asked again when it briefly stops knowing the caller", async () => {
    const bed = await startBed();
    bed.faults.fail("create serviceaccounts", { code: "Unauthorized", times: 5 });
    expect((await runEngine(bed.sandbox, command)).problems).toEqual([]);
  });

  it("is given time to learn of the caller's new entry, and otherwise taken at its word", async () => {
    const bed = await bedWithDevelopers();
    const mappings = [{ arn: DEVELOPERS, username: "dev", groups: ["dev"] }];
    const own = accessEntry(bed.scene.callerArn, {
      kubernetesGroups: ["ci"],
      accessPolicies: [grant("ClusterAdmin")],
    });
    bed.faults.fail("create configmaps", { code: "Forbidden", times: 3 });
    expect((await runEngine(bed.sandbox, apply({ mappings }))).problems).toEqual([
      expect.stringContaining("403"),
    ]);
    expect((await runEngine(bed.sandbox, apply({ mappings, accessEntries: [own] }))).problems).toEqual([]);
  });
});

describe("a caller whom the run lets in", () => {
  it("goes on to the removals that Kubernetes' refusal had blocked", async () => {
    const bed = await bedWithDevelopers();
    bed.prod.removeEntry(bed.scene.callerArn);
    bed.prod.addEntry(DEVELOPERS, { tags: { "idrecon/owner": "default" } });
    const accessEntries = [accessEntry(bed.scene.callerArn, { accessPolicies: [grant("ClusterAdmin")] })];
    expect((await runEngine(bed.sandbox, apply({ accessEntries }, { prune: true }))).problems).toEqual([]);
    expect(bed.prod.entry(DEVELOPERS)).toBeUndefined();
  });
});

describe("an object that changes hands after the plan", () => {
  /** The file gives an association a new role, whose stack has to be made first. */
  async function repointing() {
    const bed = await startBed();
    const role = bed.scene.addRole("worker", { trust: [podTrust()] });
    const live = bed.prod.addAssociation("apps/worker", {
      roleArn: role,
      tags: { "idrecon/owner": "default" },
    });
    return {
      bed,
      command: apply({ associations: [association("apps/worker")] }),
      handOver: () => void Object.assign(live.tags, { "idrecon/owner": "another-team" }),
      expectLeftAlone: ({ changes }: EngineRun) => {
        expect(changes.find(({ address }) => address === "pod-identity/apps/worker")?.blocked?.code).toBe(
          "foreign",
        );
        expect(bed.prod.association("apps/worker")?.roleArn).toBe(role);
      },
    };
  }

  it("is not written after a wait at the prompt", async () => {
    const { bed, command, handOver, expectLeftAlone } = await repointing();
    expectLeftAlone(await runEngine(bed.sandbox, command, { duringReview: handOver }));
  });

  it("is not written after a long wait for other changes", async () => {
    const { bed, command, handOver, expectLeftAlone } = await repointing();
    const skip = movableClock();
    bed.faults.after("CreateStack", () => {
      handOver();
      skip(120_000);
    });
    expectLeftAlone(await runEngine(bed.sandbox, command));
  });
});
