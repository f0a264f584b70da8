import { describe, expect, it } from "vitest";
import type { AccessNote, Change, ClusterReport, Finding } from "../../src/model/plan.ts";
import { foldClusters } from "../../src/report/fold.ts";
import { renderMarkdown } from "../../src/report/markdown.ts";
import { renderPlanText, renderResultText } from "../../src/report/text.ts";
import { change, cluster, report } from "./samples.ts";

const PLAIN = { colour: false, verbose: false };
const [HOME, OTHER] = ["111122223333", "444455556666"];
const SETTLED = change("none", "namespace/apps");

function entry(role: string, group = "dev", rest: Partial<Change> = {}, account = HOME): Change {
  const address = `access-entry/arn:aws:iam::${account}:role/${role}`;
  return change("create", address, { kubernetesGroups: [null, [group]] }, rest);
}

function on(name: string, changes: Change[], rest: Partial<ClusterReport> = {}): ClusterReport {
  return { ...cluster(changes, [], name), ...rest };
}

const namesOf = (clusters: ClusterReport[]): string => clusters.map(({ name }) => name).join();
const partsOf = (...clusters: ClusterReport[]) =>
  foldClusters(clusters).map((part) => namesOf(part.clusters));

it("shows a change once, with its clusters and those that differ", () => {
  const fleet = report([
    on("east", [entry("team", "dev-east")]),
    on("west", [entry("team", "dev-west", {}, OTHER)], { account: OTHER }),
    on("odd", [entry("team", "admins")]),
    on("calm", [SETTLED]),
    on("quiet", [SETTLED, change("none", "namespace/web")]),
    on("gone", []),
    on("lost", []),
  ]);
  expect(renderPlanText(fleet, PLAIN)).toMatchInlineSnapshot(`
    "On each of 2 clusters: east, west
    Differs on: odd
    Variables and * stand for each cluster's own values.

    Changes
      + access-entry/arn:aws:iam::\${cluster.account}:role/team will be created
          + kubernetesGroups:
              + dev-\${cluster.name}

    Cluster odd (us-west-2, account 111122223333)

    Changes
      + access-entry/arn:aws:iam::111122223333:role/team will be created
          + kubernetesGroups:
              + admins

    Clusters
      east, odd (us-west-2, account 111122223333); west (us-west-2, account 444455556666)  each 1 to create
      calm, quiet (us-west-2, account 111122223333)  no changes
      gone, lost (us-west-2, account 111122223333)   nothing planned

    Plan: 3 to create, 0 to update, 0 to replace, 0 to delete, 3 unchanged across 7 clusters.
    "
  `);
  expect(renderMarkdown(fleet)).toMatchInlineSnapshot(`
    "## idrecon plan

    **Plan:** 3 to create, 0 to update, 0 to replace, 0 to delete, 3 unchanged across 7 clusters.

    **Clusters**

    - \`east\`, \`odd\` (us-west-2, account 111122223333); \`west\` (us-west-2, account 444455556666): each 1 to create
    - \`calm\`, \`quiet\` (us-west-2, account 111122223333): no changes
    - \`gone\`, \`lost\` (us-west-2, account 111122223333): nothing planned

    ### On each of 2 clusters

    \`east\`, \`west\`

    **Differs on:** \`odd\`

    Variables and \`*\` stand for each cluster's own values.

    <details><summary>Changes (1)</summary>

    \`\`\`diff
    + access-entry/arn:aws:iam::\${cluster.account}:role/team will be created
    +   kubernetesGroups:
    +       dev-\${cluster.name}
    \`\`\`

    </details>

    ### Cluster \`odd\` (us-west-2, account 111122223333)

    <details><summary>Changes (1)</summary>

    \`\`\`diff
    + access-entry/arn:aws:iam::111122223333:role/team will be created
    +   kubernetesGroups:
    +       admins
    \`\`\`

    </details>
    "
  `);
});

describe("a difference is never folded away", () => {
  const alike = [on("c1", [entry("team")]), on("c2", [entry("team")])];

  it.each<[string, Change]>([
    ["a value", entry("team", "admins")],
    ["an action", { ...entry("team"), action: "replace" }],
    ["a block", entry("team", "dev", { blocked: { code: "foreign", message: "It is another's." } })],
    ["a failure", entry("team", "dev", { result: "failed", error: "Refused." })],
  ])("%s", (_, odd) => {
    const [shared, own] = foldClusters([...alike, on("c3", [odd])]);
    expect(shared).toMatchObject({ clusters: alike, changes: [entry("team")], differing: [{ name: "c3" }] });
    expect(own).toMatchObject({ clusters: [{ name: "c3" }], changes: [odd] });
  });

  it("a risk or a finding of the same change", () => {
    const { address } = entry("team");
    const note: AccessNote = { address, subject: "team", direction: "gains", what: "dev", risks: [] };
    const finding: Finding = { code: "not-checked", severity: "warning", message: "RBAC was not read." };
    const parts = foldClusters([
      ...alike.map((each) => ({ ...each, access: [note] })),
      on("c3", [entry("team")], { access: [{ ...note, risks: ["cluster-admin"] }], findings: [finding] }),
    ]);
    expect(parts.at(-1)).toMatchObject({
      clusters: [{ name: "c3" }],
      access: [{ risks: ["cluster-admin"] }],
      findings: [finding],
    });
  });

  it("a principal that is another account's on one cluster only", () => {
    const theirs = entry("team", "dev", {}, "999988887777");
    expect(partsOf(on("c1", [entry("team")]), on("c2", [theirs], { account: OTHER }))).toEqual(["c1", "c2"]);
  });

  it("trust in another cluster's issuer", () => {
    const trusting = (name: string, issuer: string): ClusterReport =>
      on(name, [change("update", "role/irsa/a/b", { trust: [[], [`oidc/ID${issuer}`]] })], {
        issuer: `oidc/ID${name}`,
      });
    expect(partsOf(trusting("c1", "c1"), trusting("c2", "c2"), trusting("c3", "gone"))).toEqual([
      "c1,c2",
      "c3",
    ]);
  });

  it("a variable that nobody filled in", () => {
    const groups = { c1: "c1", c2: "c2", c3: "${cluster.name}" };
    const fleet = Object.entries(groups).map(([name, group]) => on(name, [entry("team", group)]));
    expect(partsOf(...fleet)).toEqual(["c1,c2", "c3"]);
  });

  it("two roles of a permission set in one account, though one in each account is the same", () => {
    const role = (digit: string): string =>
      `aws-reserved/sso.amazonaws.com/AWSReservedSSO_Dev_${digit.repeat(16)}`;
    const first = on("c1", [entry(role("a"))]);
    expect(partsOf(first, on("c2", [entry(role("b"))]))).toEqual(["c1", "c2"]);
    expect(partsOf(first, on("c2", [entry(role("b"), "dev", {}, OTHER)], { account: OTHER }))).toEqual([
      "c1,c2",
    ]);
  });

  it("a cluster's namesake in another region", () => {
    const failed = entry("team", "dev", { result: "failed", error: "Refused." });
    const fleet = [
      on("prod", [failed]),
      on("stage", [failed]),
      on("prod", [entry("team", "dev", { result: "applied" })], { region: "eu-west-1" }),
    ];
    expect(renderResultText(report(fleet), PLAIN)).toContain(
      `On each of 2 clusters: prod (us-west-2, account ${HOME}), stage\nDiffers on: prod (eu-west-1, account ${HOME})`,
    );
  });
});

it("gives each cluster back exactly its own changes, for every mix of values", () => {
  const names = ["c1", "c2", "c3", "c4"];
  const groups = ["dev", "c1", "c2", "c3"];
  for (let mix = 0; mix < groups.length ** names.length; mix += 1) {
    const fleet = names.map((name, index) =>
      on(name, [entry(name), entry("c1-team", groups[(mix >> (2 * index)) & 3])]),
    );
    const parts = foldClusters(fleet);
    for (const each of fleet) {
      const shown = parts.filter(({ clusters }) => clusters.includes(each)).flatMap(({ changes }) => changes);
      expect(
        shown.map((item) => JSON.stringify(item).replaceAll("${cluster.name}", each.name)).sort(),
      ).toEqual(each.changes.map((item) => JSON.stringify(item)).sort());
    }
  }
});

it("says once a fault that ends many clusters' runs", () => {
  const ending = (name: string, cause: string) => ({
    code: "cluster-not-found" as const,
    message: `Cluster ${name} (us-west-2): ${cause}`,
    cluster: { name, region: "us-west-2" },
  });
  const errors = [ending("east", "No east."), ending("odd", "Gone."), ending("west", "No west.")];
  const failed = { ...report([]), errors };
  expect(renderPlanText(failed, PLAIN).split("\n").slice(0, 3)).toEqual([
    "error: On each of 2 clusters, east, west (us-west-2): No ${cluster.name}. [cluster-not-found]",
    "error: Cluster odd (us-west-2): Gone. [cluster-not-found]",
    "",
  ]);
  expect(renderMarkdown(failed).match(/cluster-not-found/g)).toHaveLength(2);
});
