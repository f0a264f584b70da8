import { parse, stringify } from "yaml";
import { type ConfigSpec, clusterConfig, type Fields } from "../support/config.ts";

export function sharedIdentity(name: string, spec: ConfigSpec, clusters: Fields = { names: ["*"] }): string {
  const sections = parse(clusterConfig(spec)) as Fields;
  return stringify({
    ...sections,
    apiVersion: "idrecon/v1",
    kind: "SharedIdentity",
    metadata: { name },
    clusters,
  });
}

export function stream(...documents: string[]): string {
  return documents.map((text) => text.replace(/^%YAML.*\n---\n/, "")).join("---\n");
}
