import http from "node:http";
import https from "node:https";

export interface Reply {
  status: number;
  headers: http.IncomingHttpHeaders;
  body: Buffer;
}

/**
 * One request and its whole reply, so that a time limit covers the body as well as the headers. `connectMs`
 * limits the time until the request has left, which includes a proxy's tunnel and the TLS handshake.
 */
export function exchange(
  origin: string,
  options: http.RequestOptions,
  body: string | Uint8Array | undefined,
  signal: AbortSignal | undefined,
  connectMs?: number,
): Promise<Reply> {
  const transport = origin.startsWith("https:") ? https : http;
  return new Promise((resolve, reject) => {
    // Fetching credentials may have outlasted the attempt, and a write that was given up on must not be sent.
    signal?.throwIfAborted();
    const request = transport.request(origin, options, (response) => {
      const chunks: Buffer[] = [];
      response.on("data", (chunk: Buffer) => chunks.push(chunk));
      response.on("error", reject);
      response.on("end", () => {
        resolve({ status: response.statusCode ?? 0, headers: response.headers, body: Buffer.concat(chunks) });
      });
    });
    signal?.addEventListener("abort", () => request.destroy());
    request.on("error", reject);
    if (connectMs !== undefined) {
      const timer = setTimeout(() => {
        reject(new Error(`no connection within ${connectMs / 1000} s`));
        request.destroy();
      }, connectMs).unref();
      request.once("finish", () => clearTimeout(timer));
    }
    request.end(body);
  });
}
