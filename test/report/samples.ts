import type { Json, JsonObject } from "../../src/model/json.ts";
import type {
  AccessNote,
  Action,
  Change,
  ClusterReport,
  Finding,
  Report,
  RunError,
} from "../../src/model/plan.ts";
import { summarize } from "../../src/report/summary.ts";

export const role = (name: string): string => `arn:aws:iam::111122223333:role/${name}`;
export const awsPolicy = (name: string): string => `arn:aws:iam::aws:policy/${name}`;

export function grant(name: string, namespace?: string): JsonObject {
  const policyARN = `arn:aws:eks::aws:cluster-access-policy/AmazonEKS${name}Policy`;
  return namespace ? { policyARN, namespace } : { policyARN };
}

export const allow = (Action: string[], Resource = ["*"]): JsonObject => ({
  Effect: "Allow",
  Action,
  Resource,
});
export const deny = (Action: string[]): JsonObject => ({ ...allow(Action), Effect: "Deny" });

export function irsaTrust(subject: string): JsonObject {
  return {
    Effect: "Allow",
    Action: ["sts:AssumeRoleWithWebIdentity"],
    Principal: { Federated: [{ ref: "oidc-provider" }] },
    Condition: { StringLike: { "oidc.example/id/1:sub": [`system:serviceaccount:${subject}`] } },
  };
}

export type Fields = Record<string, [from: Json, to: Json]>;

export function change(
  action: Action,
  address: string,
  fields: Fields = {},
  rest: Partial<Change> = {},
): Change {
  const listed = Object.entries(fields).map(([path, [from, to]]) => ({ path, from, to }));
  return { address, action, reason: "", fields: listed, ...rest };
}

function notes(
  address: string,
  subject: string,
  ...lines: [direction: string, what: string, ...risks: string[]][]
) {
  return lines.map(
    ([direction, what, ...risks]) => ({ address, subject, direction, what, risks }) as AccessNote,
  );
}

/** The Access section of the sample changes. */
const NOTES = [
  ...notes(`aws-auth/${role("late")}`, role("late"), ["gains", "the group system:masters", "cluster-admin"]),
  ...notes(
    `access-entry/${role("ops")}`,
    role("ops"),
    ["gains", "AmazonEKSClusterAdminPolicy cluster-wide", "cluster-admin"],
    ["loses", "AmazonEKSEditPolicy in namespace apps"],
  ),
  ...notes(
    `access-entry/${role("nodes")}`,
    role("nodes"),
    ["loses", "access until its access entry has been made again", "replacement"],
    ["gains", "node access of type EC2_LINUX"],
  ),
  ...notes(
    "auth-mode",
    "the cluster",
    ["gains", "sign-in through access entries", "one-way"],
    ["loses", "sign-in through aws-auth", "one-way"],
  ),
  ...notes(
    "role/irsa/apps/reader",
    "apps/reader",
    ["gains", "sqs:* on *", "wildcard-action"],
    [
      "gains",
      "s3:GetBucketLocation, s3:GetObject, s3:GetObjectTagging, s3:GetObjectVersion, s3:ListBucket on arn:aws:s3:::reports/*",
    ],
  ),
  ...notes("service-account/apps/reader", "apps/reader", [
    "gains",
    "use of the new role role/irsa/apps/reader by IRSA",
  ]),
  ...notes("pod-identity/apps/api", "apps/api", ["gains", `use of role ${role("api")}`]),
  ...notes("pod-identity/apps/web", "apps/web", ["gains", "use of the new role role/pod-identity/apps/web"]),
  ...notes(`access-entry/${role("ci")}`, role("ci"), ["loses", "AmazonEKSClusterAdminPolicy cluster-wide"]),
];

export function cluster(changes: Change[], findings: Finding[] = [], name = "prod"): ClusterReport {
  const applied = changes.some(({ result }) => result);
  return {
    name,
    region: "us-west-2",
    account: "111122223333",
    declared: { serviceAccounts: 1, podIdentityAssociations: 1, accessEntries: 2, iamIdentityMappings: 0 },
    access: NOTES.filter((note) => changes.some(({ address }) => address === note.address)),
    changes,
    findings,
    summary: summarize(changes, applied),
  };
}

export function report(clusters: ClusterReport[], errors: RunError[] = []): Report {
  return { formatVersion: 1, errors, clusters };
}

export const UNREADABLE = change(
  "update",
  "service-account/apps/web",
  {},
  {
    blocked: { code: "unreadable", message: "The Kubernetes API did not answer." },
  },
);

export const LOCKED_OUT = change(
  "delete",
  `access-entry/${role("ci")}`,
  { accessPolicies: [[grant("ClusterAdmin")], null] },
  {
    blocked: {
      code: "lock-out",
      message: "You would lose your own access. Pass --force 'lock-out:access-entry/*'.",
    },
  },
);

export function mixedPlan(): Report {
  const reads = [
    "s3:GetBucketLocation",
    "s3:GetObject",
    "s3:GetObjectTagging",
    "s3:GetObjectVersion",
    "s3:ListBucket",
  ];
  const changes = [
    change("update", `access-entry/${role("ops")}`, {
      accessPolicies: [
        [grant("Edit", "apps"), grant("View")],
        [grant("ClusterAdmin"), grant("View")],
      ],
    }),
    LOCKED_OUT,
    change(
      "replace",
      `access-entry/${role("nodes")}`,
      {
        principalARN: [role("nodes"), role("nodes")],
        type: ["STANDARD", "EC2_LINUX"],
      },
      { reason: "an entry's type cannot be changed" },
    ),
    change(
      "update",
      "auth-mode",
      {},
      {
        fields: [{ path: "authenticationMode", from: "CONFIG_MAP", to: "API", via: ["API_AND_CONFIG_MAP"] }],
      },
    ),
    change("none", "namespace/apps"),
    change("create", "role/irsa/apps/reader", {
      "inlinePolicies.read": [null, [allow(reads, ["arn:aws:s3:::reports/*"]), allow(["sqs:*"])]],
      trust: [null, [irsaTrust("apps:reader")]],
      "tags.team": [null, "data platform"],
    }),
    change("create", "service-account/apps/reader", {
      "annotations.eks.amazonaws.com/role-arn": [null, { ref: "role/irsa/apps/reader" }],
    }),
    UNREADABLE,
  ];
  const restart: Finding = {
    code: "restart-needed",
    severity: "warning",
    address: "service-account/apps/reader",
    message: "Running pods keep their old role.",
    fix: "kubectl -n apps rollout restart deployment/reader",
  };
  return report([cluster(changes, [restart])]);
}

export function mixedResult(): Report {
  const changes = [
    change("create", "namespace/apps", {}, { result: "applied" }),
    change("create", "pod-identity/apps/api", { roleARN: [null, role("api")] }, { result: "adopted" }),
    change(
      "create",
      "role/pod-identity/apps/web",
      {},
      { result: "failed", error: "Not authorized to perform iam:CreateRole." },
    ),
    change(
      "create",
      "pod-identity/apps/web",
      { roleARN: [null, { ref: "role/pod-identity/apps/web" }] },
      {
        result: "skipped",
        error: "It needs role/pod-identity/apps/web, which failed.",
      },
    ),
    { ...LOCKED_OUT, result: "skipped" as const },
  ];
  return report([
    cluster(changes, [{ code: "no-agent", severity: "warning", message: "The agent is missing." }]),
  ]);
}

export const HOSTILE =
  "::error::x\n::warning::y \x1b[2J\u202e ##[group]z ``` | </details><img src=x> @octocat [a](b) #12";

/** A report with `HOSTILE` in every place that holds someone else's text. */
export function hostileReport(): Report {
  const text = HOSTILE;
  const fields: Fields = { [`tags.${text}`]: [text, `${text}!`], kubernetesGroups: [null, [text]] };
  const changes = [
    change("update", `access-entry/${text}`, fields, {
      reason: text,
      blocked: { code: text, message: text },
    }),
    change(
      "update",
      `role/irsa/${text}`,
      { "inlinePolicies.p": [null, [allow([text, `${text}*`], [text])]] },
      { error: text },
    ),
  ];
  const finding: Finding = { code: text, severity: "warning", address: text, message: text, fix: text };
  const named = { ...cluster(changes, [finding], text), region: text };
  const differing = { ...named, changes: changes.map((other) => ({ ...other, reason: "other" })) };
  return report(
    [named, { ...named }, differing],
    [{ code: text, message: text, file: text, line: 1, column: 2 }],
  );
}
