import { expect, test } from "vitest";
import { withActionWarnings } from "../../src/config/check-actions.ts";
import { loadConfigs } from "../../src/config/load.ts";
import { association, clusterConfig } from "../support/config.ts";

async function warningsOf(fields: object): Promise<string[]> {
  const text = clusterConfig({ associations: [association("shop/app", fields)] });
  const { clusters, errors } = loadConfigs([{ name: "a.yaml", bytes: Buffer.from(text) }]);
  expect(errors).toEqual([]);
  const { findings } = await withActionWarnings(clusters[0]!);
  return findings.filter(({ code }) => code === "unknown-action").map(({ message }) => message);
}

const policy = (statement: object) => ({ Statement: [{ Effect: "Allow", Resource: "*", ...statement }] });

test.each([
  ["s3:GetObjects", "s3:GetObject"],
  ["s3:Lisd*", "s3:List*"],
  ["dynamodb:PutItems", "dynamodb:PutItem"],
  ["secretmanager:GetSecretValue", "secretsmanager:GetSecretValue"],
])("%s is a warning that suggests %s", async (Action, suggestion) => {
  const [warning, ...others] = await warningsOf({ permissionPolicy: policy({ Action }) });
  expect(warning).toMatch(/^a\.yaml:\d+:\d+: /);
  expect(warning).toContain(`"${suggestion}"`);
  expect(others).toEqual([]);
});

test("any letter case, a pattern that matches and a function are taken", async () => {
  const Action = ["*", "S3:getobject", "s3:List*", "s3:Get?bject", "sqs:*", { Ref: "Verb" }];
  expect(await warningsOf({ permissionPolicy: policy({ Action }) })).toEqual([]);
});

test("NotAction and a session policy are checked too", async () => {
  expect(await warningsOf({ permissionPolicy: policy({ NotAction: "s3:Nope" }) })).toHaveLength(1);
  const session = JSON.stringify(policy({ Action: "s3:Nope" }));
  expect(await warningsOf({ policy: session, disableSessionTags: true })).toHaveLength(1);
});
