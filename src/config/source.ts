/** One input, as read. */
export interface Source {
  name: string;
  bytes: Uint8Array;
  /** The folder in which the file was found, when it was not named directly. */
  folder?: string;
}

export type Environment = Record<string, string | undefined>;

export interface LoadOptions {
  /** Present when variables are to be expanded. */
  env?: Environment;
  /** The run only deletes, so an association needs no role. */
  namesSuffice?: boolean;
}
