import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import { type AddressInfo, connect, type Server, type Socket } from "node:net";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import tls from "node:tls";
import { onTestFinished } from "vitest";

export interface Certificate {
  path: string;
  cert: string;
  key: string;
}

/** A self-signed certificate for 127.0.0.1. */
export function makeCertificate(dir: string, name: string): Certificate {
  const [path, keyPath] = [join(dir, `${name}.pem`), join(dir, `${name}.key`)];
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", keyPath];
  const subject = ["-subj", `/CN=${name}`, "-addext", "subjectAltName=IP:127.0.0.1"];
  execFileSync("openssl", ["req", "-x509", "-days", "1", ...key, ...subject, "-out", path], {
    stdio: "ignore",
  });
  return { path, cert: readFileSync(path, "utf8"), key: readFileSync(keyPath, "utf8") };
}

async function listen(server: Server): Promise<string> {
  const sockets: Socket[] = [];
  server.on("connection", (socket) => sockets.push(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function splice(client: Duplex, origin: string): void {
  const upstream = connect(Number(new URL(origin).port), "127.0.0.1");
  client.on("error", () => upstream.destroy()).on("close", () => upstream.destroy());
  upstream.on("error", () => client.destroy());
  client.pipe(upstream).pipe(client);
}

/** Serves a loopback HTTP origin over TLS, and returns the new origin. */
export async function overTls(origin: string, { cert, key }: Certificate): Promise<string> {
  return `https://${await listen(tls.createServer({ cert, key }, (socket) => splice(socket, origin)))}`;
}

export interface Proxy {
  url: string;
  /** The origin of each tunnel that was asked for. */
  tunnels: Set<string>;
}

/** A CONNECT proxy that leads only to 127.0.0.1. */
export async function startProxy(userAndPassword: string): Promise<Proxy> {
  const tunnels = new Set<string>();
  const expected = `Basic ${Buffer.from(userAndPassword).toString("base64")}`;
  const server = http.createServer().on("connect", ({ url, headers }, socket) => {
    tunnels.add(`https://${url}`);
    if (headers["proxy-authorization"] !== expected) {
      socket.end("HTTP/1.1 407 Proxy Authentication Required\r\ncontent-length: 0\r\n\r\n");
      return;
    }
    socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
    splice(socket, `https://${url}`);
  });
  return { url: `http://${userAndPassword}@${await listen(server)}`, tunnels };
}
