import fc from "fast-check";
import { S3_READ, SQS_FULL } from "../../support/index.ts";
import { maybe, mishap, type Mishap, plain, someOf } from "../model/histories.ts";
import type { Command } from "../support/host.ts";
import {
  type ClusterFile,
  type ClusterName,
  CLUSTERS,
  type Files,
  type Principal,
  PRINCIPALS,
  ROLE_NAMES,
  type Workload,
  WORKLOADS,
} from "./files.ts";

export const COMMANDS = {
  apply: { name: "apply" },
  prune: { name: "apply", prune: true },
  delete: { name: "delete" },
  "to pod identity": { name: "migrate pod-identity", removeOidcProviderTrustRelationship: false },
  "off IRSA": { name: "migrate pod-identity" },
  rollback: { name: "migrate pod-identity", removeOidcProviderTrustRelationship: false, rollback: true },
  "to entries": { name: "migrate access-entries", targetAuthenticationMode: "API_AND_CONFIG_MAP" },
  "to API": { name: "migrate access-entries" },
} satisfies Record<string, Command>;

/** One edit of the files. `workload` and `principal` are what a new or rewritten item becomes. */
export interface Edit {
  kind: keyof typeof EDITS;
  cluster: ClusterName;
  /** Picks among the items that the file has. */
  pick: number;
  key: string;
  workload: Workload;
  principal: Principal;
}

export interface Turn {
  edits: Edit[];
  command: keyof typeof COMMANDS;
  cluster?: ClusterName;
  include?: string;
  roles: "stack" | "iam";
  mishap?: Mishap;
}

export interface History {
  first: Files;
  roles: Turn["roles"];
  turns: Turn[];
}

function picked<T>(items: Partial<Record<string, T>>, pick: number): [string, T] | [] {
  const pairs = Object.entries(items).filter((pair): pair is [string, T] => pair[1] !== undefined);
  return pairs[pick % pairs.length] ?? [];
}

interface Target extends Omit<Edit, "kind"> {
  file: ClusterFile;
  other: ClusterFile;
}

function onWorkload(change: (key: string, item: Workload, target: Target) => void): (target: Target) => void {
  return (target) => {
    const [key, item] = picked(target.file.workloads, target.pick);
    if (key && item) change(key, item, target);
  };
}

const EDITS = {
  "set a workload"({ file, key, workload }: Target): void {
    file.workloads[key] = workload;
  },
  "drop a workload": onWorkload((key, _item, { file }) => delete file.workloads[key]),
  "change its policies": onWorkload((_key, { role }, { workload }) => {
    if ("policies" in role && "policies" in workload.role) role.policies = workload.role.policies;
  }),
  "switch between IRSA and pod identity": onWorkload((_key, item, { workload }) => {
    Object.assign(item, { via: item.via === "irsa" ? "association" : "irsa", broken: workload.broken });
  }),
  "switch between iam and the add-on": onWorkload((_key, item, { workload }) => {
    Object.assign(item, { underAddon: !item.underAddon, broken: workload.broken });
  }),
  "rename a workload": onWorkload((from, item, { file, key, workload }) => {
    delete file.workloads[from];
    file.workloads[key] = { ...item, broken: workload.broken };
  }),
  "move it to the other file": onWorkload((key, item, { file, other }) => {
    delete file.workloads[key];
    other.workloads[key] = item;
  }),
  "share it with the other file": onWorkload((key, { role, ...item }, { other }) => {
    const name = "name" in role ? role.name : undefined;
    other.workloads[key] = { ...item, role: name ? { borrowed: name } : structuredClone(role) };
  }),
  "switch between a row and an entry"({ file, pick, principal }: Target): void {
    const [name = "developers", item = principal] = picked(file.principals, pick);
    file.principals[name] = { ...item, via: item.via === "row" ? "entry" : "row", broken: principal.broken };
  },
  "drop a principal"({ file, pick }: Target): void {
    delete file.principals[picked(file.principals, pick)[0] ?? ""];
  },
};

export function edited(files: Files, edits: Edit[]): Files {
  const next = structuredClone(files);
  for (const { kind, ...edit } of structuredClone(edits)) {
    EDITS[kind]({
      ...edit,
      file: next[edit.cluster],
      other: next[edit.cluster === "prod" ? "stage" : "prod"],
    });
  }
  return next;
}

const rarely = fc.constantFrom(false, false, false, true);
const seldom = <T>(value: fc.Arbitrary<T>) =>
  fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: value });
const cluster = fc.constantFrom(...CLUSTERS);
const roles = fc.constantFrom("stack" as const, "iam" as const);

const made = fc.record(
  {
    policies: fc.subarray([S3_READ, SQS_FULL], { minLength: 1 }),
    name: maybe(fc.constantFrom(...ROLE_NAMES)),
  },
  plain,
);
const borrowed = fc.record({ borrowed: fc.constantFrom("existing", ...ROLE_NAMES) }, plain);

const workload = (broken: fc.Arbitrary<boolean>): fc.Arbitrary<Workload> =>
  fc.record(
    {
      via: fc.constantFrom("irsa", "association"),
      underAddon: fc.boolean(),
      role: fc.oneof({ weight: 4, arbitrary: made }, { weight: 1, arbitrary: borrowed }),
      broken,
    },
    plain,
  );

const principal = (broken: fc.Arbitrary<boolean>): fc.Arbitrary<Principal> =>
  fc.record(
    { via: fc.constantFrom("entry", "row"), groups: fc.subarray(["dev", "ops"], { minLength: 1 }), broken },
    plain,
  );

const sound = fc.constant(false);
const file = fc.record(
  { workloads: someOf(WORKLOADS, workload(sound)), principals: someOf(PRINCIPALS, principal(sound)) },
  plain,
);

const edit: fc.Arbitrary<Edit> = fc.record(
  {
    kind: fc.constantFrom(...(Object.keys(EDITS) as Edit["kind"][])),
    cluster,
    pick: fc.nat(5),
    key: fc.constantFrom(...WORKLOADS),
    workload: workload(rarely),
    principal: principal(rarely),
  },
  plain,
);

const turn: fc.Arbitrary<Turn> = fc.record(
  {
    edits: fc.array(edit, { minLength: 1, maxLength: 3 }),
    command: fc.oneof(fc.constant("prune"), fc.constantFrom(...(Object.keys(COMMANDS) as Turn["command"][]))),
    cluster: seldom(cluster),
    include: seldom(
      fc.constantFrom(
        ...WORKLOADS,
        "role/*",
        "pod-identity/*",
        "service-account/*",
        "addon/*",
        "access-entry/*",
        "aws-auth/*",
      ),
    ),
    roles,
    mishap: seldom(mishap.map(({ kind, nth }) => ({ kind, nth: 1 + (nth % 4) }))),
  },
  plain,
);

export const histories: fc.Arbitrary<History> = fc.noBias(
  fc.record(
    {
      first: fc.record({ prod: file, stage: file }, plain),
      roles,
      turns: fc.array(turn, { minLength: 1, maxLength: 4 }),
    },
    plain,
  ),
);
