import { memoize } from "./memoize.ts";

export interface Arn {
  partition: string;
  service: string;
  region: string;
  account: string;
  resource: string;
}

/** An IAM role or user. */
export interface Principal {
  partition: string;
  account: string;
  type: "role" | "user";
  /** Starts and ends with a slash. */
  path: string;
  name: string;
}

export function parseArn(text: string): Arn | undefined {
  const [prefix, partition, service, region = "", account = "", ...rest] = text.split(":");
  const resource = rest.join(":");
  if (prefix !== "arn" || !partition || !service || !resource) return undefined;
  return { partition, service, region, account, resource };
}

/** Reads a role, user or assumed-role ARN. An assumed-role ARN does not show its role's path. */
export function parsePrincipal(text: string): Readonly<Principal> | undefined {
  return knownPrincipal(text);
}

/** A plan compares each ARN many times. */
const knownPrincipal = memoize(readPrincipal, 20_000);

function readPrincipal(text: string): Principal | undefined {
  const arn = parseArn(text);
  if (!arn) return undefined;
  const { partition, account } = arn;
  const [type, ...parts] = arn.resource.split("/");
  if (arn.service === "sts" && type === "assumed-role" && parts[0]) {
    return { partition, account, type: "role", path: "/", name: parts[0] };
  }
  const name = parts.pop();
  if (arn.service !== "iam" || (type !== "role" && type !== "user") || !name) return undefined;
  return { partition, account, type, path: ["", ...parts, ""].join("/"), name };
}

/** The form in which aws-auth matches a principal: a role without its path, anything else as it is. */
export function withoutRolePath(text: string): string {
  const principal = parsePrincipal(text);
  if (principal?.type !== "role") return text;
  return `arn:${principal.partition}:iam::${principal.account}:role/${principal.name}`;
}

/** Equal for every spelling of one principal, as IAM names are unique whatever their path or case. */
export function principalKey(text: string): string {
  const principal = parsePrincipal(text);
  if (!principal) return text.toLowerCase();
  return `${principal.account}/${principal.type}/${principal.name.toLowerCase()}`;
}

export function samePrincipal(left: string | undefined, right: string | undefined): boolean {
  return left !== undefined && right !== undefined && principalKey(left) === principalKey(right);
}

/** The last part of an ARN: the name of a role, user or policy. */
export function nameInArn(text: string): string {
  return text.slice(text.lastIndexOf("/") + 1);
}

/** IAM reserves this path, whereas anyone may give a role a service's name. */
export function hasServiceRolePath(text: string): boolean {
  return text.includes(":role/aws-service-role/");
}

/** Also by its name alone, as aws-auth drops the path. Not a reason to hide a role's access. */
export function isServiceLinkedRole(text: string): boolean {
  return hasServiceRolePath(text) || text.includes(":role/AWSServiceRoleFor");
}

const PARTITIONS: [prefix: string, partition: string, domain: string][] = [
  ["us-gov-", "aws-us-gov", "amazonaws.com"],
  ["cn-", "aws-cn", "amazonaws.com.cn"],
  ["eusc-", "aws-eusc", "amazonaws.eu"],
  ["us-iso-", "aws-iso", "c2s.ic.gov"],
  ["us-isob-", "aws-iso-b", "sc2s.sgov.gov"],
  ["eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"],
  ["us-isof-", "aws-iso-f", "csp.hci.ic.gov"],
];

export function partitionOfRegion(region: string): string {
  return PARTITIONS.find(([prefix]) => region.startsWith(prefix))?.[1] ?? "aws";
}

/** What the host names of a region's services end in. */
export function domainOfRegion(region: string): string {
  return PARTITIONS.find(([prefix]) => region.startsWith(prefix))?.[2] ?? "amazonaws.com";
}

/** Equal for the spellings of one principal in aws-auth, with a role's path or without. */
export function rowKey(arn: string): string {
  return withoutRolePath(arn).toLowerCase();
}

/** The account of an ARN, or an account's id as it is. */
export function accountOf(idOrArn: string): string | undefined {
  return /^\d{12}$/.test(idOrArn) ? idOrArn : parseArn(idOrArn)?.account;
}

/** One ARN for each principal. Of several spellings, the last counts. */
export function distinctPrincipals(arns: string[]): string[] {
  return [...new Map(arns.map((arn) => [principalKey(arn), arn])).values()];
}
