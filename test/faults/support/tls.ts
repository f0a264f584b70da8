import { once } from "node:events";
import { writeFileSync } from "node:fs";
import http from "node:http";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import tls from "node:tls";
import { generate } from "selfsigned";
import { onTestFinished } from "vitest";

export interface Certificate {
  path: string;
  cert: string;
  key: string;
}

/** A self-signed certificate for 127.0.0.1. */
export async function makeCertificate(dir: string, name: string): Promise<Certificate> {
  const IP_ADDRESS = 7;
  const { cert, private: key } = await generate([{ name: "commonName", value: name }], {
    keyType: "ec",
    algorithm: "sha256",
    extensions: [
      { name: "basicConstraints", cA: true },
      { name: "subjectAltName", altNames: [{ type: IP_ADDRESS, ip: "127.0.0.1" }] },
    ],
  });
  const path = join(dir, `${name}.pem`);
  writeFileSync(path, cert);
  return { path, cert, key };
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

/** A loopback HTTP server that answers every request with 200. */
export async function serve(answer: (body: string) => string): Promise<{ origin: string; bodies: string[] }> {
  const bodies: string[] = [];
  const server = http.createServer((request, reply) => {
    void text(request).then((body) => {
      bodies.push(body);
      reply.end(answer(body));
    });
  });
  return { origin: `http://${await listen(server)}`, bodies };
}

/** A SOCKS5 proxy that takes only names, and leads each to 127.0.0.1. */
export async function startSocksProxy(): Promise<Proxy> {
  const [VERSION, BY_NAME] = [5, 3];
  const tunnels = new Set<string>();
  const server = createServer((socket) => {
    socket
      .on("error", () => {})
      .once("data", () => {
        socket.write(Buffer.from([VERSION, 0]));
        socket.once("data", (request: Buffer) => {
          if (request[3] !== BY_NAME) return void socket.destroy();
          const origin = `https://${request.subarray(5, -2).toString()}:${request.readUInt16BE(request.length - 2)}`;
          tunnels.add(origin);
          socket.write(Buffer.from([VERSION, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
          splice(socket, origin);
        });
      });
  });
  return { url: `socks5://${await listen(server)}`, tunnels };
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
    // A client that exits with a reply unread resets its connection.
    socket.on("error", () => {});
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
