import { createHash } from "node:crypto";
import { isNestedDeeperThan } from "../files/json.ts";
import { MEBIBYTE, readText } from "../files/read.ts";
import { requireRegularFile, saveFile } from "../files/save.ts";
import { reasonOf, SandboxError } from "./core/errors.ts";
import type { State } from "./core/state.ts";
import { fieldAt, isDocument, parseDocument } from "./core/values.ts";

const KIND = "idrecon-sandbox";
const FORMAT_VERSION = 1;
const MAX_BYTES = 256 * MEBIBYTE;
/** Room for a config's deepest value inside the state's own structure. */
const MAX_DEPTH = 128;

function checksumOf(stateText: string): string {
  return createHash("sha256").update(stateText).digest("hex");
}

function refuse(path: string, cause: string): SandboxError {
  const next = "It was left as it is. Give another path, or delete it to start afresh.";
  return new SandboxError(
    "sandbox-state",
    `${path} cannot be used as a sandbox state file: ${cause}. ${next}`,
  );
}

async function readStateText(path: string): Promise<string> {
  try {
    requireRegularFile(path);
    return await readText(path, MAX_BYTES);
  } catch (error) {
    if (fieldAt(error, "code") === "ENOENT") return "";
    throw refuse(path, reasonOf(error));
  }
}

/** Undefined when the file is missing or empty. */
export async function loadState(path: string): Promise<State | undefined> {
  const text = await readStateText(path);
  if (text === "") return undefined;
  if (isNestedDeeperThan(MAX_DEPTH, text))
    throw refuse(path, `it is nested more than ${MAX_DEPTH} levels deep`);
  const file = parseDocument(text);
  if (!file) throw refuse(path, "it is not a complete JSON object");
  if (file.kind !== KIND) throw refuse(path, "the sandbox did not write it");
  if (file.formatVersion !== FORMAT_VERSION) {
    throw refuse(
      path,
      `its formatVersion is ${JSON.stringify(file.formatVersion)}, and this idrecon reads ${FORMAT_VERSION}`,
    );
  }
  const stateText = JSON.stringify(file.state ?? null);
  if (file.checksum !== checksumOf(stateText))
    throw refuse(path, "it was damaged or edited, as its checksum does not match");
  return JSON.parse(stateText, (_key, value: unknown) =>
    isDocument(value) && Array.isArray(value.$map) ? new Map(value.$map) : value,
  ) as State;
}

function saveState(path: string, state: State): void {
  const stateText = JSON.stringify(state, (_key, value: unknown) =>
    value instanceof Map ? { $map: [...value] } : value,
  );
  const head = `"kind":"${KIND}","formatVersion":${FORMAT_VERSION},"checksum":"${checksumOf(stateText)}"`;
  try {
    saveFile(path, `{${head},"state":${stateText}}\n`);
  } catch (error) {
    throw new SandboxError(
      "sandbox-state",
      `The sandbox cannot save its state to ${path}: ${reasonOf(error)}`,
    );
  }
}

/** Keeps the file close behind the state, spending at most about a tenth of the time on saving. */
export class StateSaver {
  readonly #path: string;
  readonly #state: State;
  #timer: NodeJS.Timeout | undefined;
  #dirty = true;
  #pauseMs = 0;

  /** Saves at once, so that a path that cannot be written fails before any work is done. */
  constructor(path: string, state: State) {
    this.#path = path;
    this.#state = state;
    this.#save();
    process.on("exit", this.#trySave);
  }

  changed(): void {
    this.#dirty = true;
    this.#timer ??= setTimeout(this.#trySave, this.#pauseMs).unref();
  }

  close(): void {
    process.off("exit", this.#trySave);
    this.#save();
  }

  #save(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!this.#dirty) return;
    const started = performance.now();
    saveState(this.#path, this.#state);
    this.#dirty = false;
    this.#pauseMs = 10 * (performance.now() - started);
  }

  readonly #trySave = (): void => {
    try {
      this.#save();
    } catch {
      // The state stays dirty, so `close` tries again and reports the failure.
    }
  };
}
