import { parse } from "yaml";
import * as idrecon from "../../src/index.ts";
import type { Audit } from "../../src/inspect/audit/audit.ts";
import type { Export } from "../../src/inspect/export/export.ts";
import type { Link } from "../../src/inspect/link.ts";
import type { Finding } from "../../src/model/plan.ts";
import { type Bed, type Document, podTrust, REGION, S3_READ, type Sandbox } from "../support/index.ts";

/* These call the library, against the sandbox's server, which is much cheaper than the CLI. */

interface Stage {
  sandbox: Sandbox;
}

export const PROD = { name: "prod", region: REGION };

export function optionsFor({ sandbox }: Stage): idrecon.RunOptions {
  return { env: { AWS_ENDPOINT_URL: sandbox.endpoint }, credentials: sandbox.credentials };
}

export function onlyCluster<Cluster>({
  errors,
  clusters: [cluster],
}: {
  errors: idrecon.RunError[];
  clusters: Cluster[];
}): Cluster {
  if (!cluster) throw new Error(errors.map(({ message }) => message).join("\n"));
  return cluster;
}

export async function auditOf(stage: Stage): Promise<Audit> {
  return onlyCluster(await idrecon.audit(PROD, optionsFor(stage))) as Audit;
}

export async function linksOf(stage: Stage, target: string): Promise<Link[]> {
  return onlyCluster(await idrecon.explain(PROD, target, optionsFor(stage))).links as Link[];
}

export async function exportOf(
  stage: Stage,
  owner?: string,
): Promise<Export & { file: ReturnType<typeof parse> }> {
  const exported = onlyCluster(await idrecon.exportConfig(PROD, { ...optionsFor(stage), owner })) as Export;
  return { ...exported, file: parse(exported.config, { version: "1.1" }) };
}

/** What a fresh plan of the text would do, as `<action> <address>`. */
export async function pendingIn(stage: Stage, text: string, prune = false): Promise<string[]> {
  const config = await idrecon.load({ name: "export.yaml", text });
  const { errors, clusters } = await idrecon.plan(config, { ...optionsFor(stage), prune, owner: "default" });
  const pending = clusters.flatMap(({ changes }) => changes).filter(({ action }) => action !== "none");
  return [
    ...errors.map(({ message }) => message),
    ...pending.map(({ action, address }) => `${action} ${address}`),
  ];
}

export function brokenIn(links: Link[]): Link[] {
  return links.filter(({ status }) => status === "broken");
}

/** The errors and warnings, as `<severity> <code> <address>`. */
export function faultsIn({ findings }: { findings: Finding[] }): string[] {
  return findings
    .filter(({ severity }) => severity !== "info")
    .map(({ severity, code, address }) => `${severity} ${code} ${address ?? ""}`.trim())
    .sort();
}

/** An annotated ServiceAccount with a role of its own. Returns the role's ARN. */
export function addIrsa(
  { scene, prod }: Bed,
  key: string,
  trust: Document[] = [prod.irsaTrust(key)],
): string {
  const roleArn = scene.addRole(key.replace("/", "-"), { trust, policyArns: [S3_READ] });
  prod.addOidcProvider();
  prod.addServiceAccount(key, { roleArn });
  return roleArn;
}

/** The same with an association. */
export function addPodIdentity({ scene, prod }: Bed, key: string, trust: Document[] = [podTrust()]): string {
  const roleArn = scene.addRole(key.replace("/", "-"), { trust, policyArns: [S3_READ] });
  prod.addServiceAccount(key);
  prod.addAssociation(key, { roleArn });
  return roleArn;
}

/** Makes a role look as if it had been deleted and made again an hour from now. */
export function recreate({ scene }: Pick<Sandbox, "scene">, arn: string): void {
  const role = scene.role(arn);
  if (!role) throw new Error(`There is no role ${arn}.`);
  role.createdAt = Date.now() + 3_600_000;
}

export function addRows({ prod }: Pick<Bed, "prod">, ...rows: [arn: string, ...groups: string[]][]): void {
  const added = rows.map(([rolearn, ...groups]) => ({ rolearn, username: "someone", groups }));
  prod.setAwsAuth({ mapRoles: [...prod.awsAuth().mapRoles, ...added] });
}
