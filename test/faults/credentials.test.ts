import { describe, expect, it } from "vitest";
import { ALWAYS, ApiError, type Bed, type Call, irsa, startBed } from "../support/index.ts";

const FILE = { serviceAccounts: [irsa("apps/reader")] };
const SECRET = "wJalr-the-secret-key";
const SESSION_TOKEN = "FQoGZX-the-session-token";

/** From the first stack on, the keys that were in use until then are refused, as by AWS and by EKS. */
function expireKeysAtTheStack({ faults }: Bed): void {
  let expired: string | undefined;
  faults.after("CreateStack", (call) => {
    expired = call.accessKeyId;
  });
  const refuse = ({ service }: Call) => {
    if (service === "kubernetes") throw new ApiError(401, "Unauthorized", "Unauthorized");
    const code = service === "eks" ? "ExpiredTokenException" : "ExpiredToken";
    throw new ApiError(403, code, "The security token included in the request is expired");
  };
  faults.before((call) => call.accessKeyId === expired, refuse, ALWAYS);
}

/** A profile whose process gives new keys each time, which claim to last for an hour. */
function useCredentialProcess(bed: Bed): void {
  const script = `console.log(JSON.stringify({ Version: 1, AccessKeyId: "KEY" + process.pid, SecretAccessKey: "${SECRET}",
    SessionToken: "${SESSION_TOKEN}", Expiration: new Date(Date.now() + 3_600_000) }))`;
  const command = `"${process.execPath}" "${bed.write(script, "keys.cjs")}"`;
  const AWS_CONFIG_FILE = bed.write(`[default]\ncredential_process = ${command}\n`, "config");
  bed.runOptions = {
    env: { AWS_CONFIG_FILE, AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined },
  };
}

const keysOf = (calls: Call[]): Set<string> => new Set(calls.map((call) => call.accessKeyId));

describe("credentials that expire during a run", () => {
  it("are fetched again from a credential process, for AWS and for the Kubernetes token", async () => {
    const bed = await startBed();
    useCredentialProcess(bed);
    expireKeysAtTheStack(bed);
    const run = await bed.expectApplied(FILE, "-v");
    expect(keysOf(run.writes).size).toBeGreaterThan(1);
    expect(run.output).not.toMatch(new RegExp(`${SECRET}|${SESSION_TOKEN}|k8s-aws-v1|Signature=`));
  });

  it("are renewed by assuming the role again", async () => {
    const bed = await startBed();
    expireKeysAtTheStack(bed);
    const run = await bed.expectApplied(FILE, "--assume-role-arn", bed.scene.callerArn, "-v");
    expect(run.callsTo("AssumeRole").length).toBeGreaterThan(1);
    expect(run.output).not.toContain("sandbox-session-token");
  });

  it("fail the run with advice when they cannot be renewed, and new ones finish it", async () => {
    const bed = await startBed();
    expireKeysAtTheStack(bed);
    const run = await bed.apply(FILE);
    expect(run.code, run.output).toBe(1);
    expect(run.change("role/irsa/apps/reader").error).toContain("renew your AWS credentials");

    bed.runOptions = { credentials: bed.scene.credentialsFor(bed.scene.callerArn) };
    expect((await bed.expectApplied(FILE)).callsTo("CreateStack")).toEqual([]);
  });
});

describe("output", () => {
  it.each(["text", "json", "markdown"])(
    "as %s holds no secret, even one that a server echoes",
    async (format) => {
      const bed = await startBed();
      bed.runOptions = { env: { AWS_SECRET_ACCESS_KEY: SECRET, AWS_SESSION_TOKEN: SESSION_TOKEN } };
      const signature = "0123abcd".repeat(8);
      bed.faults.fail("CreateStack", {
        code: "SignatureDoesNotMatch",
        status: 403,
        message: `Refused Signature=${signature}, x-amz-security-token:${SESSION_TOKEN}\nThe canonical string: ${SESSION_TOKEN}`,
        ...ALWAYS,
      });
      const token = `k8s-aws-v1.${signature}`;
      bed.faults.fail("create namespaces", {
        code: "BadRequest",
        message: `Refused Bearer ${token}`,
        ...ALWAYS,
      });

      const run = await bed.apply(FILE, "-v", "-o", format);
      expect(run.stdout.match(/Refused/g)?.length, run.output).toBeGreaterThanOrEqual(2);
      expect(run.stderr).toContain("sts:GetCallerIdentity");
      expect(run.output).not.toMatch(new RegExp(`${SECRET}|${SESSION_TOKEN}|${signature}|k8s-aws-v1`));
    },
  );
});
