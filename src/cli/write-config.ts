import { editSources } from "../config/edit-targets.ts";
import { MAX_BYTES } from "../config/limits.ts";
import { ownEdits } from "../config/shared/edits.ts";
import type { Source } from "../config/source.ts";
import { readBytes } from "../files/read.ts";
import { requireRegularFile, saveFile } from "../files/save.ts";
import type { ClusterConfig } from "../model/config.ts";
import type { ConfigEdit } from "../model/config-edit.ts";
import { Failure, messageOf } from "../model/failure.ts";
import { showPosition } from "../model/places.ts";
import { someOf } from "../model/words.ts";
import type { Input } from "../engine/input.ts";

/** Makes one cluster's edits in the user's files, and tells the name of each that changed. */
export async function writeConfig(
  input: Input,
  config: ClusterConfig,
  edits: ConfigEdit[],
  onSaved: (name: string) => void,
): Promise<void> {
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
  const { own, outdated } = ownEdits(config, edits);
  const edited = editSources(input.sources, config, own, input.options);
  for (const { name, bytes } of edited) {
    const source = input.sources.find((candidate) => candidate.name === name);
    if (!source) continue;
    await replaceFile(source, bytes).catch((error: unknown) => {
      throw new Failure("config-not-editable", `${name} was left as it is: ${messageOf(error)}`);
    });
    // The next cluster's edits start from these.
    source.bytes = bytes;
    onSaved(name);
  }
  if (outdated.length === 0) return;
  throw new Failure(
    "config-not-editable",
    `The migration changed what a SharedIdentity declares, at ${someOf(outdated.map(showPosition))}. It speaks for other clusters too, so it was left as it is. Edit it once they have all migrated.`,
  );
}

async function replaceFile(source: Source, bytes: Uint8Array): Promise<void> {
  requireRegularFile(source.name);
  if (Buffer.compare(await readBytes(source.name, MAX_BYTES), source.bytes) !== 0)
    throw new Error("it changed during the run. Run again.");
  saveFile(source.name, bytes);
}
