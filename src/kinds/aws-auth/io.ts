import { KUBERNETES } from "../../kube/refusals.ts";
import { createBatcher } from "../../net/batcher.ts";
import { CallError } from "../../net/call-error.ts";
import { type Reader, reader } from "../../observer/observer.ts";
import type { Cloud, Handlers } from "../cloud.ts";
import { editAwsAuth } from "./edit.ts";
import { type AwsAuthWrite, awsAuthFact, type ConfigMap, stateOfKey } from "./live.ts";
import { parseAwsAuth } from "./parse.ts";

const CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps";
const AWS_AUTH = `${CONFIG_MAPS}/aws-auth`;

/** How long the first edit waits for others with which to share a write. */
const BATCH_WINDOW_MS = 50;

export function awsAuthReaders({ kube }: Cloud): Reader[] {
  return [reader(awsAuthFact, async () => parseAwsAuth(await kube.get<ConfigMap>(AWS_AUTH)))];
}

export function awsAuthHandlers({ kube, observer }: Cloud): Handlers<AwsAuthWrite> {
  const submit = createBatcher(BATCH_WINDOW_MS, async (writes: AwsAuthWrite[]) => {
    const live = await observer.read(awsAuthFact);
    const current = writes.filter(({ edit, expected }) => stateOfKey(live, edit.key) === expected);
    if (current.length > 0) {
      // The object keeps its resourceVersion, so the write fails if anyone else wrote first.
      const edited = editAwsAuth(
        live,
        current.map(({ edit }) => edit),
      );
      const body = { apiVersion: "v1", kind: "ConfigMap", ...edited };
      const stored = live.object
        ? await kube.replace<ConfigMap>(AWS_AUTH, body)
        : await kube.create<ConfigMap>(CONFIG_MAPS, body);
      observer.record(awsAuthFact, "", parseAwsAuth(stored));
    }
    return new Set(current);
  });

  return {
    async EditAwsAuth(write) {
      if ((await submit(write)).has(write)) return;
      throw new CallError("conflict", KUBERNETES, "Someone else changed this part of aws-auth meanwhile.");
    },
  };
}
