import type { ClusterConfig } from "../model/config.ts";
import { Problems } from "./problems.ts";

/** The config, with a warning for each action that AWS is not known to have. */
export async function withActionWarnings(config: ClusterConfig): Promise<ClusterConfig> {
  if (!config.namedActions?.length) return config;
  const { unknownActionText } = await import("./action-names.ts");
  const problems = new Problems();
  for (const { action, at } of config.namedActions) {
    const message = unknownActionText(action);
    if (message) problems.warn("unknown-action", at, message);
  }
  return { ...config, findings: [...config.findings, ...problems.findings] };
}
