/** One input, as read. */
export interface Source {
  name: string;
  bytes: Uint8Array;
  /** The folder in which the file was found, when it was not named directly. */
  folder?: string;
}

export type Environment = Record<string, string | undefined>;

/** A cluster's values for `${cluster.NAME}`, by NAME. */
export type ClusterVariables = ReadonlyMap<string, string>;

export interface Variables {
  env?: Environment;
  /** Present in a SharedIdentity. */
  cluster?: ClusterVariables;
}

export interface LoadOptions {
  /** Present when variables are to be expanded. */
  env?: Environment;
  /** The run only deletes, so an association needs no role. */
  namesSuffice?: boolean;
  /** Keeps each document as it was written, which takes much memory. */
  keepsWritten?: boolean;
}
