import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { sdkClients } from "../support/clients.ts";
import { addMessyCluster, podTrust, roleTemplate, startBed, startSandbox } from "../support/index.ts";

it("gives equal snapshots for equal states, and tells different ones apart", async () => {
  const [one, two] = [await startBed(), await startBed()];
  for (const { scene } of [one, two]) addMessyCluster(scene, "us-west-2");
  expect(one.sandbox.snapshot()).toEqual(two.sandbox.snapshot());
  two.scene.cluster("messy").removeAssociation("shop/catalog");
  expect(one.sandbox.snapshot()).not.toEqual(two.sandbox.snapshot());
});

it("carries state and unfinished work over a restart", async () => {
  const { dir } = await startBed();
  const stateFile = join(dir, "state.json");
  const first = await startSandbox({ stateFile, account: "000011112222", settings: { stackMs: 60_000 } });
  addMessyCluster(first.scene, "us-west-2");
  const TemplateBody = JSON.stringify(roleTemplate("A role", podTrust(), {}));
  await sdkClients(first).cfn.createStack({
    StackName: "slow",
    TemplateBody,
    Capabilities: ["CAPABILITY_IAM"],
  });
  await first.close();

  const second = await startSandbox({ stateFile });
  expect([second.account, second.snapshot()]).toEqual(["000011112222", first.snapshot()]);
  second.scene.settle();
  expect(second.scene.stack("slow")?.status).toBe("CREATE_COMPLETE");
  await second.close();
  expect(readdirSync(dir)).toEqual(["state.json"]);
});

it.each<[string, (saved: string) => string]>([
  ["not a complete JSON object", (saved) => saved.slice(0, -20)],
  ["did not write it", () => '{"formatVersion":1,"clusters":[]}'],
  ["formatVersion is 2", (saved) => saved.replace('"formatVersion":1', '"formatVersion":2')],
  ["damaged or edited", (saved) => saved.replace('"roles"', '"rules"')],
])("refuses a state file and leaves it alone: %s", async (message, spoil) => {
  const bed = await startBed();
  const stateFile = bed.write("", "state.json");
  await (await startSandbox({ stateFile })).close();
  const spoilt = spoil(bed.read(stateFile));
  bed.write(spoilt, "state.json");
  await expect(startSandbox({ stateFile })).rejects.toThrow(message);
  expect(bed.read(stateFile)).toBe(spoilt);
});

it("says at once when the state file cannot be written or the port is taken", async () => {
  const { dir, sandbox } = await startBed();
  await expect(startSandbox({ stateFile: join(dir, "no/such/folder.json") })).rejects.toThrow(
    "cannot save its state",
  );
  await expect(startSandbox({ port: Number(new URL(sandbox.endpoint).port) })).rejects.toThrow(
    "Choose another port",
  );
});
