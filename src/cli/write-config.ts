import { editSources } from "../config/edit-targets.ts";
import { MAX_BYTES } from "../config/limits.ts";
import type { Source } from "../config/source.ts";
import { readBytes } from "../files/read.ts";
import { requireRegularFile, saveFile } from "../files/save.ts";
import type { ClusterConfig } from "../model/config.ts";
import type { ConfigEdit } from "../model/config-edit.ts";
import { Failure, messageOf } from "../model/failure.ts";
import type { Input } from "../engine/input.ts";

/** Makes one cluster's edits in the user's files, and gives the names of those that changed. */
export async function writeConfig(
  input: Input,
  config: ClusterConfig,
  edits: ConfigEdit[],
): Promise<string[]> {
  if (
    input.configs.some(
      (other) => other !== config && other.name === config.name && other.region === config.region,
    )
  ) {
    throw new Failure(
      "config-not-editable",
      "The files hold this name and region in several accounts. Run again with this cluster's files alone.",
    );
  }
  const edited = editSources(input.sources, config, edits, input.options);
  for (const { name, bytes } of edited) {
    const source = input.sources.find((candidate) => candidate.name === name);
    if (!source) continue;
    await replaceFile(source, bytes).catch((error: unknown) => {
      throw new Failure("config-not-editable", `${name} was left as it is: ${messageOf(error)}`);
    });
    // The next cluster's edits start from these.
    source.bytes = bytes;
  }
  return edited.map(({ name }) => name);
}

async function replaceFile(source: Source, bytes: Uint8Array): Promise<void> {
  requireRegularFile(source.name);
  if (Buffer.compare(await readBytes(source.name, MAX_BYTES), source.bytes) !== 0)
    throw new Error("it changed during the run. Run again.");
  saveFile(source.name, bytes);
}
