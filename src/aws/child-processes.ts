import { AsyncLocalStorage } from "node:async_hooks";
import type { ChildProcess } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { readFileSync } from "node:fs";
import { kill } from "node:process";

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
  if (child.pid && (child.exitCode ?? child.signalCode) === null) endDescendants(child.pid);
  child.kill();
  // A process that stays would hold the pipes open, and keep this one alive.
  for (const pipe of child.stdio) pipe?.destroy();
  child.unref();
}

/** Debian's sh stays as the command's parent, and passes no signal on. Only Linux lists children here. */
function endDescendants(pid: number): void {
  unlessGone(() => {
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
    for (const child of children.map(Number)) {
      endDescendants(child);
      unlessGone(() => kill(child));
    }
  });
}

function unlessGone(act: () => void): void {
  try {
    act();
  } catch {
    // The process has ended by itself, or is beyond our reach.
  }
}
