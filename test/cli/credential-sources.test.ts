import { type ChildProcess, spawn } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import * as idrecon from "../../src/index.ts";
import { serve } from "../faults/support/tls.ts";
import {
  ALWAYS,
  association,
  type Bed,
  REGION,
  roleArn,
  type Run,
  sandboxEnvironment,
  startBed,
} from "../support/index.ts";

type Environment = Record<string, string | undefined>;

const FILE = { associations: [association("apps/web")] };
const NO_KEYS = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
const SERIAL = "arn:aws:iam::111122223333:mfa/kim";
const STAGING = ["--profile", "staging"];

/** A CI runner with no keys but a role of its own, served as a container's is. */
async function onRunner(config: string, env: Environment = {}): Promise<Bed> {
  const bed = await startBed();
  const keys = bed.scene.credentialsFor(bed.scene.addRole("runner"));
  const { origin } = await serve(() =>
    JSON.stringify({
      AccessKeyId: keys.accessKeyId,
      SecretAccessKey: keys.secretAccessKey,
      Token: "token",
      Expiration: "2099-01-01T00:00:00Z",
    }),
  );
  bed.write(config, ".aws/config");
  bed.runOptions = { env: { ...NO_KEYS, AWS_CONTAINER_CREDENTIALS_FULL_URI: origin, ...env } };
  return bed;
}

function writeKeys(bed: Bed, role: string): void {
  const { accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey } = bed.scene.credentialsFor(role);
  bed.write(JSON.stringify({ Version: 1, AccessKeyId, SecretAccessKey }), "keys.json");
}

function expireAtTheStack(bed: Bed, then: () => void): void {
  bed.faults.after("CreateStack", ({ accessKeyId }) => {
    then();
    bed.faults.fail((call) => call.accessKeyId === accessKeyId, { code: "ExpiredToken", ...ALWAYS });
  });
}

/** Makes the bed's environment the test process's own, for the library. */
function enter(bed: Bed): void {
  const env = sandboxEnvironment(bed.sandbox, bed.dir, bed.runOptions);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

const planOf = async (bed: Bed, options: idrecon.RunOptions): Promise<idrecon.Report> =>
  idrecon.plan(await idrecon.load(bed.write(FILE)), options);
const callersOf = ({ calls }: Pick<Run, "calls">): string[] => [
  ...new Set(calls.map(({ caller }) => caller)),
];

describe("on a runner that has a role of its own", () => {
  const PROCESS = "[profile staging]\ncredential_process = cat keys.json\n";

  it("refuses a misspelt --profile", async () => {
    const run = await (await onRunner(PROCESS)).apply(FILE, "--profile", "stagign");
    expect(run.json.errors).toMatchObject([
      { code: "credentials", message: expect.stringContaining("stagign") },
    ]);
    expect([run.code, run.calls]).toEqual([1, []]);
  });

  it.each<[string, string, Environment, RegExp]>([
    ["a misspelt AWS_PROFILE", PROCESS, { AWS_PROFILE: "stagign" }, /"stagign", which AWS_PROFILE names/],
    ["a name that every object has", PROCESS, { AWS_PROFILE: "constructor" }, /"constructor"/],
    ["half a pair of keys", "[profile staging]\naws_access_key_id = A\n", {}, /profile "staging"/],
    [
      "half a pair in the environment",
      "[profile staging]\n",
      { AWS_ACCESS_KEY_ID: "A" },
      /SECRET_ACCESS_KEY is not/,
    ],
    ["a role with no source", `[profile staging]\nrole_arn = ${roleArn("x")}\n`, {}, /profile "staging"/],
    [
      "a missing source profile",
      `[profile staging]\nrole_arn = ${roleArn("x")}\nsource_profile = gone\n`,
      {},
      /"staging".*gone/,
    ],
    ["an SSO profile with no session", "[profile staging]\nsso_role_name = Admin\n", {}, /profile "staging"/],
    [
      "a default profile whose process fails",
      "[default]\ncredential_process = false\n",
      { AWS_PROFILE: undefined },
      /"default".*failed silently/,
    ],
    [
      "a process that fails, quoting it but not its command",
      "[profile staging]\ncredential_process = echo the vault is locked >&2 && false --password=hunter2\n",
      {},
      /^(?!.*hunter2).*profile "staging".*"the vault is locked"/,
    ],
  ])("sends nothing with %s", async (_name, config, env, message) => {
    const bed = await onRunner(config, { AWS_PROFILE: "staging", ...env });
    enter(bed);
    const { errors } = await planOf(bed, {});
    expect(errors).toMatchObject([{ message: expect.stringMatching(message) }]);
    expect(bed.sandbox.calls).toEqual([]);
  });

  it("names a process that hangs and ends it, but no other", async () => {
    const bed = await onRunner("[profile staging]\ncredential_process = sleep 30\n");
    enter(bed);
    const started = new Promise<ChildProcess>((resolve) => {
      const watch = (message: unknown): void => resolve((message as { process: ChildProcess }).process);
      subscribe("child_process", watch);
      onTestFinished(() => void unsubscribe("child_process", watch));
    });
    const report = planOf(bed, { profile: "staging", timeoutMs: 1000 });
    const hung = await started;
    const other = spawn("sleep", ["30"]);
    onTestFinished(() => void other.kill());
    expect((await report).errors).toMatchObject([
      { message: expect.stringContaining('profile "staging" (credential_process)') },
    ]);
    expect([hung.killed, other.killed, bed.sandbox.calls]).toEqual([true, false, []]);
  });

  it.each([
    "[profile staging]\nregion = us-west-2\n",
    "[profile staging]\n# nothing\n[default]\noutput = json",
  ])("takes that role for a profile that names no keys: %j", async (config) => {
    const bed = await onRunner(config);
    enter(bed);
    await planOf(bed, { profile: "staging" });
    expect(callersOf(bed.sandbox)).toEqual([roleArn("runner")]);
  });

  it.each<[string, (bed: Bed) => void, RegExp]>([
    ["fails", (bed) => bed.write("locked", "keys.json"), /profile "staging".*invalid JSON/],
    [
      "gives another caller's keys",
      (bed) => writeKeys(bed, roleArn("runner")),
      /began as .*deployer.*are for .*runner/,
    ],
  ])("writes as nobody else when the keys expire and their source %s", async (_, change, message) => {
    const bed = await onRunner(PROCESS);
    writeKeys(bed, bed.scene.callerArn);
    expireAtTheStack(bed, () => change(bed));
    const run = await bed.apply(FILE, ...STAGING);
    expect(run.code).toBe(1);
    expect(run.change("role/pod-identity/apps/web").error).toMatch(message);
    expect(callersOf({ calls: run.writes })).toEqual([bed.scene.callerArn]);
  });
});

describe("a profile with mfa_serial", () => {
  async function withMfa(): Promise<Bed> {
    const bed = await startBed();
    const base = "[profile base]\naws_access_key_id = A\naws_secret_access_key = B\n";
    const staging = `[profile staging]\nsource_profile = base\nrole_arn = ${bed.scene.callerArn}\nmfa_serial = ${SERIAL}\n`;
    bed.write(base + staging, ".aws/config");
    return bed;
  }

  it("asks once for all the clusters, and sends the code", async () => {
    const bed = await withMfa();
    bed.scene.addCluster("east", { region: "us-east-1" });
    enter(bed);
    const mfaCodeProvider = vi.fn(() => Promise.resolve("123456\n"));
    const files = [bed.write(FILE), bed.write({ ...FILE, name: "east", region: "us-east-1" })];
    const report = await idrecon.plan(await idrecon.load(files), { profile: "staging", mfaCodeProvider });
    expect([report.errors, report.clusters.length]).toEqual([[], 2]);
    expect(mfaCodeProvider.mock.calls).toEqual([[SERIAL]]);
    expect(bed.sandbox.calls.filter(({ operation }) => operation === "AssumeRole")).toMatchObject([
      { params: { SerialNumber: SERIAL, TokenCode: "123456" } },
    ]);
  });

  it("says what to do where there is no terminal", async () => {
    const run = await (await withMfa()).plan(FILE, ...STAGING);
    expect(run.json.errors[0]?.message).toMatch(/"staging".*mfa\/kim.*no terminal.*export-credentials/);
    expect([run.code, run.calls]).toEqual([1, []]);
  });
});

it("exchanges a web identity's token at the given STS endpoint", async () => {
  const bed = await startBed();
  const { accessKeyId } = bed.scene.credentialsFor(bed.scene.callerArn);
  const keys = `<AccessKeyId>${accessKeyId}</AccessKeyId><SecretAccessKey>s</SecretAccessKey>`;
  const result = `<Credentials>${keys}</Credentials><Account>111122223333</Account><Arn>${bed.scene.callerArn}</Arn>`;
  const sts = await serve((body) => {
    const action = new URLSearchParams(body).get("Action");
    return `<${action}Response><${action}Result>${result}</${action}Result></${action}Response>`;
  });
  const identity = {
    AWS_WEB_IDENTITY_TOKEN_FILE: bed.write("the-token", "token"),
    AWS_ROLE_ARN: bed.scene.callerArn,
  };
  bed.runOptions = {
    env: { ...NO_KEYS, ...identity, AWS_ENDPOINT_URL_STS: sts.origin, AWS_USE_FIPS_ENDPOINT: "true" },
  };
  enter(bed);
  expect((await planOf(bed, {})).errors).toEqual([]);
  expect(sts.bodies[0]).toContain("WebIdentityToken=the-token");
  expect(bed.sandbox.calls[0]?.accessKeyId).toBe(accessKeyId);
});

it("lets a profile's endpoint win over FIPS and dual-stack", async () => {
  const bed = await startBed();
  // The profile's own endpoint leads nowhere, so the services section must win.
  const services = ["sts", "eks", "iam", "cloudformation"].map(
    (name) => `${name} =\n  endpoint_url = ${bed.sandbox.endpoint}\n`,
  );
  const settings =
    "use_fips_endpoint = true\nservices = local\nendpoint_url = http://127.0.0.1:9\naws_access_key_id = A\naws_secret_access_key = B\n";
  bed.write(`[profile staging]\n${settings}[services local]\n${services.join("")}`, ".aws/config");
  // A run that missed the profile's endpoints would stop at this proxy.
  bed.runOptions = {
    env: {
      AWS_ENDPOINT_URL: undefined,
      AWS_USE_DUALSTACK_ENDPOINT: "true",
      HTTPS_PROXY: "http://127.0.0.1:9",
    },
  };
  const run = await bed.plan(FILE, ...STAGING);
  expect(run.code, run.output).toBe(0);
});

it.each([
  ["SignatureDoesNotMatch", "Signature expired: 20260101T000000Z is now earlier than 20260101T001000Z"],
  [
    "InvalidSignatureException",
    "Signature not yet current: 20260101T002000Z is still later than 20260101T001000Z",
  ],
  ["RequestExpired", "Request has expired."],
])("names a skewed clock after %s", async (code, message) => {
  const bed = await startBed();
  bed.faults.fail("*", { code, status: 403, message, ...ALWAYS });
  const env = sandboxEnvironment(bed.sandbox, bed.dir);
  const { errors } = await idrecon.audit({ name: "prod", region: REGION }, { env });
  expect(errors).toMatchObject([
    { code: "credentials", message: expect.stringMatching(/^(?!.*renew).*clock/) },
  ]);
});
