import { loadConfigs } from "../config/load.ts";
import { renderConfig } from "../config/render.ts";
import { showPosition } from "../model/places.ts";
import type { RenderReport } from "../model/render-report.ts";
import type { Input } from "./input.ts";

/** After any error it gives no cluster: a file that lacks a broken document's entries would pass for the whole. */
export function renderClusters({ sources, options, configs, errors }: Input): RenderReport {
  if (errors.length > 0) return { formatVersion: 1, errors, clusters: [] };
  const selected = new Map(configs.map((config) => [showPosition(config.at), config]));
  const { parts } = loadConfigs(sources, { ...options, keepsWritten: true });
  const clusters = [...parts].flatMap(([config, documents]) => {
    const findings = selected.get(showPosition(config.at))?.findings;
    const { name, region } = config;
    return findings ? [{ name, region, config: renderConfig(config, documents), findings }] : [];
  });
  return { formatVersion: 1, errors, clusters };
}
