import { type ChildProcess, spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "../../src/model/kube-object.ts";
import { part } from "./parts.ts";

const ADMIN = "system:masters";
const START_TIMEOUT_MS = 150_000;

export type Stored = KubeObject & { data?: Record<string, string>; [field: string]: unknown };

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** A real kube-apiserver with etcd on loopback. Each group has one user, whose token is the group's name. */
export class ApiServer {
  readonly #dir = mkdtempSync(join(tmpdir(), "idrecon-kube-"));
  readonly #authority = join(this.#dir, "apiserver.crt");
  readonly #log = join(this.#dir, "log");
  readonly #children: ChildProcess[] = [];
  #url = "";

  async start(groups: string[]): Promise<void> {
    const [clientUrl, peerUrl, url = ""] = (await freePorts(3)).map((port) => `http://127.0.0.1:${port}`);
    this.#url = url.replace("http", "https");
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const key = this.#write("signing.key", privateKey.export({ type: "pkcs1", format: "pem" }).toString());
    const users = [ADMIN, ...groups].map((group) => `${group},user-of-${group},${group},${group}\n`);
    this.#spawn("etcd", {
      "data-dir": join(this.#dir, "etcd"),
      "listen-client-urls": clientUrl,
      "advertise-client-urls": clientUrl,
      "listen-peer-urls": peerUrl,
    });
    this.#spawn("kube-apiserver", {
      "etcd-servers": clientUrl,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "endpoint-reconciler-type": "none",
      "secure-port": new URL(url).port,
      "cert-dir": this.#dir,
      "authorization-mode": "RBAC",
      "token-auth-file": this.#write("tokens.csv", users.join("")),
      "service-account-key-file": key,
      "service-account-signing-key-file": key,
      "service-account-issuer": this.#url,
      "service-cluster-ip-range": "10.96.0.0/24",
    });
    await this.#awaitReady();
  }

  kubeconfig(group: string = ADMIN): string {
    const config = {
      "current-context": "test",
      contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
      clusters: [{ name: "test", cluster: { server: this.#url, "certificate-authority": this.#authority } }],
      users: [{ name: "test", user: { token: group } }],
    };
    return this.#write(`kubeconfig-${encodeURIComponent(group)}`, JSON.stringify(config));
  }

  /** As an administrator, and not through the client under test. Undefined if a GET finds nothing. */
  async call(method: string, path: string, body?: object): Promise<Stored | undefined> {
    const { status, content } = await this.#send(method, path, body);
    if (status === 404 && method === "GET") return undefined;
    if (status >= 300) throw new Error(`${method} ${path}: ${content}`);
    return JSON.parse(content) as Stored;
  }

  async stop(): Promise<void> {
    const running = this.#children.filter((child) => child.exitCode === null && child.signalCode === null);
    for (const child of running) child.kill("SIGKILL");
    await Promise.all(running.map((child) => once(child, "exit")));
    rmSync(this.#dir, { recursive: true, force: true });
  }

  #send(method: string, path: string, body?: object): Promise<{ status: number; content: string }> {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const headers = { authorization: `Bearer ${ADMIN}`, "content-type": type };
    return new Promise((resolve, reject) => {
      request(this.#url + path, { method, headers, ca: readFileSync(this.#authority) }, (reply) => {
        text(reply).then((content) => resolve({ status: reply.statusCode ?? 0, content }), reject);
      })
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
  }

  async #awaitReady(): Promise<void> {
    const deadline = performance.now() + START_TIMEOUT_MS;
    const answers = async (path: string): Promise<boolean> =>
      (await this.#send("GET", path).catch(() => undefined))?.status === 200;
    while (performance.now() < deadline && this.#children.every((child) => child.exitCode === null)) {
      const started = existsSync(this.#authority) && (await answers("/readyz"));
      if (started && (await answers("/api/v1/namespaces/kube-system"))) return;
      await sleep(250);
    }
    throw new Error(`The API server did not start:\n${readFileSync(this.#log, "utf8").slice(-4000)}`);
  }

  #spawn(name: string, flags: Record<string, string | undefined>): void {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const log = openSync(this.#log, "a");
    this.#children.push(spawn(part(name), args, { env: {}, stdio: ["ignore", log, log] }));
  }

  #write(name: string, content: string): string {
    writeFileSync(join(this.#dir, name), content);
    return join(this.#dir, name);
  }
}
