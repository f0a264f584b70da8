import fc from "fast-check";
import type { Lifetime } from "../../../src/net/lifetime.ts";
import { isWrite, S3_READ, type Sandbox, SQS_FULL } from "../../support/index.ts";
import { SNS_FULL } from "../support/files.ts";
import { DRIFT } from "./drift.ts";
import { PRINCIPALS, type Wanted, WORKLOADS } from "./world.ts";

export interface Mishap {
  kind: "lost reply" | "500" | "500 after the work" | "throttle" | "crash before" | "crash after";
  /** Which write it hits. A plain 500 and a throttle count reads too. */
  nth: number;
}

export interface Attempt {
  /** Undefined: the file stays as it is. */
  wanted?: Wanted;
  command: "apply" | "prune" | "delete";
  roles: "stack" | "iam";
  mishaps: Mishap[];
  lagMs: number;
  /** It keeps the last run's file and `roles`, and starts while that run's work is unfinished or not visible. */
  hasty: boolean;
}

export interface Drift {
  change: string;
  workload: string;
  principal: string;
}

export interface History {
  first: Wanted;
  events: (Attempt | Drift)[];
  /** How the sandbox answers what AWS leaves open. */
  answers: Record<string, boolean>;
}

export const RUNS: number = Number(process.env.IDRECON_MODEL_RUNS ?? 12);
export const SEED: number = Number(process.env.IDRECON_MODEL_SEED ?? 1);

export function arm({ faults }: Sandbox, { kind, nth }: Mishap, lifetime: Lifetime): void {
  const crash = (): string => {
    lifetime.stop("crashed", 0);
    faults.before("*", () => "drop", { times: Number.POSITIVE_INFINITY });
    return "drop";
  };
  const ways: Record<Mishap["kind"], () => void> = {
    "lost reply": () => faults.dropReply(isWrite, { nth }),
    "500": () => faults.fail("*", { code: "InternalFailure", nth: nth * 4, times: 2 }),
    "500 after the work": () => faults.fail(isWrite, { code: "InternalFailure", nth, afterWrite: true }),
    throttle: () => faults.fail("*", { code: "ThrottlingException", nth: nth * 4, times: 2 }),
    "crash before": () => faults.before(isWrite, crash, { nth }),
    "crash after": () => faults.after(isWrite, crash, { nth }),
  };
  ways[kind]();
}

export const plain = { noNullPrototype: true };
export const maybe = <T>(value: fc.Arbitrary<T>): fc.Arbitrary<T | undefined> =>
  fc.option(value, { nil: undefined, freq: 2 });

export function someOf<T>(keys: string[], value: fc.Arbitrary<T>): fc.Arbitrary<Partial<Record<string, T>>> {
  return fc.record(Object.fromEntries(keys.map((key) => [key, value])), { ...plain, requiredKeys: [] });
}

const via = fc.constantFrom("irsa" as const, "association" as const);
const policies = fc.subarray([S3_READ, SNS_FULL, SQS_FULL], { minLength: 1 });
const groups = fc.subarray(["dev", "ops", "qa"], { minLength: 1 });

const madeRole = fc.record(
  {
    policies,
    actions: fc.subarray(["kms:Decrypt", "kms:Encrypt"]),
    bounded: fc.boolean(),
    named: maybe(fc.constantFrom("one", "two")),
  },
  plain,
);

const workload = fc.record(
  {
    via,
    role: fc.option(madeRole, { nil: undefined, freq: 4 }),
    team: maybe(fc.constantFrom("red", "blue")),
    createsAccount: fc.boolean(),
  },
  plain,
);

const entry = fc.record({ groups, policies: someOf(["View", "Edit"], fc.subarray(["apps", "jobs"])) }, plain);

const wanted: fc.Arbitrary<Wanted> = fc.record(
  {
    workloads: someOf(WORKLOADS, workload),
    entries: someOf(PRINCIPALS, entry),
    rows: someOf(PRINCIPALS, groups),
    addon: maybe(fc.record({ via, policies }, plain)),
  },
  plain,
);

export const mishap: fc.Arbitrary<Mishap> = fc.record(
  {
    kind: fc.oneof(
      {
        weight: 15,
        arbitrary: fc.constantFrom("lost reply", "500", "500 after the work", "crash before", "crash after"),
      },
      { weight: 1, arbitrary: fc.constant("throttle") },
    ),
    nth: fc.integer({ min: 1, max: 15 }),
  },
  plain,
);

const attempt: fc.Arbitrary<Attempt> = fc.record(
  {
    wanted: fc.option(wanted, { nil: undefined, freq: 4 }),
    command: fc.constantFrom("apply", "apply", "prune", "prune", "delete"),
    roles: fc.constantFrom("stack", "iam"),
    mishaps: fc.array(mishap, { maxLength: 3 }),
    lagMs: fc.constantFrom(0, 60),
    hasty: fc.constantFrom(false, false, true),
  },
  plain,
);

const drift: fc.Arbitrary<Drift> = fc.record(
  {
    change: fc.constantFrom(...Object.keys(DRIFT)),
    workload: fc.constantFrom(...WORKLOADS),
    principal: fc.constantFrom(...PRINCIPALS),
  },
  plain,
);

const OPEN_QUESTIONS = [
  "outsidePoliciesBlockDelete",
  "replayReturnsDeleted",
  "noOpUpdateFails",
  "stackReplaySucceeds",
];

export const histories: fc.Arbitrary<History> = fc.record(
  {
    first: wanted,
    events: fc.array(fc.oneof(attempt, drift), { maxLength: 10, size: "max" }),
    answers: fc.record(Object.fromEntries(OPEN_QUESTIONS.map((name) => [name, fc.boolean()])), plain),
  },
  plain,
);
