import { execFile } from "node:child_process";
import { dirname, resolve } from "node:path";
import { promisify } from "node:util";
import * as z from "zod";
import { parsePlainYaml } from "../config/text/plain-data.ts";
import { booleanOf } from "../config/text/tree.ts";
import { MEBIBYTE, readBytes, readText } from "../files/read.ts";
import { Failure, messageOf } from "../model/failure.ts";
import { CallError } from "../net/call-error.ts";
import type { KubeConnection } from "./client.ts";
import { KUBERNETES } from "./refusals.ts";

const MAX_BYTES = 16 * MEBIBYTE;

const PROXY_URL = /^((https?|socks(4a?|5h?)?):\/\/.+)?$/i;

const text = z.string().optional();

const execSchema = z.object({
  apiVersion: z.string(),
  command: z.string(),
  args: z.array(z.string()).nullish(),
  env: z.array(z.object({ name: z.string(), value: z.string() })).nullish(),
});

const clusterSchema = z.object({
  server: z.url(),
  "certificate-authority": text,
  "certificate-authority-data": text,
  "insecure-skip-tls-verify": z.string().transform(booleanOf).pipe(z.boolean()).optional(),
  "tls-server-name": text,
  "proxy-url": z.string().regex(PROXY_URL, "Give an http://, https:// or socks5:// URL.").optional(),
});

const userSchema = z.object({
  token: text,
  tokenFile: text,
  "client-certificate": text,
  "client-certificate-data": text,
  "client-key": text,
  "client-key-data": text,
  exec: execSchema.nullish(),
});

const named = z.array(z.looseObject({ name: z.string() })).nullish();
const fileSchema = z.object({ "current-context": text, contexts: named, clusters: named, users: named });
const contextSchema = z.object({ cluster: z.string(), user: text });

interface Secret {
  token?: string;
  cert?: string;
  key?: string;
  expiresAt?: number;
}

export interface KubeconfigRequest {
  file: string;
  context?: string;
  /** The environment in which an exec plugin runs. */
  env: Record<string, string | undefined>;
}

export interface KubeconfigConnection extends KubeConnection {
  contextName: string;
  ca?: string;
  /** The context names no credentials, so an EKS token has to do. */
  anonymous: boolean;
}

export async function loadKubeconfig(request: KubeconfigRequest): Promise<KubeconfigConnection> {
  try {
    return await load(request);
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new Failure("bad-kubeconfig", `The kubeconfig ${request.file} cannot be used: ${cause}`);
  }
}

async function load({ file, context: asked, env }: KubeconfigRequest): Promise<KubeconfigConnection> {
  const config = fileSchema.parse(parsePlainYaml(await readBytes(file, MAX_BYTES)));
  const contextName = asked ?? config["current-context"];
  if (!contextName) throw new Error("it has no current context; pass --context");
  const context = contextSchema.parse(find(config.contexts, "context", contextName));
  const cluster = clusterSchema.parse(find(config.clusters, "cluster", context.cluster));
  const user = userSchema.parse(context.user ? (find(config.users, "user", context.user) ?? {}) : {});

  const folder = dirname(file);
  const pem = async (data?: string, path?: string): Promise<string | undefined> => {
    if (data) return Buffer.from(data, "base64").toString();
    return path && readText(resolve(folder, path), MAX_BYTES);
  };
  const ca = await pem(cluster["certificate-authority-data"], cluster["certificate-authority"]);
  const fixed: Secret = {
    token: user.token ?? (await pem(undefined, user.tokenFile))?.trim(),
    cert: await pem(user["client-certificate-data"], user["client-certificate"]),
    key: await pem(user["client-key-data"], user["client-key"]),
  };

  let fromPlugin: Promise<Secret> | undefined;
  const secret = async (renew: boolean, signal: AbortSignal): Promise<Secret> => {
    if (!user.exec) return fixed;
    const known = fromPlugin;
    const expired = ((await known)?.expiresAt ?? Infinity) < Date.now() + 30_000;
    if (!fromPlugin || ((renew || expired) && fromPlugin === known)) {
      fromPlugin = runPlugin(user.exec, folder, env, signal);
    }
    return fromPlugin;
  };

  return {
    contextName,
    ca,
    anonymous: !user.exec && !fixed.token && !fixed.cert,
    server: cluster.server,
    proxy: cluster["proxy-url"] || undefined,
    async authenticate(renew, signal) {
      const { token, cert, key } = await secret(renew, signal);
      const rejectUnauthorized = !cluster["insecure-skip-tls-verify"];
      const serverName = cluster["tls-server-name"] ? { servername: cluster["tls-server-name"] } : {};
      return { token, tls: { ca, cert, key, rejectUnauthorized, ...serverName } };
    },
  };
}

function find(items: z.infer<typeof named>, key: string, name: string): unknown {
  const item = items?.find((candidate) => candidate.name === name);
  if (!item) throw new Error(`it has no ${key} named "${name}"`);
  return item[key];
}

const credentialSchema = z.object({
  status: z.object({
    token: text,
    clientCertificateData: text,
    clientKeyData: text,
    expirationTimestamp: text,
  }),
});

async function runPlugin(
  exec: z.infer<typeof execSchema>,
  folder: string,
  baseEnv: KubeconfigRequest["env"],
  signal: AbortSignal,
): Promise<Secret> {
  const info = { apiVersion: exec.apiVersion, kind: "ExecCredential", spec: { interactive: false } };
  const ownEnv = Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value]));
  const env = { ...baseEnv, ...ownEnv, KUBERNETES_EXEC_INFO: JSON.stringify(info) };
  const command = exec.command.includes("/") ? resolve(folder, exec.command) : exec.command;
  try {
    const { stdout } = await promisify(execFile)(command, exec.args ?? [], { env, signal, timeout: 60_000 });
    const { status } = credentialSchema.parse(JSON.parse(stdout));
    const expiresAt = status.expirationTimestamp ? Date.parse(status.expirationTimestamp) : undefined;
    return { token: status.token, cert: status.clientCertificateData, key: status.clientKeyData, expiresAt };
  } catch (error) {
    // Neither its arguments nor its output is repeated: they may hold secrets.
    const { code } = error as { code?: string | number };
    const cause = code === undefined ? "it printed no ExecCredential" : `it ended with ${code}`;
    const message = `The kubeconfig's exec plugin "${exec.command}" failed: ${cause}. Run it by hand to see why.`;
    throw new CallError("credentials", KUBERNETES, message);
  }
}
