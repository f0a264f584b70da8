import { emptyConfig } from "../../model/config.ts";
import { shellWord } from "../../model/shell.ts";
import { EXIT } from "../exit-codes.ts";
import type { InputFlags } from "../flags.ts";
import { readConfigFiles } from "../input.ts";
import { printErrors } from "../print.ts";
import { openSandbox, type SandboxSession } from "../sandbox-session.ts";

export interface SandboxFlags extends InputFlags {
  port?: number;
}

const DEFAULT_REGION = "us-west-2";
const DEFAULT_CLUSTERS = ["demo", "messy"];
const STOP_SIGNALS = ["SIGINT", "SIGTERM"];

/** Any of these could send a client in the same shell to a real account. */
const CONFLICTING_VARIABLES = [
  "AWS_PROFILE",
  "AWS_SESSION_TOKEN",
  "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
  ...["STS", "IAM", "EKS", "CLOUDFORMATION"].map((service) => `AWS_ENDPOINT_URL_${service}`),
];

function shellLines({ endpoint, credentials }: SandboxSession, region: string): string {
  const variables = {
    AWS_ENDPOINT_URL: endpoint,
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    AWS_REGION: region,
    AWS_DEFAULT_REGION: region,
    AWS_EC2_METADATA_DISABLED: "true",
  };
  const exports = Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}\n`);
  return `unset ${CONFLICTING_VARIABLES.join(" ")}\n${exports.join("")}`;
}

function untilStopped(): Promise<void> {
  return new Promise((resolve) => {
    const stop = () => {
      for (const signal of STOP_SIGNALS) process.off(signal, stop);
      resolve();
    };
    for (const signal of STOP_SIGNALS) process.on(signal, stop);
  });
}

/** Serves the sandbox to other clients. A signal is how it is meant to end, so that gives exit code 0. */
export async function sandboxCommand(flags: SandboxFlags, stateFile: string | undefined): Promise<number> {
  const defaults = DEFAULT_CLUSTERS.map((name) => emptyConfig(name, DEFAULT_REGION));
  const { configs, errors } = flags.configFile
    ? await readConfigFiles(flags)
    : { configs: defaults, errors: [] };
  if (errors.length > 0) {
    printErrors(errors, { output: "text" });
    return EXIT.failed;
  }
  const session = await openSandbox(configs, stateFile, flags);
  const stopped = untilStopped();
  const notice = [
    `Sandbox at ${session.endpoint}. This is a simulation on this machine, not AWS.`,
    `Clusters: ${configs.map(({ name, region }) => `${name} (${region})`).join(", ")}`,
    stateFile ? `Its state is kept in ${stateFile}.` : "Its state is lost when it stops.",
    "Paste these lines into another shell to use it. Stop it with Ctrl-C.",
  ];
  process.stderr.write(`${notice.join("\n")}\n\n`);
  process.stdout.write(shellLines(session, configs[0]?.region ?? DEFAULT_REGION));
  await stopped;
  await session.close();
  return EXIT.ok;
}
