import { parse } from "yaml";
import { AwsConnector } from "../../src/aws/connect.ts";
import { loadConfigs } from "../../src/config/load.ts";
import { openCloud } from "../../src/engine/open-cloud.ts";
import { planCluster } from "../../src/engine/plan-cluster.ts";
import { type Audit, audit } from "../../src/inspect/audit/audit.ts";
import { explain, parseTarget } from "../../src/inspect/explain.ts";
import { type Export, exportCluster } from "../../src/inspect/export/export.ts";
import type { Link } from "../../src/inspect/link.ts";
import { emptyConfig } from "../../src/model/config.ts";
import { defaultOptions } from "../../src/model/goal.ts";
import type { Finding } from "../../src/model/plan.ts";
import { Lifetime } from "../../src/net/lifetime.ts";
import type { Observer } from "../../src/observer/observer.ts";
import { declaredGoals } from "../../src/planner/goals/declared.ts";
import { type Bed, type Document, podTrust, REGION, S3_READ, type Sandbox } from "../support/index.ts";

/* These run the commands' logic in this process, against the sandbox's server, which is much cheaper than the CLI. */

interface Stage {
  sandbox: Sandbox;
}

const PROD = emptyConfig("prod", REGION);

async function observe({ sandbox }: Stage): Promise<Observer> {
  const network = { proxyFor: () => "" };
  const lifetime = new Lifetime(100_000);
  const connector = new AwsConnector({ network, lifetime, concurrency: 20, sandbox });
  return (await openCloud(PROD, { connector, network, lifetime, concurrency: 20 })).observer;
}

export async function auditOf(stage: Stage): Promise<Audit> {
  return (await observe(stage)).settle(audit);
}

export async function linksOf(stage: Stage, target: string): Promise<Link[]> {
  const observer = await observe(stage);
  return (await observer.settle((snapshot) => explain(parseTarget(target), snapshot))).links;
}

export async function exportOf(
  stage: Stage,
  owner?: string,
): Promise<Export & { file: ReturnType<typeof parse> }> {
  const observer = await observe(stage);
  const exported = await exportCluster(PROD, owner, (compute) => observer.settle(compute));
  return { ...exported, file: parse(exported.config, { version: "1.1" }) };
}

/** What a fresh plan of the text would do, as `<action> <address>`. */
export async function pendingIn(stage: Stage, text: string, prune = false): Promise<string[]> {
  const { clusters, errors } = loadConfigs([{ name: "export.yaml", bytes: Buffer.from(text) }]);
  const [config] = clusters;
  if (!config) return errors.map(({ message }) => message);
  const options = { ...defaultOptions({}), prune };
  const { steps } = await planCluster(await observe(stage), {
    goalSet: (snapshot) => declaredGoals(config, options, false, snapshot),
    selection: { include: [], exclude: [] },
    force: [],
  });
  return steps
    .filter(({ decision }) => decision.action !== "none")
    .map(({ goal, decision }) => `${decision.action} ${goal.address}`);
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
