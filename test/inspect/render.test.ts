import { describe, expect, it } from "vitest";
import type { PrincipalAccess } from "../../src/inspect/audit/principals.ts";
import type { WorkloadAccess } from "../../src/inspect/audit/workloads.ts";
import { accessMaps } from "../../src/inspect/render/access-map.ts";
import { markdownTable } from "../../src/inspect/render/layout.ts";
import { wrap } from "../../src/report/wrap.ts";
import { roleArn, S3_READ } from "../support/index.ts";

function person(name: string, fields: Partial<PrincipalAccess> = {}): PrincipalAccess {
  const policies = [{ policyArn: `arn:aws:eks::aws:cluster-access-policy/${name}` }];
  return {
    principal: roleArn(name),
    via: "access-entry",
    works: true,
    admin: false,
    groups: [],
    policies,
    grants: [name],
    ...fields,
  };
}

function workload(key: string, works = true): WorkloadAccess {
  return {
    workload: key,
    via: "irsa",
    works,
    role: { arn: roleArn(key.replace("/", "-")), managedPolicies: [S3_READ] },
  };
}

describe("the map", () => {
  it("draws each path of a small cluster, and a broken one dotted", () => {
    const map = accessMaps([], [workload("a/web"), workload("a/api", false)]).join("\n");
    expect(map).toContain('n0["a/web"]\n  n1["role/a-web<br>AmazonS3ReadOnlyAccess"]\n  n0 -->|"IRSA"| n1');
    expect(map).toMatch(/n2\["a\/api"\]:::broken[^]*n2 -\.->/);
  });

  it("stays small on a large cluster, and still names the admin and what is broken", () => {
    const numbers = Array.from({ length: 1000 }, (_, at) => at);
    const map = accessMaps(
      [...numbers.map((at) => person(`team${at}`)), person("root", { admin: true })],
      [...numbers.map((at) => workload(`ns${at % 100}/app${at}`)), workload("z/broken", false)],
    );
    expect(map.filter((line) => line.includes('["')).length).toBeLessThanOrEqual(40);
    expect(map.join("\n")).toMatch(/role\/root[^]*z\/broken/);
  });

  it("keeps a hostile name inside its label", () => {
    const name = 'x"] --> `y`\n```<b>%%{';
    const map = accessMaps([person("a", { grants: [name] })], []);
    const label = map.find((line) => line.includes('["x'));
    expect(label).toMatch(/^ {2}n\d\["[\w #;-]+"\]$/);
    expect(map.filter((line) => line.includes("```"))).toEqual(["```mermaid", "```"]);
  });
});

it("a pipe stays inside its table cell", () => {
  expect(markdownTable(["A"], [["`a|b`"]]).at(-1)).toBe("| `a\\|b` |");
});

it("wrapping never splits a command or an ARN", () => {
  expect(wrap(`Run \`kubectl get pods\`. Then ${roleArn("x")}`, 10)).toEqual([
    "Run",
    "`kubectl get pods`.",
    "Then",
    roleArn("x"),
  ]);
});
