import { AsyncLocalStorage } from "node:async_hooks";
import type { ChildProcess } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";

const NEW_CHILD = "child_process";

/** Ends the processes that `work` starts, once `signal` aborts. The SDK gives no handle on a credential_process. */
export async function endingChildren<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  // A program that uses the library may start processes of its own meanwhile.
  const inWork = new AsyncLocalStorage<boolean>();
  function watch(message: unknown): void {
    if (!inWork.getStore()) return;
    const { process: child } = message as { process: ChildProcess };
    child.once("spawn", () => {
      if (signal.aborted) end(child);
      else signal.addEventListener("abort", () => end(child));
    });
  }
  subscribe(NEW_CHILD, watch);
  try {
    return await inWork.run(true, work);
  } finally {
    unsubscribe(NEW_CHILD, watch);
    inWork.disable();
  }
}

function end(child: ChildProcess): void {
  child.kill();
  // Its own children hold the pipes open, and would keep this process alive.
  for (const pipe of child.stdio) pipe?.destroy();
  child.unref();
}
