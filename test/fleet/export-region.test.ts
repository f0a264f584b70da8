import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { exportConfig } from "../../src/index.ts";
import { expectExit } from "../access/support.ts";
import { ACCOUNT, REGION, sandboxEnvironment, startBed } from "../support/index.ts";

const EXPORT = ["export", "--all-clusters"];
const metadataOf = (text: string) => parseAllDocuments(text).map((document) => document.toJS().metadata);

test("a region's export binds each cluster to its account, and plans as unchanged", async () => {
  const bed = await startBed();
  bed.scene.addCluster("lab").addEntry(bed.scene.addRole("team"));
  bed.scene.addCluster("far", { region: "eu-west-1" });
  const { stdout } = expectExit(await bed.run(EXPORT), 0);
  expect(metadataOf(stdout)).toMatchObject(
    ["lab", "prod"].map((name) => ({ name, region: REGION, annotations: { "idrecon/account": ACCOUNT } })),
  );
  expect(stdout).toContain("role/team");
  await bed.expectSettled(bed.write(stdout));
  expect(metadataOf((await bed.run([...EXPORT, "--cluster", "l*"])).stdout)).toMatchObject([{ name: "lab" }]);

  const env = sandboxEnvironment(bed.sandbox, bed.dir);
  const { clusters } = await exportConfig({ allClusters: true, region: "eu-west-1" }, { env });
  expect(clusters.map(({ name }) => name)).toEqual(["far"]);
});

test("an empty region, a successor of many and a refused listing are errors", async () => {
  const bed = await startBed();
  bed.scene.addCluster("lab");
  const codeOf = async (...flags: string[]) =>
    expectExit(await bed.run([...EXPORT, "-o", "json", ...flags]), 1).json.errors[0]?.code;
  expect(await codeOf("-r", "eu-west-1")).toBe("nothing-selected");
  expect(await codeOf("--successor", "green")).toBe("usage");
  bed.faults.deny("eks:ListClusters");
  expect(await codeOf()).toBe("denied");
});
