import { getEventListeners } from "node:events";
import { expect, it } from "vitest";
import * as idrecon from "../../src/index.ts";
import {
  association,
  type Bed,
  type ConfigSpec,
  clusterConfig,
  isWrite,
  REGION,
  SQS_FULL,
  sandboxEnvironment,
  startBed,
} from "../support/index.ts";

const { apply, audit, explain, exportConfig, isComplete, load, plan } = idrecon;
const web = { associations: [association("apps/web")] };
const PROD = { name: "prod", region: REGION };

const optionsFor = (bed: Bed): idrecon.RunOptions => ({ env: sandboxEnvironment(bed.sandbox, bed.dir) });
const loadSpec = (spec: ConfigSpec): Promise<idrecon.Config> =>
  load({ name: "cluster.yaml", text: clusterConfig(spec) });
const codesOf = ({ errors }: Pick<idrecon.Config, "errors">): string[] => errors.map(({ code }) => code);

it("returns what each command prints as JSON", async () => {
  const bed = await startBed();
  const file = bed.write(web);
  const options = optionsFor(bed);
  const config = await load(file);
  expect(config).toEqual({ clusters: [PROD], errors: [] });
  const planned = await plan(config, options);
  expect(planned).toStrictEqual((await bed.plan(file)).json);
  expect(bed.sandbox.calls.filter(isWrite)).toEqual([]);

  const finished: string[] = [];
  const applied = await apply(config, planned, {
    ...options,
    onProgress: (event) => {
      if (event.type === "finished") finished.push(event.address);
    },
  });
  expect(isComplete(applied), JSON.stringify(applied)).toBe(true);
  expect(finished.sort()).toEqual(["pod-identity/apps/web", "role/pod-identity/apps/web"]);
  // Nothing that the first plan read is kept.
  expect((await plan(config, options)).clusters[0]?.summary).toMatchObject({ create: 0, none: 2 });

  expect(await audit(PROD, options)).toStrictEqual((await bed.command("audit", file)).json);
  expect(await explain(config, "apps/web", options)).toStrictEqual(
    (await bed.command("explain apps/web", file)).json,
  );
  expect(await exportConfig(PROD, options)).toStrictEqual((await bed.command("export", file)).json);
});

it("writes nothing beyond the reviewed report, or without one", async () => {
  const bed = await startBed();
  const options = optionsFor(bed);
  const reviewed = await plan(await loadSpec(web), options);
  const wider = await loadSpec({
    associations: [association("apps/web", { permissionPolicyARNs: [SQS_FULL] })],
  });
  const refused = await apply(wider, reviewed, options);
  expect(codesOf(refused)).toContain("not-reviewed");
  expect(isComplete(refused)).toBe(false);
  expect(codesOf(await apply(wider, undefined as never, options))).toEqual(["bad-plan-file"]);
  expect(bed.sandbox.calls.filter(isWrite)).toEqual([]);
});

it("stops at an abort, reports what was done, and finishes on the next call", async () => {
  const bed = await startBed();
  const options = optionsFor(bed);
  const config = await loadSpec(web);
  const reviewed = await plan(config, options);
  const controller = new AbortController();
  bed.faults.after("CreateStack", () => controller.abort());
  const stopped = await apply(config, reviewed, { ...options, signal: controller.signal });
  expect(isComplete(stopped)).toBe(false);
  expect(bed.prod.association("apps/web")).toBeUndefined();

  const calls = bed.sandbox.calls.length;
  expect(isComplete(await plan(config, { ...options, signal: controller.signal }))).toBe(false);
  expect(bed.sandbox.calls).toHaveLength(calls);

  const { signal } = new AbortController();
  expect(isComplete(await apply(config, reviewed, { ...options, signal }))).toBe(true);
  expect(bed.prod.association("apps/web")).toBeDefined();
  expect(getEventListeners(signal, "abort")).toEqual([]);
});

it("stops and says so when the progress callback throws", async () => {
  const bed = await startBed();
  const options = optionsFor(bed);
  const config = await loadSpec(web);
  const onProgress = (): never => {
    throw new Error("the log is full");
  };
  const report = await apply(config, await plan(config, options), { ...options, onProgress });
  expect(report.errors).toMatchObject([{ message: expect.stringContaining("the log is full") }]);
  expect(bed.sandbox.calls.filter(isWrite)).toEqual([]);
});

it("keeps two runs at once apart, each in its own environment", async () => {
  const [empty, settled] = [await startBed(), await startBed()];
  await settled.expectApplied(web);
  const config = await loadSpec(web);
  const reports = await Promise.all([empty, settled].map((bed) => plan(config, optionsFor(bed))));
  expect(reports.map(({ clusters }) => clusters[0]?.summary.create)).toEqual([2, 0]);
});

it("takes credentials from a provider, and never from the process when env is given", async () => {
  const bed = await startBed();
  const env = { AWS_ENDPOINT_URL: bed.sandbox.endpoint };
  expect(codesOf(await audit(PROD, { env }))).toEqual(["usage"]);
  expect(bed.sandbox.calls).toEqual([]);
  const credentials = async (): Promise<idrecon.Credentials> => ({ ...bed.sandbox.credentials });
  expect(isComplete(await audit(PROD, { env, credentials }))).toBe(true);
  bed.faults.deny("eks:ListAccessEntries");
  expect(isComplete(await audit(PROD, { env, credentials }))).toBe(false);
});

it.each([
  [{ exlude: ["apps/*"] }, "exlude"],
  [{ include: [] }, "options.include"],
  [{ include: "apps/*" }, "options.include"],
  [{ prune: "false", owner: "default" }, "options.prune"],
  [{ prune: true }, "owner"],
  [{ concurrency: 0 }, "options.concurrency"],
  [{ profile: "other" }, "options.profile"],
])("refuses the options %j before any call", async (bad, named) => {
  const bed = await startBed();
  const report = await plan(await loadSpec(web), { ...optionsFor(bed), ...(bad as object) });
  expect(report.errors).toMatchObject([{ code: "usage", message: expect.stringContaining(named) }]);
  expect(bed.sandbox.calls).toEqual([]);
});

it("reports faults of the input with their place, and expands variables only when asked", async () => {
  const source = { name: "team.yaml", text: clusterConfig({ name: "${NAME}" }) };
  const env = { NAME: "prod" };
  const broken = await load([source, "no-such-file.yaml"], { env });
  expect(broken.errors).toMatchObject([
    { code: "file-not-found" },
    { code: "placeholder", file: "team.yaml", line: 4 },
  ]);
  expect(await plan(broken)).toEqual({ formatVersion: 1, errors: broken.errors, clusters: [] });
  expect((await load(source, { env, expandEnv: true })).clusters).toEqual([PROD]);
  expect(codesOf(await load([]))).toEqual(["usage"]);
  expect(codesOf(await plan({ ...broken }))).toEqual(["usage"]);
});
