import { describe, expect, it } from "vitest";
import { markdownBlock, markdownCode, markdownText, terminalText } from "../../src/report/escape.ts";
import { renderMarkdown } from "../../src/report/markdown.ts";
import {
  allow,
  change,
  cluster,
  HOSTILE,
  hostileReport,
  LOCKED_OUT,
  mixedPlan,
  mixedResult,
  report,
  role,
} from "./samples.ts";

const times = <Item>(length: number, make: (index: number) => Item): Item[] =>
  Array.from({ length }, (_, index) => make(index));

function outsideCode(markdown: string): string {
  return markdown.replace(/^(`{3,})diff\n[^]*?\n\1$/gm, "").replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, "");
}

describe("a comment", () => {
  it("shows a plan with its detail folded", () => {
    expect(renderMarkdown(mixedPlan())).toMatchInlineSnapshot(`
      "## idrecon plan

      **Incomplete plan:** 2 to create, 2 to update, 1 to replace, 0 to delete, 1 blocked, 1 unreadable, 1 unchanged.

      ### Cluster \`prod\` (us-west-2, account 111122223333)

      **Access that needs a close look**

      - **[cluster-admin]** \`arn:aws:iam::111122223333:role/ops\` **gains** AmazonEKSClusterAdminPolicy cluster-wide
      - **[replacement]** \`arn:aws:iam::111122223333:role/nodes\` **loses** access until its access entry has been made again
      - **[one-way]** \`the cluster\` **gains** sign-in through access entries
      - **[one-way]** \`the cluster\` **loses** sign-in through aws-auth

      **Other access**

      - \`arn:aws:iam::111122223333:role/ops\` **loses** AmazonEKSEditPolicy in namespace apps
      - \`arn:aws:iam::111122223333:role/nodes\` **gains** node access of type \`EC2_LINUX\`
      - **[wildcard-action]** \`apps/reader\` **gains** \`sqs:*\` on \`*\`
      - \`apps/reader\` **gains** \`s3:GetBucketLocation, s3:GetObject, s3:GetObjectTagging, s3:GetObjectVersion, s3:ListBucket\` on \`arn:aws:s3:::reports/*\`
      - \`apps/reader\` **gains** use of the new role \`role/irsa/apps/reader\` by IRSA
      - \`arn:aws:iam::111122223333:role/ci\` **loses** AmazonEKSClusterAdminPolicy cluster-wide *(blocked)*

      **Blocked**

      - \`access-entry/arn:aws:iam::111122223333:role/ci\` would be deleted, but is blocked (\`lock-out\`). You would lose your own access. Pass \`--force 'lock-out:access-entry/*'\`.
      - \`service-account/apps/web\` could not be read (\`unreadable\`). The Kubernetes API did not answer.

      **Warnings**

      - **warning** \`service-account/apps/reader\` (\`restart-needed\`): Running pods keep their old role. **Fix:** kubectl \`-n\` apps rollout restart \`deployment/reader\`

      <details><summary>Changes (6)</summary>

      \`\`\`diff
      ! access-entry/arn:aws:iam::111122223333:role/ops will be updated
      !   accessPolicies:
      -       arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy in namespace apps
      +       arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy cluster-wide
      #       1 other unchanged
      \`\`\`

      \`\`\`diff
      - access-entry/arn:aws:iam::111122223333:role/ci would be deleted, but is blocked
      -   accessPolicies:
      -       arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy cluster-wide
      \`\`\`

      \`\`\`diff
      ! access-entry/arn:aws:iam::111122223333:role/nodes will be replaced
      #   an entry's type cannot be changed
      #   principalARN: arn:aws:iam::111122223333:role/nodes (kept)
      !   type: STANDARD -> EC2_LINUX
      \`\`\`

      \`\`\`diff
      ! auth-mode will be updated
      !   authenticationMode: CONFIG_MAP -> API_AND_CONFIG_MAP -> API
      \`\`\`

      \`\`\`diff
      + role/irsa/apps/reader will be created
      +   inlinePolicies.read:
      +       Allow s3:GetBucketLocation, s3:GetObject, s3:GetObjectTagging, s3:GetObjectVersion,
      +               s3:ListBucket
      +         on arn:aws:s3:::reports/*
      +       Allow sqs:* on *
      +   trust:
      +       Allow sts:AssumeRoleWithWebIdentity
      +         for Federated (ARN of oidc-provider, known after apply)
      +         when oidc.example/id/1:sub StringLike system:serviceaccount:apps:reader
      +   tags.team: "data platform"
      \`\`\`

      \`\`\`diff
      + service-account/apps/reader will be created
      +   annotations.eks.amazonaws.com/role-arn: (ARN of role/irsa/apps/reader, known after apply)
      \`\`\`

      </details>
      "
    `);
  });

  it("shows a result, and which gains did not happen", () => {
    expect(renderMarkdown(mixedResult())).toMatchInlineSnapshot(`
      "## idrecon result

      **Not finished:** 1 created, 0 updated, 0 replaced, 0 deleted, 1 adopted, 1 failed, 2 skipped.

      ### Cluster \`prod\` (us-west-2, account 111122223333)

      **Access**

      - \`apps/api\` **gains** use of role \`arn:aws:iam::111122223333:role/api\`
      - \`apps/web\` **gains** use of the new role \`role/pod-identity/apps/web\` *(skipped)*
      - \`arn:aws:iam::111122223333:role/ci\` **loses** AmazonEKSClusterAdminPolicy cluster-wide *(blocked)*

      **Blocked**

      - \`access-entry/arn:aws:iam::111122223333:role/ci\` would be deleted, but is blocked (\`lock-out\`). You would lose your own access. Pass \`--force 'lock-out:access-entry/*'\`.

      **Failed**

      - \`role/pod-identity/apps/web\` could not be created. Not authorized to perform \`iam:CreateRole\`.

      **Skipped**

      - \`pod-identity/apps/web\` was not created: skipped. It needs \`role/pod-identity/apps/web\`, which failed.

      **Warnings**

      - **warning** (\`no-agent\`): The agent is missing.

      <details><summary>Changes (5)</summary>

      \`\`\`diff
      + namespace/apps was created
      \`\`\`

      \`\`\`diff
      + pod-identity/apps/api was adopted
      +   roleARN: arn:aws:iam::111122223333:role/api
      \`\`\`

      \`\`\`diff
      + role/pod-identity/apps/web could not be created
      \`\`\`

      \`\`\`diff
      + pod-identity/apps/web was not created: skipped
      +   roleARN: (ARN of role/pod-identity/apps/web, known after apply)
      \`\`\`

      \`\`\`diff
      - access-entry/arn:aws:iam::111122223333:role/ci would be deleted, but is blocked
      -   accessPolicies:
      -       arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy cluster-wide
      \`\`\`

      </details>
      "
    `);
  });

  it("keeps other people's text inside code", () => {
    const markdown = renderMarkdown(hostileReport());
    expect(markdown).toContain("@octocat");
    expect(outsideCode(markdown)).not.toMatch(/@|<img|\||`|#12|\]\(/);
    expect(outsideCode(markdown).match(/<\/details>/g)).toHaveLength(2);
    expect(markdown).not.toMatch(/^\s*::|##\[/m);
  });
});

describe("a comment that is too long", () => {
  const roles = times(2000, (index) =>
    change("create", `role/irsa/apps/app-${index}`, {
      "inlinePolicies.p": [null, [allow(["s3:GetObject"])]],
    }),
  );
  const admin = change("create", `aws-auth/${role("late")}`, { groups: [null, ["system:masters"]] });

  it("keeps errors, blocks, risks and the summary, wherever they are", () => {
    const clusters = [cluster(roles), cluster([...roles, admin, LOCKED_OUT], [], "last")];
    const markdown = renderMarkdown(
      report(clusters, [{ code: "no-cluster", message: "Cluster gone is missing." }]),
    );
    expect(markdown.length).toBeLessThan(65_000);
    for (const vital of [
      "4001 to create",
      "gone is missing",
      "[cluster-admin]",
      "--force",
      "was cut",
      "more not shown",
    ]) {
      expect(markdown).toContain(vital);
    }
    expect(markdown.split("<details>")).toHaveLength(markdown.split("</details>").length);
  });

  it("does not let thousands of blocks or one huge message hide a risk", () => {
    const blocked = roles.map((item) => ({ ...item, blocked: LOCKED_OUT.blocked }));
    const errors = [{ code: "big", message: `${"word ".repeat(50_000)}Do this next.` }];
    const markdown = renderMarkdown(report([cluster(blocked), cluster([admin], [], "last")], errors));
    expect(markdown.length).toBeLessThan(65_000);
    expect(markdown).toContain("[cluster-admin]");
    expect(markdown).toContain("Do this next.");
  });

  it("fits with a thousand clusters", () => {
    const markdown = renderMarkdown(report(times(1000, (index) => cluster([admin], [], `c${index}`))));
    expect(markdown.length).toBeLessThan(65_000);
    expect(markdown).toContain("across 1000 clusters");
  });
});

describe("escaping", () => {
  it.each([
    ["a\r\nb\x07\x9b", "a\\r\\nb\\x07\\x9b"],
    ["  ::error::x", "  \\::error::x"],
    ["a ##vso[task.complete]", "a ##vso\\[task.complete]"],
    ["arn:aws:iam::1:role/données 日本", "arn:aws:iam::1:role/données 日本"],
  ])("shows %j on a terminal as %j", (text, shown) => {
    expect(terminalText(text)).toBe(shown);
  });

  it("changes nothing more the second time", () => {
    expect(terminalText(terminalText(HOSTILE))).toBe(terminalText(HOSTILE));
  });

  it.each([
    ["Pass --force 'foreign:a/*', then rerun.", "Pass `--force 'foreign:a/*'`, then rerun."],
    ["ask @team (see #4)", "ask `@team` (see `#4`)"],
    ["1. <b>x</b> www.example.com", "1\\. `<b>x</b> www.example.com`"],
  ])("writes %j as %j", (text, markdown) => {
    expect(markdownText(text)).toBe(markdown);
  });

  it("uses more backticks than the text holds", () => {
    expect(markdownCode("`a``")).toBe("``` `a`` ```");
    expect(markdownBlock(["```"], "diff")).toBe("````diff\n```\n````");
  });
});
