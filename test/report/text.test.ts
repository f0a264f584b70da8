import { stripVTControlCharacters } from "node:util";
import { describe, expect, it } from "vitest";
import type { Finding } from "../../src/model/plan.ts";
import { renderFindingsText } from "../../src/report/findings.ts";
import { summarize } from "../../src/report/summary.ts";
import { renderPlanText, renderResultText } from "../../src/report/text.ts";
import {
  change,
  cluster,
  hostileReport,
  LOCKED_OUT,
  mixedPlan,
  mixedResult,
  report,
  UNREADABLE,
} from "./samples.ts";

const PLAIN = { colour: false, verbose: false };
const SETTLED = change("none", "namespace/apps");

describe("a plan", () => {
  it("opens with access, then shows fields, blocks, findings and one summary", () => {
    expect(renderPlanText(mixedPlan(), PLAIN)).toMatchInlineSnapshot(`
      "Cluster prod (us-west-2, account 111122223333)

      Access
        arn:aws:iam::111122223333:role/ops
          + gains AmazonEKSClusterAdminPolicy cluster-wide [cluster-admin]
          - loses AmazonEKSEditPolicy in namespace apps
        arn:aws:iam::111122223333:role/nodes
          - loses access until its access entry has been made again [replacement]
          + gains node access of type EC2_LINUX
        the cluster
          + gains sign-in through access entries [one-way]
          - loses sign-in through aws-auth [one-way]
        apps/reader
          + gains sqs:* on * [wildcard-action]
          + gains s3:GetBucketLocation, s3:GetObject, s3:GetObjectTagging, s3:GetObjectVersion, s3:ListBucket on arn:aws:s3:::reports/*
          + gains use of the new role role/irsa/apps/reader by IRSA
        arn:aws:iam::111122223333:role/ci
          - loses AmazonEKSClusterAdminPolicy cluster-wide (blocked)

      Changes
        ~ access-entry/arn:aws:iam::111122223333:role/ops will be updated
            ~ accessPolicies:
                - arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy in namespace apps
                + arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy cluster-wide
                # 1 other unchanged

        -/+ access-entry/arn:aws:iam::111122223333:role/nodes will be replaced
            # an entry's type cannot be changed
            # principalARN: arn:aws:iam::111122223333:role/nodes (kept)
            ~ type: STANDARD -> EC2_LINUX

        ~ auth-mode will be updated
            ~ authenticationMode: CONFIG_MAP -> API_AND_CONFIG_MAP -> API

        + role/irsa/apps/reader will be created
            + inlinePolicies.read:
                + Allow s3:GetBucketLocation, s3:GetObject, s3:GetObjectTagging, s3:GetObjectVersion,
                        s3:ListBucket
                  on arn:aws:s3:::reports/*
                + Allow sqs:* on *
            + trust:
                + Allow sts:AssumeRoleWithWebIdentity
                  for Federated (ARN of oidc-provider, known after apply)
                  when oidc.example/id/1:sub StringLike system:serviceaccount:apps:reader
            + tags.team: "data platform"

        + service-account/apps/reader will be created
            + annotations.eks.amazonaws.com/role-arn: (ARN of role/irsa/apps/reader, known after apply)

      Blocked
        ! access-entry/arn:aws:iam::111122223333:role/ci would be deleted, but is blocked [lock-out]
            You would lose your own access. Pass --force 'lock-out:access-entry/*'.
            - accessPolicies:
                - arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy cluster-wide

        ? service-account/apps/web could not be read [unreadable]
            The Kubernetes API did not answer.

      Findings
        warning service-account/apps/reader [restart-needed]
            Running pods keep their old role.
            Fix: kubectl -n apps rollout restart deployment/reader

      Incomplete plan: 2 to create, 2 to update, 1 to replace, 0 to delete, 1 blocked, 1 unreadable, 1 unchanged.
      "
    `);
  });

  it("is one line when nothing differs, and lists the objects when verbose", () => {
    const settled = report([cluster([SETTLED])]);
    expect(renderPlanText(settled, PLAIN)).toBe("No changes. 1 object checked.\n");
    expect(renderPlanText(settled, { ...PLAIN, verbose: true })).toContain("Unchanged\n  = namespace/apps\n");
  });

  it.each([
    ["an unreadable object", report([cluster([SETTLED, UNREADABLE])])],
    [
      "an error finding",
      report([cluster([SETTLED], [{ code: "denied", severity: "error", message: "No." }])]),
    ],
    ["another cluster's error", report([cluster([SETTLED])], [{ code: "no-cluster", message: "Gone." }])],
  ])("is incomplete, and neither settled nor an update, with %s", (_name, plan) => {
    expect(renderPlanText(plan, PLAIN)).toContain("Incomplete plan: 0 to create, 0 to update");
    expect(renderResultText(plan, PLAIN)).toContain("Not finished:");
  });

  it("gives errors their place", () => {
    const errors = [
      { code: "unknown-key", message: "Unknown key.", file: "a.yaml", line: 5, column: 3 },
      { code: "no-file", message: "Not found.", file: "b.yaml" },
    ];
    expect(renderPlanText(report([], errors), PLAIN)).toMatchInlineSnapshot(`
      "a.yaml:5:3: error: Unknown key. [unknown-key]
      b.yaml: error: Not found. [no-file]

      No plan was made: 2 errors.
      "
    `);
  });

  it("has one summary for a fleet", () => {
    const fleet = [
      cluster([change("create", "namespace/apps")]),
      cluster([SETTLED], [], "stage"),
      cluster([], [], "gone"),
    ];
    const errors = [{ code: "no-cluster", message: "Cluster gone does not exist." }];
    expect(renderPlanText(report(fleet, errors), PLAIN)).toMatchInlineSnapshot(`
      "Cluster prod (us-west-2, account 111122223333)

      Changes
        + namespace/apps will be created

      error: Cluster gone does not exist. [no-cluster]

      Clusters
        prod (us-west-2, account 111122223333)   1 to create
        stage (us-west-2, account 111122223333)  1 unchanged
        gone (us-west-2, account 111122223333)   nothing planned

      Incomplete plan: 1 to create, 0 to update, 0 to replace, 0 to delete, 1 unchanged across 3 clusters; 1 error.
      "
    `);
  });

  it("is coloured when asked, though stdout is no terminal, and says the same", () => {
    const coloured = renderPlanText(mixedPlan(), { ...PLAIN, colour: true });
    expect(coloured).toContain("\x1b[32m+ gains\x1b[39m");
    expect(stripVTControlCharacters(coloured)).toBe(renderPlanText(mixedPlan(), PLAIN));
  });
});

it("closes a run with failures, skips, warnings and counts", () => {
  expect(renderResultText(mixedResult(), PLAIN)).toMatchInlineSnapshot(`
    "Cluster prod (us-west-2, account 111122223333)

    Failed
      ! role/pod-identity/apps/web could not be created
          Not authorized to perform iam:CreateRole.

    Skipped
      ! pod-identity/apps/web was not created: skipped
          It needs role/pod-identity/apps/web, which failed.
      ! access-entry/arn:aws:iam::111122223333:role/ci would be deleted, but is blocked [lock-out]
          You would lose your own access. Pass --force 'lock-out:access-entry/*'.

    Findings
      warning [no-agent]
          The agent is missing.

    Not finished: 1 created, 0 updated, 0 replaced, 0 deleted, 1 adopted, 1 failed, 2 skipped.
    "
  `);
});

it("folds many infos to one of each code, unless verbose", () => {
  const info = (code: string): Finding => ({ code, severity: "info", message: "Kept." });
  const findings = [...Array.from({ length: 9 }, () => info("kept-field")), info("old-policy")];
  expect(renderFindingsText(findings, PLAIN)).toMatchInlineSnapshot(`
    "  info [kept-field]
          Kept.
      info [old-policy]
          Kept.
      8 more infos; -v shows all.
    "
  `);
  expect(renderFindingsText(findings, { ...PLAIN, verbose: true }).match(/Kept/g)).toHaveLength(10);
});

it.each([renderPlanText, renderResultText])("keeps other people's text inert (%#)", (render) => {
  const text = render(hostileReport(), { ...PLAIN, verbose: true });
  expect(text).toContain("\\x1b[2J\\u{202e}");
  expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cf}]|##\[/u);
  expect(text).not.toMatch(/^\s*::/m);
});

it("counts a blocked change under its action, and an unreadable one under none of them", () => {
  const counts = { none: 1, create: 0, update: 0, replace: 0, delete: 1, blocked: 2 };
  expect(summarize([SETTLED, LOCKED_OUT, UNREADABLE], false)).toEqual(counts);
  expect(mixedResult().clusters[0]?.summary).toMatchObject({ applied: 1, adopted: 1, failed: 1, skipped: 2 });
});
