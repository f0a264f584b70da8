import type { Readable } from "node:stream";
import { MEBIBYTE, readBytes } from "../files/read.ts";
import { decodeText } from "../files/text.ts";
import { parseState } from "../handover/state.ts";
import { failedHandover, type Handover, handOver } from "../handover/terraform.ts";
import { Failure, messageOf, runErrorOf } from "../model/failure.ts";
import type { FleetDeclaration } from "./fleet.ts";

const MAX_STATE_BYTES = 64 * MEBIBYTE;

async function readState(name: string, from: string | Readable): Promise<string> {
  try {
    return decodeText(await readBytes(from, MAX_STATE_BYTES)).text;
  } catch (error) {
    throw new Failure("bad-state-file", `The state ${name} cannot be read: ${messageOf(error)}.`);
  }
}

/** `from` is the state's path or content. It makes no call. */
export async function handOverFromTerraform(
  { configs, errors }: FleetDeclaration,
  name: string,
  from: string | Readable,
): Promise<Handover> {
  try {
    const state = parseState(await readState(name, from), name);
    return errors.length > 0 ? failedHandover(errors) : handOver(configs, state);
  } catch (error) {
    return failedHandover([...errors, runErrorOf(error)]);
  }
}
