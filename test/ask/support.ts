import type { Answer } from "../../src/access/ask/answer.ts";
import * as idrecon from "../../src/index.ts";
import { onlyCluster, optionsFor, PROD } from "../inspect/support.ts";
import { type Bed, type Document, podTrust } from "../support/index.ts";

/** A request as the words of the command line: `get secrets db -n shop`. */
export function request(line: string): idrecon.AccessRequest {
  const [words = "", namespace] = line.split(" -n ");
  const [action = "", resource, name] = words.split(" ");
  return { action, resource, name, namespace };
}

export async function ask(bed: Bed, line: string, options: idrecon.WhoCanOptions = {}) {
  const report = await idrecon.whoCan(PROD, request(line), { ...optionsFor(bed), ...options });
  const { subjects, findings } = onlyCluster(report);
  return {
    of: (subject: string) => (subjects as Answer[]).find((answer) => answer.subject === subject),
    subjects,
    codes: findings.map(({ code }) => code),
    complete: idrecon.isComplete(report),
  };
}

export async function explained(bed: Bed, target: string, line?: string) {
  const options = { ...optionsFor(bed), ...(line && { request: request(line) }) };
  return onlyCluster(await idrecon.explain(PROD, target, options));
}

export function policy(...Statement: Document[]): Document {
  return { Version: "2012-10-17", Statement };
}

export function allow(Action: string, Resource = "*", more: Document = {}): Document {
  return { Effect: "Allow", Action, Resource, ...more };
}

/** A ServiceAccount with an association to a role of its own. Returns the role's ARN. */
export function addWorkload({ scene, prod }: Bed, key: string, ...statements: Document[]): string {
  const roleArn = scene.addRole(key.replace("/", "-"), {
    trust: [podTrust()],
    inline: { own: policy(...statements) },
  });
  prod.addServiceAccount(key);
  prod.addAssociation(key, { roleArn });
  return roleArn;
}

export function addPerson(
  { scene, prod }: Bed,
  name: string,
  accessPolicy: string,
  ...namespaces: string[]
): string {
  const arn = scene.addRole(name);
  const policyName = `AmazonEKS${accessPolicy}Policy`;
  prod.addEntry(arn, { policies: [namespaces.length > 0 ? { name: policyName, namespaces } : policyName] });
  return arn;
}
