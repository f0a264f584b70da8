import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

/** An npm registry on loopback that has one tarball. */
export async function serveTarball({ name, version, bin }, tarball) {
  const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
  const server = createServer((request, response) => {
    if (request.url.endsWith(".tgz")) return response.end(tarball);
    if (request.url !== `/${name}`) return response.writeHead(404).end();
    const dist = { tarball: `http://${request.headers.host}/${name}.tgz`, integrity };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ name, versions: { [version]: { name, version, bin, dist } } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}
