import { createHmac, hash } from "node:crypto";

const PREFIX = "Bearer k8s-aws-v1.";

/** The access key that signed an EKS token, if the token is well formed and fresh. The signature is not checked. */
export function accessKeyInToken(authorization: string | undefined, lifetimeMs: number): string | undefined {
  if (!authorization?.startsWith(PREFIX) || authorization.length > 4096 + "Bearer ".length) return undefined;
  const address = Buffer.from(authorization.slice(PREFIX.length), "base64url").toString();
  if (!URL.canParse(address)) return undefined;
  const query = new URL(address).searchParams;
  const signedHeaders = query.get("X-Amz-SignedHeaders")?.split(";") ?? [];
  if (query.get("Action") !== "GetCallerIdentity" || !signedHeaders.includes("x-k8s-aws-id"))
    return undefined;
  if (Number(query.get("X-Amz-Expires")) > 900) return undefined;

  const stamp = query.get("X-Amz-Date") ?? "";
  const signedAt = Date.parse(
    stamp.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/, "$1-$2-$3T$4:$5:$6Z"),
  );
  if (Number.isNaN(signedAt) || Date.now() - signedAt > lifetimeMs) return undefined;
  return query.get("X-Amz-Credential")?.split("/")[0];
}

/** Whether a well-formed token was signed for this cluster id, which only its signature shows. */
export function isSignedFor(authorization: string, clusterId: string, secret: string): boolean {
  const { host, search, searchParams } = new URL(
    Buffer.from(authorization.slice(PREFIX.length), "base64url").toString(),
  );
  const query = search
    .slice(1)
    .split("&")
    .filter((pair) => !pair.startsWith("X-Amz-Signature="));
  const headers = `host:${host}\nx-k8s-aws-id:${clusterId}\n`;
  const request = ["GET", "/", query.sort().join("&"), headers, "host;x-k8s-aws-id", hash("sha256", "")];
  const scope = searchParams.get("X-Amz-Credential")?.split("/").slice(1) ?? [];
  const signed = [
    "AWS4-HMAC-SHA256",
    searchParams.get("X-Amz-Date"),
    scope.join("/"),
    hash("sha256", request.join("\n")),
  ];
  const signature = [...scope, signed.join("\n")].reduce<Buffer>(
    (key, part) => createHmac("sha256", key).update(part).digest(),
    Buffer.from(`AWS4${secret}`),
  );
  return signature.toString("hex") === searchParams.get("X-Amz-Signature");
}
