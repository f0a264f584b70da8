import { execFileSync } from "node:child_process";
import { parse, stringify } from "yaml";
import type { Bed } from "../support/bed.ts";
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

export function commit(bed: Bed): void {
  const lines = [
    "init -q",
    "add .",
    "-c user.name=ci -c user.email=ci@example.com -c commit.gpgsign=false commit -qm Start",
    "update-ref refs/remotes/origin/main HEAD",
  ];
  for (const line of lines) execFileSync("git", line.split(" "), { cwd: bed.dir });
}
