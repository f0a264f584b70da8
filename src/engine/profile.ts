import { join } from "node:path";
import { getHomeDir, parseKnownFiles, readFile } from "@smithy/core/config";
import type { Environment } from "../config/source.ts";
import { Failure } from "../model/failure.ts";

export interface Profile {
  /** Undefined if none was asked for, and the settings are those of `default`. */
  name?: string;
  settings: Environment;
  /** Its `services` section, with keys such as `eks.endpoint_url`. */
  services: Environment;
}

export const NO_PROFILE: Profile = { settings: {}, services: {} };

const PROFILE_VARIABLES = ["AWS_PROFILE", "AWS_DEFAULT_PROFILE"];

/** As in the AWS CLI, a profile that is asked for must exist. */
export async function chosenProfile(env: Environment, option: string | undefined): Promise<Profile> {
  const variable = option === undefined ? PROFILE_VARIABLES.find((other) => env[other]) : undefined;
  const name = variable ? env[variable] : option;
  // The SDK would otherwise keep the files, with their keys, for as long as the process lives.
  const sections = new Map(Object.entries(await parseKnownFiles({ ignoreCache: true })));
  const settings = sections.get(name ?? "default");
  if (name !== undefined && !settings && !(await hasEmptySection(env, name))) {
    const origin = variable ? `, which ${variable} names,` : "";
    const message = `The profile "${name}"${origin} is not in ${filesOf(env).join(" or ")}. Correct the name; \`aws configure list-profiles\` lists them.`;
    throw new Failure("credentials", message);
  }
  const services = sections.get(`services.${settings?.services}`);
  if (settings?.services && !services) {
    const message = `The profile "${name ?? "default"}" names the services section "${settings.services}", which is missing or empty. Add it, or remove the setting.`;
    throw new Failure("credentials", message);
  }
  return { name, settings: settings ?? {}, services: services ?? {} };
}

function filesOf(env: Environment): [config: string, credentials: string] {
  const inHome = (path: string): string => path.replace(/^~(?=\/)/, getHomeDir);
  return [
    inHome(env.AWS_CONFIG_FILE || join(getHomeDir(), ".aws", "config")),
    inHome(env.AWS_SHARED_CREDENTIALS_FILE || join(getHomeDir(), ".aws", "credentials")),
  ];
}

/** The SDK's parser drops a section that has no settings. */
async function hasEmptySection(env: Environment, name: string): Promise<boolean> {
  const isEmptyIn = async (file: string, headers: string[]): Promise<boolean> => {
    const lines = (await readFile(file).catch(() => "")).split("\n").map((line) => line.trim());
    const content = lines.filter((line) => /^[^#;]/.test(line));
    return content.some((line, at) => headers.includes(line) && (content[at + 1] ?? "[").startsWith("["));
  };
  const [config, credentials] = filesOf(env);
  const inConfig = [`[profile ${name}]`, ...(name === "default" ? ["[default]"] : [])];
  return (await isEmptyIn(config, inConfig)) || isEmptyIn(credentials, [`[${name}]`]);
}
