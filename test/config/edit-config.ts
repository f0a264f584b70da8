import type { ConfigEdit } from "../../src/model/config-edit.ts";
import { editSources } from "../../src/config/edit-targets.ts";
import type { ClusterName } from "../../src/config/edit/target.ts";
import type { LoadOptions, Source } from "../../src/config/source.ts";

/** One source's bytes after the edits. */
export function editConfig(
  source: Source,
  cluster: ClusterName,
  edits: ConfigEdit[],
  options: LoadOptions = {},
): Uint8Array {
  const [edited = source] = editSources([source], cluster, edits, options);
  return edited.bytes;
}
