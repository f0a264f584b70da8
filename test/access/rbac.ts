import type { Bed } from "../support/index.ts";

export function rule(verbs: string[], resources: string[], apiGroups = [""]) {
  return { verbs, resources, apiGroups };
}

/** Binds a group, or `user:NAME`, to a new role with these rules. */
export function bind(bed: Bed, subject: string, rules: ReturnType<typeof rule>[], namespace?: string): void {
  const [kind, name] = subject.startsWith("user:")
    ? ["User", subject.slice("user:".length)]
    : ["Group", subject];
  const metadata = { name: name.replace(/\W/g, "-"), namespace };
  const scope = namespace ? "" : "cluster";
  bed.prod.putObject(`${scope}roles`, { metadata, rules });
  bed.prod.putObject(`${scope}rolebindings`, {
    metadata,
    roleRef: { kind: namespace ? "Role" : "ClusterRole", name: metadata.name },
    subjects: [{ kind, name }],
  });
}

export const EVERYTHING = rule(["*"], ["*"], ["*"]);
