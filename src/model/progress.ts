import type { Address } from "./address.ts";
import type { Action, Result } from "./plan.ts";

/** What the executor says while it works. */
export type ProgressEvent =
  | { type: "started"; cluster: string; address: Address; action: Action }
  | { type: "waiting"; cluster: string; address: Address; message: string }
  | { type: "finished"; cluster: string; address: Address; action: Action; result: Result; error?: string };
