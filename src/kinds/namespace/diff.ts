import { addressOf, type WorkloadKey } from "../../model/address.ts";
import { decided, type Goal, type ReconcileOptions, refused, unchanged } from "../../model/goal.ts";
import { ownerMark } from "../../model/ownership.ts";
import type { Blocked } from "../../model/plan.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { serviceAccountFact } from "../service-account/live.ts";
import { namespaceFact, type NamespaceWrite } from "./live.ts";

/** `account` is a declared ServiceAccount in the namespace. If it exists, the namespace need not be read. */
export function namespaceGoal(
  name: string,
  account: WorkloadKey | undefined,
  options: ReconcileOptions,
): Goal {
  return {
    address: addressOf("namespace", name),
    needs: [],
    describedBy: [namespaceFact],
    decide(snapshot) {
      if (account && snapshot.get(serviceAccountFact, account)) return unchanged("exists");
      const live = snapshot.get(namespaceFact, name);
      if (live?.terminating) {
        const { code, message } = terminating(name);
        return refused("create", code, message);
      }
      if (live) return unchanged("exists");
      const write: NamespaceWrite = { op: "CreateNamespace", name, labels: ownerMark(options) };
      return decided("create", "does not exist", { writes: [write] });
    },
  };
}

/** For a write in the namespace, whose own goal may not have read it. If it cannot be read, the write finds out. */
export function inTerminatingNamespace(name: string, snapshot: Snapshot): Blocked | undefined {
  const live = attemptOr(() => snapshot.get(namespaceFact, name), undefined);
  return live?.terminating ? terminating(name) : undefined;
}

function terminating(name: string): Blocked {
  const message = `The namespace ${name} is being deleted. Run again once it is gone.`;
  return { code: "namespace-terminating", message };
}
