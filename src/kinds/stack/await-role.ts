import { nameInArn } from "../../model/arn.ts";
import type { JsonObject } from "../../model/json.ts";
import { attemptOr } from "../../model/snapshot.ts";
import { missingStatements } from "../../iam/canonical.ts";
import type { Cloud } from "../cloud.ts";
import { roleFact, rolePoliciesFact } from "../iam/live.ts";
import { stackFact } from "./live.ts";

const TIMEOUT_MS = 30_000;
const PAUSE_MS = 500;

/**
 * IAM's reads lag behind a stack. A stale one would show the role as deleted, or trust that the stack has
 * just removed as somebody's addition, which the next update would then put back.
 */
export async function awaitRole(cloud: Cloud, stack: string, droppedTrust: JsonObject[]): Promise<void> {
  const { observer, lifetime } = cloud;
  const name = nameInArn((await observer.read(stackFact, stack))?.roleArn ?? "");
  const deadline = performance.now() + TIMEOUT_MS;
  while (name && performance.now() < deadline) {
    const caughtUp = await observer.settle((snapshot) =>
      attemptOr(() => {
        snapshot.expect(rolePoliciesFact, name);
        const role = snapshot.get(roleFact, name);
        return role && missingStatements(droppedTrust, role.trust).length === droppedTrust.length;
      }, true),
    );
    if (caughtUp) return;
    await lifetime.sleep(PAUSE_MS);
    observer.forget(roleFact, name);
    observer.forget(rolePoliciesFact, name);
  }
}
