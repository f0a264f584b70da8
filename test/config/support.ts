import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { loadConfigs, type LoadOptions, type Source } from "../../src/config/load.ts";
import type { ClusterConfig } from "../../src/model/config.ts";
import type { RunError } from "../../src/model/plan.ts";

export const ACCOUNT = "012345670123";
export const ROLE = `arn:aws:iam::${ACCOUNT}:role/app`;
export const POLICY = "arn:aws:iam::aws:policy/ReadOnlyAccess";
export const VIEW = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy";
export const SHOP = { name: "shop", region: "eu-west-1" };
export const EVERY_FIELD = readFileSync(
  new URL("../../fixtures/config/every-field.yaml", import.meta.url),
  "utf8",
);

/** Three lines, so that what follows starts on line 4. */
export function heading(name = "shop"): string {
  return `apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: ${name}, region: eu-west-1}\n`;
}

export const HEAD = heading();

export function source(content: string | Uint8Array, name = "cluster.yaml"): Source {
  return { name, bytes: typeof content === "string" ? Buffer.from(content) : content };
}

export function errorsOf(content: string | Uint8Array, options: LoadOptions = {}): RunError[] {
  return loadConfigs([source(content)], options).errors;
}

export function codesOf(content: string | Uint8Array, options: LoadOptions = {}): string[] {
  return errorsOf(content, options).map(({ code }) => code);
}

export function configOf(content: string | Uint8Array, options: LoadOptions = {}): ClusterConfig {
  const { clusters, errors } = loadConfigs([source(content)], options);
  expect(errors).toEqual([]);
  expect(clusters).toHaveLength(1);
  return clusters[0]!;
}

/** A config without its positions and findings. */
export function meaning(config: ClusterConfig): unknown {
  return JSON.parse(
    JSON.stringify(config, (key, value) =>
      ["at", "sections", "findings"].includes(key) ? undefined : value,
    ),
  );
}

/* Each of these makes a file with one entry, on line 4, from its fields in flow style. */

export const serviceAccount = (fields: string, metadata = "name: app"): string =>
  `${HEAD}iam: {withOIDC: true, serviceAccounts: [{metadata: {${metadata}}, ${fields}}]}\n`;

export const association = (fields: string): string =>
  `${HEAD}iam: {podIdentityAssociations: [{namespace: apps, serviceAccountName: app, ${fields}}]}\n`;

export const accessEntry = (fields: string, principal = ROLE): string =>
  `${HEAD}accessConfig: {accessEntries: [{principalARN: "${principal}", ${fields}}]}\n`;

export const mapping = (fields: string): string => `${HEAD}iamIdentityMappings: [{${fields}}]\n`;

export const addon = (fields: string): string => `${HEAD}addons: [{name: vpc-cni, ${fields}}]\n`;

export const statement = (fields: string): string =>
  serviceAccount(`attachPolicy: {Statement: [{Effect: Allow, Action: "s3:GetObject", ${fields}}]}`);
