import { type Export, exportCluster, type ExportOptions } from "../inspect/export/export.ts";
import { checkSuccessor } from "../inspect/export/successor.ts";
import type { Inspection } from "../inspect/report.ts";
import type { Fleet } from "./fleet.ts";
import { inspectFleet } from "./inspect-fleet.ts";
import { withListedClusters } from "./region.ts";

export async function exportFleet(asked: Fleet, options: ExportOptions): Promise<Inspection<Export>> {
  const fleet = await withListedClusters(asked);
  checkSuccessor(options.successor, fleet.configs);
  return inspectFleet(fleet, (settle, config) => exportCluster(config, options, settle));
}
