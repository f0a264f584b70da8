import type { ConfigEdit } from "../model/config-edit.ts";
import { editSources } from "./edit-targets.ts";
import type { ClusterName } from "./edit/target.ts";
import type { LoadOptions, Source } from "./source.ts";

/**
 * The source's bytes with the edits made and all else as it was. Give the options that it was loaded with.
 * Throws a `Failure` rather than return something wrong.
 */
export function editConfig(
  source: Source,
  cluster: ClusterName,
  edits: ConfigEdit[],
  options: LoadOptions = {},
): Uint8Array {
  const [edited = source] = editSources([source], cluster, edits, options);
  return edited.bytes;
}
